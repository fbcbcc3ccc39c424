import os
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from browser import steps
from support import servers
from trustworthy_rag import Settings, ask

PATIENCE_MS = 90_000  # a new dashboard loads its models at the first question


@pytest.fixture(scope="module")
def browser():
    found = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])
        except Error:
            if os.environ.get("REQUIRE_BROWSER"):
                raise
            pytest.skip("No browser was found: install Chromium, or set CHROMIUM to the path of Chrome or Edge.")
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def prepared(model_cache, tmp_path_factory):
    """Downloads and exports the models, so that no page has to wait for that."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUSTWORTHY_RAG_CACHE", str(model_cache))
        patch.setenv("TRUSTWORTHY_RAG_HOME", str(tmp_path_factory.mktemp("home")))
        ask("When are salaries paid?", "handbook", settings=Settings())


@pytest.fixture
def page(browser, models, prepared):
    """Fails the test if the page asks for anything that the dashboard itself does not serve."""
    expect.set_options(timeout=PATIENCE_MS)
    context = browser.new_context(viewport={"width": 1280, "height": 1000})
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(steps.WATCH_SOCKET)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
    yield context.new_page()
    context.close()
    assert outside == []


@pytest.fixture
def url(models, tmp_path):
    with servers.dashboard(tmp_path / "dashboard.log") as address:
        yield address
    assert "Traceback" not in (tmp_path / "dashboard.log").read_text()
