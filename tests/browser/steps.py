"""What an analyst does on the pages."""

from playwright.sync_api import expect

# A busy server can take seconds to start the script, and until then the page says that none is running.
WATCH_SOCKET = """{
  const send = WebSocket.prototype.send
  WebSocket.prototype.send = function (message) {
    window.waitingSince = performance.now()
    this.addEventListener("message", () => setTimeout(() => delete window.waitingSince, 100), { once: true })
    send.call(this, message)
  }
}"""


def settle(page):
    """Waits until the page's script has run to its end."""
    page.mouse.move(0, 0)  # a tooltip left open would cover the next button
    page.wait_for_timeout(400)
    page.wait_for_function("() => !(performance.now() - window.waitingSince < 10_000)")  # not all messages get a reply
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_function("async () => (await window.chartsDrawn, true)")


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
    settle(page)


def press(page, name, within=None):
    (within or page).get_by_role("button", name=name).filter(visible=True).first.click()
    settle(page)


def click_point(page, point):
    """Of a Plotly chart. Returns what its tooltip said."""
    settle(page)
    point.hover(force=True)
    # Another chart's tooltip may still be up.
    said = point.locator("xpath=ancestor::*[contains(@class, 'js-plotly-plot')]").locator(".hovertext").text_content()
    point.click(force=True)
    settle(page)
    return said


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()
    settle(page)


def switch_to(page, name):
    """One of a row of choices. On a busy computer, a click soon after the page has opened is now and then lost."""
    choice = page.get_by_role("radio", name=name)
    for _ in range(2):
        if not choice.is_checked():
            choice.click()
            settle(page)
    expect(choice).to_be_checked()


def type_in(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.press("Tab")
    settle(page)


def ask(page, question):
    page.get_by_role("textbox", name="Question").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator(".question")).to_have_text(question)
    settle(page)


def upload(page, name, data):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    )


def create_base(page, name, file, data):
    go(page, "Knowledge bases")
    type_in(page, "Name", name)
    upload(page, file, data)
    expect(page.get_by_text(" read.")).to_be_visible()
    press(page, "Create and audit")
    expect(page.locator(".summary")).to_be_visible()
    settle(page)


def download(page, name):
    return named_download(page, name)[1]


def named_download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.suggested_filename, started.value.path().read_bytes()
