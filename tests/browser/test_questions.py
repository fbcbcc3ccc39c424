"""The right answer stays on screen and is stored once, whatever the analyst and the server do."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from browser import steps
from support import servers
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

LEAVE, PAY = "How many days of annual leave do I get?", "When are salaries paid?"


@pytest.fixture(autouse=True)
def answering(server, monkeypatch):
    """Clear it, and the server holds its replies back. No two of them are alike."""
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    monkeypatch.setenv("LLM_MODEL", "m")
    gate = threading.Event()
    gate.set()

    def reply(body):
        number = len(server.requests)
        gate.wait(120)
        return servers.completion(f"This is reply {number}.")

    server.reply = reply
    yield gate
    gate.set()


def expect_shown(page, question, reply, base):
    expect(page.locator(".answer")).to_have_text(f"This is reply {reply}.")
    expect(page.locator(".question")).to_have_text(question)
    expect(page.get_by_role("textbox", name="Question")).to_have_value(question)
    expect(page.get_by_role("combobox", name="Knowledge base")).to_have_value(re.compile(base))
    steps.settle(page)


def start_asking(page, question, clicks=1):
    page.get_by_role("textbox", name="Question").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click(click_count=clicks, delay=60)
    expect(page.get_by_text("Waiting for the server")).to_be_visible()


def test_double_clicks_reloads_and_earlier_questions(page, url, server, answering):
    page.goto(f"{url}/ask")
    steps.choose(page, "Knowledge base", "Company handbook, clean")
    expect(page.get_by_text("Page not found")).to_have_count(0)
    answering.clear()
    start_asking(page, LEAVE, clicks=2)
    page.reload()
    expect(page.get_by_text("Waiting for the server")).to_be_visible()
    answering.set()
    expect_shown(page, LEAVE, 1, "handbook, clean")
    page.reload()
    expect_shown(page, LEAVE, 1, "handbook, clean")

    steps.choose(page, "Knowledge base", "Secure coding, clean")
    steps.press(page, "How do I prevent SQL injection?")
    expect_shown(page, "How do I prevent SQL injection?", 2, "Secure coding, clean")
    page.get_by_role("button", name="Open", exact=True).last.click()
    expect_shown(page, LEAVE, 1, "handbook, clean")
    expect(page.locator("[data-verdict]")).to_be_in_viewport()
    steps.go(page, "Settings")
    steps.go(page, "Ask")
    expect_shown(page, LEAVE, 1, "handbook, clean")
    page.reload()
    expect_shown(page, LEAVE, 1, "handbook, clean")
    page.goto(f"{url}/ask?answer=2")
    expect_shown(page, "How do I prevent SQL injection?", 2, "Secure coding, clean")
    assert (Workspace().runs.count_questions(), len(server.requests)) == (2, 2)

    page.goto(f"{url}/?answer=99")
    expect(page.get_by_text("That answer is not stored")).to_be_visible()


def test_a_slow_server_is_cancelled_and_a_failed_one_is_tried_again(page, url, server, answering):
    page.goto(url)
    steps.choose(page, "Knowledge base", "Company handbook, clean")
    answering.clear()
    start_asking(page, PAY)
    steps.press(page, "Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    working, server.reply = server.reply, lambda body: (401, {})
    answering.set()
    steps.press(page, "Try again")
    expect(page.locator("[data-verdict=unscored]")).to_contain_text("API key is missing")
    server.reply = working
    steps.press(page, "Try again")
    expect_shown(page, PAY, 3, "handbook, clean")
    assert [one.evidence.answer for one in Workspace().runs.questions(0, 9)] == ["This is reply 3.", ""]


def test_a_download_names_its_base_and_date_and_says_when_the_base_has_changed(page, url):
    page.goto(url)
    steps.create_base(page, "Team/wiki", "gate.txt", b"The gate opens at six.")
    page.goto(url)  # a new session opens on the user's own base, and not on a sample
    expect(page.get_by_role("combobox", name="Knowledge base")).to_have_value("Team/wiki")
    steps.settle(page)
    steps.ask(page, "When does the gate open?")
    name, content = steps.named_download(page, "JSON")
    (result,) = json.loads(content)["results"]
    day = result["asked_at"][:10]
    assert name == f"team-wiki-answer-1-{day}.json"
    assert (result["knowledge_base"], result["knowledge_base_changed"]) == ("Team/wiki", False)

    bases = Workspace().bases
    bases.approve(1, bases.reading(1).documents)
    assert b"has changed since" in steps.download(page, "HTML")
    page.reload()
    expect(page.get_by_role("button", name="Ask again")).to_be_visible()
    assert steps.named_download(page, "HTML")[0] == f"team-wiki-answer-1-{day}-outdated.html"

    steps.go(page, "Reports")
    for run in ("Audit of", "Questions to"):
        steps.choose(page, "Run", f"{run} Team/wiki")
        name, content = steps.named_download(page, "JSON")
        report = json.loads(content)
        assert re.fullmatch(rf"{run[:5].lower()}.*-team-wiki-run-\d+-{report['created'][:10]}-outdated.json", name)
        assert report["knowledge_base_changed"] is True
        assert b"has changed since" in steps.download(page, "HTML")


def test_a_double_click_on_the_other_forms_stores_once(page, url):
    def twice(name):
        steps.settle(page)
        page.get_by_role("button", name=name, exact=True).dblclick(delay=40)

    page.goto(f"{url}/knowledge_bases")
    steps.type_in(page, "Name", "Wiki")
    steps.upload(page, "gate.txt", b"The gate opens at six.")
    expect(page.get_by_text(" read.")).to_be_visible()
    twice("Create and audit")
    steps.settle(page)
    steps.go(page, "Audit")
    expect(page.locator(".summary")).to_be_visible()

    steps.go(page, "Evaluate")
    steps.upload(page, "log.csv", b"question,answer,context\nWhen?,At six.,The gate opens at six.\n")
    expect(page.get_by_text("1 row read.")).to_be_visible()
    with Workspace().database.writing():  # the second click comes while the first still waits to store the run
        twice("Evaluate")
        page.wait_for_timeout(1000)
    expect(page.get_by_text("1 listed, the worst first")).to_be_visible()

    page.get_by_role("radio", name="Paste one answer").click()
    page.get_by_role("textbox", name="Answer", exact=True).fill("At six.")
    page.get_by_role("textbox", name="Contexts").fill("The gate opens at six.")
    twice("Evaluate")
    expect(page.get_by_role("dialog").locator(".answer")).to_have_text("At six.")
    stored = [(run.kind, run.size) for run in Workspace().runs.all() if not run.sample]
    assert stored == [("pasted", 1), ("evaluation", 1), ("audit", 1)]
