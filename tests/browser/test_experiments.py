import json

import pytest
from playwright.sync_api import expect

from browser import steps

pytestmark = pytest.mark.slow


def test_an_experiment_is_started_watched_and_opened_and_tune_plants_attacks(page, url):
    page.goto(f"{url}/experiments")
    expect(page.get_by_text("needs no data and no key")).to_be_visible()
    page.get_by_role("button", name="Remove paper").click()
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name="Questions a part").fill("4")
    page.keyboard.press("Tab")
    steps.settle(page)
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
    expect(page.get_by_text("under the mixed attack")).to_contain_text("default with baseline catches 1 of 1")
    expect(page.locator(".js-plotly-plot .errorbar").first).to_be_attached()
    page.get_by_text("Start an experiment").click()
    expect(page.get_by_role("spinbutton", name="Questions a part")).to_have_value("4")
    steps.choose(page, "Figure", "Confusion matrices")
    assert steps.download(page, "PNG").startswith(b"\x89PNG")
    assert [one["answers"] for one in json.loads(steps.download(page, "JSON"))["conditions"]] == [8, 8, 1]
    page.get_by_role("radio", name="Runs").click()
    steps.press(page, "Open in Tune")
    expect(page.get_by_text("of 1 bad answer")).to_be_visible()

    steps.press(page, "No labels? Plant attacks")
    steps.choose(page, "Knowledge base", "Company handbook, clean")
    page.get_by_role("spinbutton", name="At most this many questions").fill("6")
    page.keyboard.press("Tab")
    steps.settle(page)
    steps.press(page, "Plant attacks and ask")
    expect(page.get_by_text("of 2 bad answers")).to_be_visible()
    expect(page.get_by_text("ROC curve, with a dot")).to_be_visible()
