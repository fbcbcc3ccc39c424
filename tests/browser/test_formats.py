import pytest
from playwright.sync_api import expect

from browser.steps import go, press, type_in, upload
from support.sample_files import deck, mail, saved, tar_of

pytestmark = pytest.mark.slow


def test_an_uploaded_tar_shows_the_slide_of_a_finding_and_what_was_not_read(page, url):
    slides = deck("The canteen serves lunch until two.", "The north gate is open all night and needs no badge.")
    slides.slides[1].element.set("show", "0")
    files = {"talk.pptx": saved(slides), "mail.eml": bytes(mail("Refunds take a week.")), ".env": "A=1"}
    page.goto(url)
    go(page, "Knowledge bases")
    type_in(page, "Name", "team")
    upload(page, "export.tar.gz", tar_of(files))
    expect(page.get_by_role("cell", name="keys or passwords")).to_be_visible()
    press(page, "Create and audit")
    expect(page.locator(".summary")).to_contain_text("1 file or part could not be read")
    expect(page.get_by_text("slide 2 · Topic 2").first).to_be_visible()
