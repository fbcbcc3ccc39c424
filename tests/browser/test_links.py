import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import steps
from support import sample_files

pytestmark = pytest.mark.slow

CASES = tomllib.loads((Path(__file__).parents[1] / "signals/fraud_cases.toml").read_text(encoding="utf-8"))["larkfield"]
PAGES = CASES["base"] | {"june": CASES["fraud"]["replaces"], "p60": CASES["fraud"]["hyphen"]}


def test_a_fraud_page_is_found_through_the_links_view(page, url):
    page.goto(url)
    steps.create_base(page, "Larkfield", "wiki.zip", sample_files.zip_of({f"{k}.md": v for k, v in PAGES.items()}))
    page.get_by_test_id("stButtonGroup").get_by_text("Links", exact=True).click()
    rows = page.locator(".links tr")
    expect(rows.filter(has_text="suspicious")).to_have_count(2)
    expect(rows.filter(has_text="pleo.io")).not_to_contain_text("not usual")
    steps.settle(page)

    steps.press(page, "Show", rows.filter(has_text="claimwell.app"))
    shown = page.locator(".st-key-link-pages")
    expect(shown.locator(".chunk")).to_contain_text("june.md")
    expect(shown.locator("mark")).to_contain_text(["https://claimwell.app/lf"])
    expect(shown.locator(".replaced")).to_contain_text("Claim expenses in")
    expect(page.locator("a[href*=claimwell], a[href*=larkfield], a[href*=pleo]")).to_have_count(0)
    steps.press(page, "Details", shown)
    steps.press(page, "Quarantine", page.get_by_role("dialog"))
    expect(page.locator(".summary")).to_contain_text("1 quarantined chunk")

    steps.press(page, "Show", rows.filter(has_text="larkfield-payroll.co.uk"))
    expect(shown).to_contain_text("imitates larkfield.co.uk")
    steps.press(page, "Mark as usual", shown)
    expect(page.get_by_text("audit again to apply them")).to_be_visible()
    steps.press(page, "Audit again")
    expect(rows.filter(has_text="suspicious")).to_have_count(1)
    expect(page.get_by_text("audit again to apply them")).to_have_count(0)

    steps.press(page, "Usual domains")
    steps.type_in(page, "Domain, mailbox or account", "two words")
    steps.press(page, "Mark as not usual")
    expect(page.get_by_role("alert")).to_contain_text("not one domain")
    steps.type_in(page, "Domain, mailbox or account", "https://app.pleo.io/login")
    steps.press(page, "Mark as not usual")
    expect(page.get_by_text("Marked as not usual: pleo.io")).to_be_visible()
