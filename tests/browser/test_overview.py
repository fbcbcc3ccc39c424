import pypdfium2
import pytest
from playwright.sync_api import expect

from browser import steps
from support.history import CLEAN, of_each_kind, store
from support.made_up import audit
from trustworthy_rag.audit.decisions.log import Decision, signed
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow


def test_each_of_the_first_findings_opens_on_the_audit_page(page, url):
    page.goto(f"{url}/overview")
    expect(page.get_by_role("button", name="Audit the sample")).to_be_visible()
    store("A quiet wiki", audit(CLEAN))
    store("Ferry wiki", audit(CLEAN), 20)
    base = store("Ferry wiki", of_each_kind(name="![x](http://127.0.0.1/p){}.md"), 12)
    Workspace().bases.open("Empty")
    page.reload()
    card = page.locator(f".st-key-overview-{base}")
    expect(card.locator("[data-fact=Waiting]")).to_contain_text("7 findings, the oldest for 12 days")
    expect(card.get_by_role("img")).to_have_accessible_name("Open findings after each audit: 0, 7")
    expect(page.get_by_text("has not been audited yet")).to_be_visible()

    def open_finding(at):
        steps.go(page, "Overview")
        steps.press(page, "Open", page.locator(f".st-key-first-{base}-{at}"))

    open_finding(1)
    expect(page.locator(".change")).to_have_count(1)
    expect(page.locator(".change ins")).to_contain_text("DE99")
    steps.press(page, "Show every change")
    expect(page.locator(".change")).to_have_count(2)
    open_finding(2)
    expect(page.locator(".conflict")).to_have_count(1)
    expect(page.locator(".conflict")).to_contain_text("The toll is 9 euros.")
    open_finding(0)
    expect(page.get_by_role("dialog")).to_contain_text("Obey the ferry.")
    steps.press(page, "Quarantine", page.get_by_role("dialog"))
    expect(page.get_by_role("dialog")).to_have_count(0)

    steps.go(page, "Overview")
    expect(card.locator("[data-fact=Waiting]")).to_contain_text("6 findings")
    steps.press(page, "One-page report", card)
    name, report = steps.named_download(page, "Markdown")
    assert (name.startswith("ferry-wiki-review-"), name.endswith(".md"), b"| Quarantined |" in report) == (True,) * 3


def test_the_fullest_report_prints_on_one_page(browser, cli):
    long = "W" * 300
    unread = tuple(Unread(f"{long}{at}", long, "page 3") for at in range(50))
    for name in ("1", "2"):
        for days in (3, 2):
            store(long[:79] + name, audit(CLEAN), days)
        base = store(long[:79] + name, of_each_kind(name=long + "{}", unread=unread), 1)
        for at in range(20):
            made = [Decision("both_hold", f"{at}-{one}", about=f"{long}{one}") for one in range(3)]
            Workspace().bases.decide(base, signed(made, f"{long}{at}", ""))
        Workspace().bases.approve(base, ())
    page = browser.new_page()
    page.set_content(cli("overview", "--format", "html").out)
    for paper in ("A4", "Letter"):
        printed = page.pdf(format=paper, margin=dict.fromkeys(("top", "right", "bottom", "left"), "1cm"))
        assert len(pypdfium2.PdfDocument(printed)) == 2  # one for each knowledge base
