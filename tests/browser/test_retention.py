import pytest
from playwright.sync_api import expect

from browser import steps
from support import made_up
from trustworthy_rag import Settings
from trustworthy_rag.services import knowledge_bases
from trustworthy_rag.services.retention import prune
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow


def test_each_page_says_that_an_audit_was_pruned(page, url, tmp_path):
    workspace = Workspace()
    base = knowledge_bases.create("wiki", workspace)
    first, *_ = (workspace.runs.add_audit(base, 0, made_up.uncertain_audit(0.9)) for _ in range(3))
    page.goto(f"{url}/settings")
    steps.settle(page)
    page.get_by_role("spinbutton", name="Audits of each knowledge base").fill("2")
    page.keyboard.press("Tab")
    steps.settle(page)
    steps.press(page, "Save")
    expect(page.get_by_text("Saved to")).to_be_visible()
    page.screenshot(path=tmp_path / "settings.png")
    prune(base, Settings.load().keep_audits, workspace)

    steps.go(page, "Tune")
    page.get_by_test_id("stButtonGroup").get_by_text("Chunks", exact=True).click()
    expect(page.get_by_text("Not offered here: 1 older audit")).to_be_visible()
    steps.go(page, "Reports")
    steps.choose(page, "Run", f"run {first + 2},")
    page.get_by_test_id("stButtonGroup").get_by_text("Compare", exact=True).click()
    expect(page.get_by_text("Not offered here: 1 older audit")).to_be_visible()
    steps.settle(page)
    steps.choose(page, "Run", f"run {first},")
    expect(page.get_by_text("Only the summary of this audit is kept")).to_be_visible()
    page.screenshot(path=tmp_path / "reports.png")
    page.get_by_test_id("stButtonGroup").get_by_text("Delete", exact=True).click()
    expect(page.get_by_role("button", name="Delete for good")).to_be_visible()
