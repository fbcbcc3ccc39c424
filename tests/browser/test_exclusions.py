from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import steps
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow


def test_an_update_keeps_the_exclusions_of_the_command_line(page, url, cli):
    Path("wiki").mkdir()
    Path("wiki/toll.md").write_text("The bridge toll for a car is 4 euros.")
    cli("audit", "wiki", "--name", "wiki", "--exclude", "*.png")
    Path("wiki/gate.md").write_text("The north gate opens at six.")
    Path("wiki/logo.png").write_bytes(b"png")
    page.goto(f"{url}/knowledge_bases")
    page.get_by_role("radio", name="Update").click()
    expect(page.get_by_text("Left out by --exclude: logo.png.")).to_be_visible()
    steps.press(page, "Update and audit")
    expect(page.locator("[data-figure=Documents] b")).to_have_text("2")
    bases = Workspace().bases
    base = bases.named("wiki")
    reading = bases.reading(base.id)
    assert (len(reading.documents), reading.unread, base.origin.exclude) == (2, (), ("*.png",))
