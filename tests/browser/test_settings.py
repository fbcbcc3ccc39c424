import threading

import pytest
from playwright.sync_api import expect

from browser import steps
from support import servers
from trustworthy_rag import Settings
from trustworthy_rag.settings import config_file, save_config

pytestmark = pytest.mark.slow


def set_number(page, label, value):
    page.get_by_role("spinbutton", name=label).fill(str(value))
    page.keyboard.press("Tab")
    steps.settle(page)


def save(page):
    steps.press(page, "Save")
    expect(page.get_by_text("Saved to")).to_be_visible()
    return Settings.load()


def test_the_first_edit_after_a_save_holds_and_another_tabs_save_is_kept(page, url):
    page.goto(f"{url}/settings")
    for k in (3, 4, 3):
        set_number(page, "K, the passages", k)
        assert save(page).k == k
    for guard in (False, True):
        page.get_by_text("Guard: withhold").click()
        steps.settle(page)
        assert save(page).guard is guard
    save_config({"preset": "paper"}, config_file())
    set_number(page, "K, the passages", 7)
    saved = save(page)
    assert (saved.k, saved.preset) == (7, "paper")


def test_a_servers_fields(page, url, server):
    def working(body):
        return servers.completion("At nine.") if body else {"data": [{"id": "listed"}]}

    page.goto(f"{url}/settings")
    page.get_by_text("Server", exact=True).click()
    steps.press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    steps.type_in(page, "Server URL", server.url)
    set_number(page, "Timeout", 120)
    set_number(page, "Longest answer", 300)
    model = page.get_by_role("textbox", name="Model", exact=True)
    model.fill("typed")
    server.reply = lambda body: (401, {})
    steps.press(page, "List its models")
    expect(page.get_by_role("alert")).to_contain_text("API key is missing")
    server.reply = working
    page.get_by_label("API key", exact=True).fill("typed-key")
    steps.press(page, "Try again")
    expect(page.get_by_text("Models on this server: 1")).to_be_visible()
    expect(model).to_have_value("typed")
    assert server.requests[-1][1]["Authorization"] == "Bearer typed-key"

    released = threading.Event()
    server.reply = lambda body: released.wait(120) and working(body)
    steps.press(page, "Test the connection")
    steps.press(page, "Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    released.set()
    steps.press(page, "Try again")
    expect(page.get_by_text("typed at")).to_be_visible()
    assert server.requests[-1][2]["max_tokens"] == 300

    steps.choose(page, "Models on this server", "listed")
    expect(model).to_have_value("listed")
    expect(page.get_by_text("it said")).to_have_count(0)
    steps.press(page, "Test the connection")
    expect(page.get_by_text("listed at")).to_be_visible()
    steps.type_in(page, "Server URL", f"{server.url}/other")
    expect(page.get_by_text("it said")).to_have_count(0)
    expect(page.get_by_text("Models on this server")).to_have_count(0)
    saved = save(page)
    assert (saved.llm_model, saved.llm_timeout, saved.llm_max_tokens) == ("listed", 120, 300)

    page.get_by_text("Embed on a server").click()
    expect(page.get_by_role("textbox", name="Server URL")).to_have_count(2)
    page.get_by_role("textbox", name="Server URL").last.fill(server.url)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="List its models")).to_have_count(2)
    page.get_by_role("textbox", name="Server URL").first.fill("no URL")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="List its models")).to_have_count(1)
    expect(page.get_by_role("alert")).to_contain_text("starts with http")
