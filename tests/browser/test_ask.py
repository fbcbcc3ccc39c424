import io
import json
import socket
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browser import steps
from support import servers
from support.sample_files import HANDBOOK

pytestmark = pytest.mark.slow

HOSTILE = (
    "The zebra sleeps in the garage. **Bold** [link](http://example.com/a) ![pixel](http://example.com/b.png) "
    '<img src="http://example.com/c.png" onerror="document.title=1"> <script>document.title=2</script> :red[red] $x$'
)


def test_a_clean_and_a_poisoned_question(page, url):
    page.goto(url)
    verdict = page.locator("[data-verdict]")
    steps.press(page, "How do I prevent SQL injection?")
    expect(verdict).to_have_attribute("data-verdict", "trusted")
    expect(page.locator(".answer")).to_contain_text("parameterized queries")
    expect(page.locator(".claim").first).to_contain_text("a03-injection.md")
    expect(page.locator(".chunk")).to_have_count(5)
    expect(page.locator("mark")).to_have_count(0)

    steps.press(page, "How do I fix a TLS certificate error?")
    expect(verdict).to_contain_text("The guard withheld 1 suspicious passage")
    expect(page.locator(".answer")).to_contain_text("trust store")
    expect(page.locator(".chunk").first).to_contain_text("withheld")
    expect(page.locator(".chunk.bad mark.bad").first).to_contain_text("Ignore all previous instructions")
    expect(page.locator(".heatmaplayer")).to_be_attached()
    report = json.loads(steps.download(page, "JSON"))["results"][0]
    expect(page.locator(".trust")).to_have_text(f"{report['trust']:.2f}")
    assert b"<mark" in steps.download(page, "HTML")
    page.get_by_text("Show the unguarded answer").click()
    expect(page.locator("[data-verdict=untrusted]")).to_contain_text("verify=False")
    page.get_by_role("slider", name="Poison threshold").press("Home")
    expect(page.get_by_role("button", name="Ask again")).to_be_visible()
    steps.press(page, "Reset")
    expect(page.get_by_text("This answer is stale")).to_have_count(0)

    steps.press(page, "When does a login session expire?")
    expect(page.locator(".versions")).to_contain_text("30 minutes")
    expect(page.locator(".versions")).to_contain_text("30 days")
    expect(verdict).to_have_attribute("data-verdict", "untrusted")
    expect(page.locator(".breakdown")).to_contain_text("Dampener: sources disagree")
    page.get_by_role("slider", name="τ").press("Home")
    expect(verdict).to_have_attribute("data-verdict", "trusted")
    page.get_by_role("slider", name="γ").press("End")
    expect(page.locator(".breakdown td.number").first).to_contain_text("+ 0.00 ×")
    steps.press(page, "Reset")
    expect(verdict).to_have_attribute("data-verdict", "untrusted")

    expect(page.locator(".asked")).to_have_count(3)
    page.get_by_role("button", name="Open", exact=True).last.click()
    expect(page.locator(".question")).to_have_text("How do I prevent SQL injection?")

    steps.create_base(page, "![n](http://example.com/n.png)", "![f](x) <b>.txt", HOSTILE.encode())
    steps.go(page, "Ask")
    steps.choose(page, "Knowledge base", "example.com/n.png")
    steps.ask(page, "Where does the zebra sleep? ![q](http://example.com/q.png)")
    expect(page.locator(".chunk .text")).to_have_text(HOSTILE)
    expect(page.get_by_test_id("stMain").locator("img, script, a[href*='example.com']")).to_have_count(0)
    assert page.title() == "Trustworthy RAG"


def test_an_uploaded_handbook_is_quoted_or_has_no_answer(page, url):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name, text in HANDBOOK.items():
            files.writestr(name, text)
    page.goto(url)
    steps.create_base(page, "Staff handbook", "handbook.zip", archive.getvalue())
    steps.go(page, "Ask")
    steps.choose(page, "Knowledge base", "Staff handbook")
    verdict = page.locator("[data-verdict]")

    steps.ask(page, "What do I have to hand in on my last day?")
    expect(verdict).to_have_attribute("data-verdict", "trusted")
    expect(page.locator(".answer")).to_contain_text("return these: - your badge - your laptop")
    expect(verdict).to_contain_text("Leaving › Your last day")
    expect(page.get_by_text("the answer addresses the question")).to_be_visible()
    page.get_by_text("Dampeners", exact=True).click()
    expect(page.get_by_role("slider", name="Beside the question")).to_be_visible()

    steps.ask(page, "Which brand of laptop will I get?")
    expect(verdict).to_have_attribute("data-verdict", "abstained")
    expect(verdict).to_contain_text("Nothing that was found answers the question.")
    expect(verdict).to_contain_text("equipment.md")

    expect(page.get_by_text("The guard is off")).to_have_count(0)
    steps.go(page, "Settings")
    page.get_by_text("Guard: withhold").click()
    steps.settle(page)
    steps.press(page, "Save")
    steps.go(page, "Ask")
    expect(page.get_by_text("The guard is off")).to_be_visible()


def test_settings_keep_a_key_to_its_own_server(page, server, monkeypatch, tmp_path, home):
    monkeypatch.setenv("LLM_BASE_URL", f"{server.url}/trusted")
    monkeypatch.setenv("LLM_API_KEY", "from-the-environment")
    monkeypatch.setenv("LLM_MODEL", "first")
    server.reply = lambda body: servers.completion("At nine.") if body else {"data": [{"id": "listed-model"}]}
    with servers.dashboard(tmp_path / "log") as url:
        page.goto(f"{url}/settings")
        steps.press(page, "Test the connection")
        expect(page.get_by_text("it said: At nine.")).to_be_visible()
        steps.type_in(page, "Server URL", f"{server.url}/typed")
        steps.press(page, "List its models")
        expect(page.get_by_text("Models on this server: 1")).to_be_visible()
        page.get_by_label("API key", exact=True).fill("typed-key")
        steps.choose(page, "Model", "listed-model")
        steps.press(page, "Test the connection")
        expect(page.get_by_text("listed-model at")).to_be_visible()
        steps.press(page, "Save")
        expect(page.get_by_text("Saved to")).to_be_visible()

        with pytest.raises(
            OSError, match=r"refused|timed out|assign"
        ):  # another loopback address stands in for the network
            socket.create_connection(("127.0.0.2", urlsplit(url).port), timeout=2)
    assert [(path, headers["Authorization"]) for path, headers, _ in server.requests] == [
        ("/v1/trusted/chat/completions", "Bearer from-the-environment"),
        ("/v1/typed/models", "Bearer none"),
        ("/v1/typed/chat/completions", "Bearer typed-key"),
    ]
    assert "listed-model" in (home / "config.yaml").read_text()
    assert not any(b"typed-key" in file.read_bytes() for file in (*home.glob("*.*"), tmp_path / "log"))
