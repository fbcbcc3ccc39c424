import json
from threading import Event

import pytest
from playwright.sync_api import expect

from browser import steps
from support import servers
from trustworthy_rag import Profile
from trustworthy_rag.settings import config_file, save_config
from trustworthy_rag.workspace.workspace import Workspace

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
    expect(page.get_by_role("figure", name="ROC curve", exact=True)).to_be_visible()


@pytest.fixture
def answering(server, monkeypatch):
    """A generator that gives two answers, and then waits for as long as this event is cleared."""
    event = Event()

    def reply(body):
        if len(server.requests) > 2:
            event.wait()
        return servers.completion("Validate all input.")

    server.reply = reply
    for name, value in (("LLM_BASE_URL", server.url), ("LLM_MODEL", "mock"), ("TRUSTWORTHY_RAG_K", "1")):
        monkeypatch.setenv(name, value)
    yield event
    event.set()


def set_questions(page, number):
    page.get_by_role("spinbutton", name="Questions a part").fill(str(number))
    page.keyboard.press("Tab")
    steps.settle(page)


def test_the_form_and_resume_outlast_the_page_and_the_process_and_results_name_their_origin(page, answering, tmp_path):
    resume, cancel = (page.get_by_role("button", name=name) for name in ("Resume", "Cancel"))
    start, headline = page.get_by_role("button", name="Start", exact=True), page.get_by_text("under the mixed attack")

    def form_is_kept():
        expect(page.get_by_role("spinbutton", name="Questions a part")).to_have_value("3")
        expect(page.get_by_role("button", name="Remove default")).to_be_visible()
        expect(page.get_by_role("button", name="Remove paper")).to_have_count(0)

    with servers.dashboard(tmp_path / "dashboard.log") as url:
        page.goto(f"{url}/experiments")
        page.get_by_role("button", name="Remove paper").click()
        page.keyboard.press("Escape")
        set_questions(page, 3)
        start.click()
        expect(page.get_by_text("Running the experiment")).to_be_visible()
        cancel.click()
        expect(page.get_by_text("Stopping…").or_(resume)).to_be_visible()
        answering.set()
        expect(resume).to_be_visible()
        form_is_kept()
        answering.clear()
        steps.go(page, "Settings")
        steps.go(page, "Experiments")
        expect(resume).to_be_visible()
        form_is_kept()
        page.reload()
        form_is_kept()
        resume.click()
        expect(cancel).to_be_visible()

    Workspace().profiles.save("strict", Profile(tau=0.9))
    save_config({"profile": "strict"}, config_file())
    answering.set()
    with servers.dashboard(tmp_path / "dashboard.log") as url:
        page.goto(f"{url}/experiments")
        form_is_kept()
        resume.click()
        expect(headline).to_contain_text("default (profile strict) catches")
        expect(headline).to_contain_text(" in 5;")
        expect(resume).to_have_count(0)
        expect(page.locator(".legendtext").first).to_have_text("default (profile strict)")
        assert [size for _, _, size in Workspace().trials.all()] == [6, 6, 1]  # none was begun a second time

        answering.clear()
        page.get_by_text("Start an experiment").click()
        set_questions(page, 2)
        start.click()
        expect(cancel).to_be_visible()
        expect(headline).to_have_count(0)
        answering.set()
        expect(headline).to_contain_text(" in 3;")
        expect(page.get_by_text("2 questions a part")).to_be_visible()
    assert "Traceback" not in (tmp_path / "dashboard.log").read_text()
