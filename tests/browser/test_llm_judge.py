import pytest
from playwright.sync_api import expect

from browser import steps
from support import made_up
from support.servers import opinion
from trustworthy_rag.services import knowledge_bases
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

REASON = "See ![this](http://example.invalid/a.png) <b>now</b>"


@pytest.fixture(autouse=True)
def llm(home, server, monkeypatch):
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    monkeypatch.setenv("LLM_MODEL", "m")


def test_the_judge_is_asked_only_by_its_button_and_its_opinions_are_stored(page, url, server, tmp_path):
    workspace = Workspace()
    base = knowledge_bases.create("wiki", workspace)
    workspace.runs.add_audit(base, workspace.bases.get(base).revision, made_up.uncertain_audit(0.6, 0.4))
    answer = made_up.evidence([made_up.scored()], [made_up.claim((0, 0.7, 0.0))])
    workspace.runs.add_question("wiki", base, answer)
    workspace.runs.add_pasted(answer)
    page.goto(url)
    steps.go(page, "Audit")
    page.get_by_test_id("stButtonGroup").get_by_text("Conflicts", exact=True).click()
    expect(page.get_by_text(f"That takes 2 calls to m at {server.url}")).to_be_visible()
    expect(page.locator(".conflict")).to_have_count(1)
    assert server.requests == []

    server.reply = lambda body: (401, {})
    steps.press(page, "Ask the LLM judge")
    expect(page.get_by_text("so the local result stands")).to_be_visible()
    page.screenshot(path=tmp_path / "failed.png")
    server.reply = lambda body: opinion("conflict", REASON)
    steps.press(page, "Ask the LLM judge")
    expect(page.locator(".conflict .opinion")).to_contain_text([REASON] * 2)
    expect(page.locator(".conflict").filter(has_text="added by the LLM judge")).to_have_count(1)
    expect(page.get_by_text("so the local result stands")).to_have_count(0)
    page.screenshot(path=tmp_path / "audit.png")

    server.reply = lambda body: opinion("unsupported", REASON)
    steps.go(page, "Ask")
    page.get_by_role("button").get_by_text("Open", exact=True).click()
    steps.press(page, "Ask the LLM judge")
    expect(page.locator(".claim .opinion")).to_contain_text(REASON)

    steps.go(page, "Evaluate")
    page.locator("[data-pick]").first.click()
    expect(page.get_by_text("cached, so nothing is sent")).to_be_visible()
    steps.press(page, "Ask the LLM judge")
    expect(page.locator(".claim .opinion")).to_contain_text(REASON)
    expect(page.locator("[data-verdict=trusted]")).to_contain_text("The LLM judge objects to 1 claim")
    expect(page.get_by_role("button", name="Ask the LLM judge")).to_have_count(0)
    page.screenshot(path=tmp_path / "answer.png")
