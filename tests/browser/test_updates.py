import pytest
from playwright.sync_api import expect

from browser import steps
from support import sample_files
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

OLD, NEW = "Refunds are given within 14 days.", "Refunds are given within 2 days."
PAGES = {"hr/r.md": OLD, "it/r.md": "Restart the printer first.", "cafe.md": "The cafe sells soup and bread."}


def view(page, name):
    page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
    steps.settle(page)


def stored():
    return {one.id: one.text for one in Workspace().bases.reading(1).documents}


def begin(page, url, pages=PAGES):
    page.goto(url)
    steps.create_base(page, "Shop", "export.zip", sample_files.zip_of(pages))


def offer_update(page, name, data):
    steps.go(page, "Knowledge bases")
    view(page, "Update")
    steps.upload(page, name, data)
    expect(page.get_by_text("Stored files that this update lacks")).to_be_visible()
    steps.settle(page)


def audited(page, documents):
    expect(page.locator("[data-figure='Documents'] b")).to_have_text(str(documents))
    expect(page.get_by_role("button", name="Audit again")).to_be_enabled()
    steps.settle(page)


def test_an_update_is_shown_first_and_removes_nothing_unless_asked(page, url, tmp_path):
    begin(page, url, {f"may/{name}": text for name, text in PAGES.items()})
    june = {"june/hr/r.md": NEW, "june/it/r.md": PAGES["it/r.md"], "june/dogs.md": "Dogs stay outside."}
    offer_update(page, "june.zip", sample_files.zip_of(june))
    listed = page.locator("table").filter(has_text="Will be").locator("tr")
    expect(page.get_by_text("This update adds 1 document, changes 1 and removes 0. Unchanged: 2.")).to_be_visible()
    expect(listed).to_have_text(
        ["Will beDocumentFile", "Changedjune/hr/r.mdjune/hr/r.md", "Addedjune/dogs.mdjune/dogs.md"]
    )
    page.get_by_text("Remove them").click()
    expect(listed.nth(1)).to_contain_text("Removedmay/cafe.md")
    steps.settle(page)
    page.screenshot(path=tmp_path / "preview.png")
    assert stored()["may/hr/r.md"] == OLD
    steps.press(page, "Update, remove 1 and audit")
    audited(page, 3)
    assert stored() == june


def test_a_file_that_comes_alone_is_placed_and_one_document_is_removed(page, url, tmp_path):
    begin(page, url)
    offer_update(page, "r.md", NEW.encode())
    expect(page.get_by_text("Choose what 1 file above will replace.")).to_be_visible()
    expect(page.get_by_role("button", name="Update and audit")).to_have_count(0)
    steps.choose(page, "This file", "Replaces hr/r.md")
    expect(page.get_by_text("adds 0 documents, changes 1 and removes 0")).to_be_visible()
    page.screenshot(path=tmp_path / "alone.png")
    steps.press(page, "Update and audit")
    audited(page, 3)
    assert stored() == PAGES | {"hr/r.md": NEW}

    steps.go(page, "Knowledge bases")
    view(page, "Remove a document")
    expect(page.get_by_role("button", name="Remove and audit")).to_be_disabled()
    steps.choose(page, "Document", "cafe.md")
    expect(page.get_by_text(PAGES["cafe.md"])).to_be_visible()
    page.screenshot(path=tmp_path / "remove.png")
    steps.press(page, "Remove and audit")
    audited(page, 2)
    assert sorted(stored()) == ["hr/r.md", "it/r.md"]


def cancel_at(table):
    """As Cancel does, when that table is next updated: no click would hit that moment every time."""
    database = Workspace().database
    database.change("DROP TRIGGER IF EXISTS cancel")
    if table:
        database.change(
            f"CREATE TRIGGER cancel AFTER UPDATE ON {table} BEGIN "
            "UPDATE jobs SET state = 'cancelling' WHERE state = 'running'; END"
        )


def test_a_cancelled_update_says_what_is_stored_and_goes_on(page, url, tmp_path):
    begin(page, url)
    offer_update(page, "dogs.md", b"Dogs stay outside.")
    cancel_at("jobs")
    steps.press(page, "Update and audit")
    told = "The update was cancelled before anything was stored. The knowledge base still holds 3 documents"
    expect(page.get_by_text(told)).to_be_visible()
    steps.settle(page)
    page.screenshot(path=tmp_path / "cancelled.png")
    other = page.context.new_page()
    other.goto(f"{url}/audit")
    expect(other.get_by_text("If it was an update, nothing of it was stored")).to_be_visible()

    cancel_at("knowledge_bases")
    steps.press(page, "Go on with the update")
    expect(page.get_by_text("The audit was cancelled. The knowledge base holds 4 documents")).to_be_visible()
    cancel_at("")
    steps.press(page, "Go on with the audit")
    audited(page, 4)
    expect(page.get_by_text("was cancelled")).to_have_count(0)


def test_approving_tells_what_is_rejected_and_what_is_undecided(page, url, tmp_path):
    begin(page, url)
    view(page, "Changes")
    steps.press(page, "Approve this state")
    steps.press(page, "Approve as the baseline")
    expect(page.get_by_text("Nothing has changed since the baseline.")).to_be_visible()
    page.keyboard.press("Escape")
    offer_update(page, "new.zip", sample_files.zip_of({"hr/r.md": NEW, "dogs.md": "Dogs stay outside."}))
    steps.press(page, "Update and audit")
    audited(page, 4)
    view(page, "Changes")
    steps.press(page, "Reject")
    steps.press(page, "Approve this state")
    expect(page.get_by_text("The baseline stays as it is for hr/r.md.")).to_be_visible()
    expect(page.get_by_text("1 undecided change (0 of meaning), in dogs.md.")).to_be_visible()
    page.screenshot(path=tmp_path / "approve.png")
