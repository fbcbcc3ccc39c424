"""Access ends with the sign-in. Each test reaches the dashboard through nginx, under a path prefix."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from browser import steps
from browser.provider import Provider
from browser.test_sharing import PASSWORD, PLANTED, expect_only_the_sign_in, sign_in
from support import proxy, servers
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

KEEP_SOCKET = """{
  const send = WebSocket.prototype.send
  WebSocket.prototype.send = function (message) { window.socket = this; send.call(this, message) }
}"""


@pytest.fixture
def serve(page, tmp_path, monkeypatch):
    def start(way="password", forwarded_for=None):
        inner, outer = servers.free_port(), servers.free_port()
        given = {"PASSWORD": PASSWORD}
        if way == "oidc":
            provider = stack.enter_context(Provider())
            stack.callback(provider.shutdown)
            provider.claims = {"email": "analyst@example.org"}
            given = {"OIDC_ISSUER": provider.url, "OIDC_CLIENT_ID": "rag", "OIDC_CLIENT_SECRET": "s", "OIDC_USERS": "*"}
            given["OIDC_REDIRECT_URI"] = f"http://127.0.0.1:{outer}/rag/oauth2callback"
        for name, value in given.items():
            monkeypatch.setenv(f"TRUSTWORTHY_RAG_{name}", value)
        command = [*servers.COMMAND, "--no-browser", "--port", str(inner), "--path-prefix", "/rag"]
        stack.enter_context(servers.serving(command, f"http://127.0.0.1:{inner}/rag/_stcore/health", log))
        return stack.enter_context(proxy.serving(tmp_path, outer, inner, forwarded_for))

    log = tmp_path / "dashboard.log"
    with ExitStack() as stack:
        yield start
    assert not log.exists() or "Traceback" not in log.read_text()


def enter(page, way="password"):
    expect_only_the_sign_in(page)
    if way == "oidc":
        page.get_by_role("button", name="Sign in with").click()
    else:
        sign_in(page, PASSWORD)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    steps.settle(page)


def new_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()
    steps.settle(tab)
    return tab


def sign_out(tab):
    with tab.expect_navigation():
        tab.get_by_role("button", name="Sign out").click()
    expect_only_the_sign_in(tab)


@pytest.mark.parametrize("way", ["password", "oidc"])
def test_a_tab_left_open_deletes_nothing_after_a_sign_out_in_another(page, serve, way):
    Workspace().bases.open("Secret plans")
    url = serve(way)
    page.context.add_init_script(KEEP_SOCKET)
    page.goto(url)
    enter(page, way)
    left_open, reconnected = (new_tab(page, f"{url}/knowledge_bases") for _ in range(2))
    for tab in (left_open, reconnected):
        tab.get_by_role("radio", name="Delete").click()
        tab.get_by_text("Yes, delete it").click()
        steps.settle(tab)
    cookies = page.context.cookies()
    sign_out(page)
    page.context.add_cookies(cookies)  # as one who has kept a copy of them
    with reconnected.expect_websocket():
        reconnected.evaluate("window.socket.close()")
    steps.settle(reconnected)
    for tab in (left_open, reconnected):
        tab.evaluate("[...document.querySelectorAll('button')].find(b => b.innerText == 'Delete for good')?.click()")
        expect_only_the_sign_in(tab)
    assert [base.name for base in Workspace().bases.all()] == ["Secret plans"]
    assert left_open.url == f"{url}/knowledge_bases"
    enter(left_open, way)


def test_downloads_and_uploads_end_with_the_sign_in(page, serve):
    url = serve()
    page.goto(url)
    enter(page)
    assert [one["path"] for one in page.context.cookies() if one["name"] == "trustworthy_rag_pass"] == ["/rag/"]
    steps.create_base(page, "Gate", "gate.txt", PLANTED)
    steps.go(page, "Reports")
    with page.expect_download() as started:
        page.get_by_role("button", name="JSON").first.click()
    link, cookies = started.value.url, page.context.cookies()
    assert (link.startswith(f"{url}/media/"), b"The gate opens" in started.value.path().read_bytes()) == (True, True)
    assert page.request.get(link).headers["cache-control"] == "no-store"

    sign_out(new_tab(page, url))
    page.context.add_cookies(cookies)
    assert page.request.get(link).status == 403
    assert page.request.put(f"{url}/_stcore/upload_file/a/b").text() == "Sign in first."
    downloads = []
    page.on("download", lambda one: downloads.append(one))
    page.get_by_role("button", name="JSON").first.click()
    expect_only_the_sign_in(page)
    assert downloads == []


@pytest.mark.parametrize(("trusted", "says"), [("", "too many"), ("127.0.0.1", "not the password")])
def test_x_forwarded_for_names_the_guesser_only_if_the_proxy_is_trusted(page, serve, monkeypatch, trusted, says):
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", trusted) if trusted else monkeypatch.delenv("FORWARDED_ALLOW_IPS", False)
    url = serve(forwarded_for="$cookie_claimed")  # a page cannot set a WebSocket's headers, as a script could
    for address, guesses in (("192.0.2.1", "abcde"), ("192.0.2.2", "f")):
        page.context.add_cookies([{"name": "claimed", "value": address, "url": url}])
        page.goto(url)
        for guess in guesses:
            sign_in(page, guess)
    expect(page.get_by_role("alert")).to_contain_text(says)
