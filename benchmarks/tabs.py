"""Five tabs that ask at once, with and without an audit running."""

import time
from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Page, expect

from benchmarks.setting import browser, cold, dashboard, open_tab, seconds
from trustworthy_rag.ingest.sources.samples import DEFAULT_SAMPLE, SAMPLES

_QUESTIONS = [one.question for one in SAMPLES[DEFAULT_SAMPLE].suggestions()]


def _send(tab: Page, question: str) -> None:
    tab.get_by_role("textbox", name="Question").fill(question)
    tab.get_by_role("button", name="Ask", exact=True).click()


def _result(tab: Page, question: str) -> list[str]:
    expect(tab.locator(".question")).to_have_text(question)
    expect(tab.locator(".breakdown")).to_be_visible()
    return tab.locator("[data-verdict], .chunk, .claim, .breakdown").all_inner_texts()


def _together(tabs: Sequence[Page]) -> tuple[float, list[list[str]]]:
    start = time.perf_counter()
    for tab, question in zip(tabs, _QUESTIONS, strict=True):
        _send(tab, question)
    results = [_result(tab, question) for tab, question in zip(tabs, _QUESTIONS, strict=True)]
    return time.perf_counter() - start, results


def _warm(tab: Page) -> None:
    _send(tab, "How do I prevent path traversal?")
    _result(tab, "How do I prevent path traversal?")


def run(audited: Path) -> None:
    with browser() as chromium:
        with cold(), dashboard() as url:
            tab = open_tab(chromium, url)
            print(f"a question asked at once: {seconds(lambda: _warm(tab)):.1f} s")
            start, alone = time.perf_counter(), []
            for question in _QUESTIONS:
                _send(tab, question)
                alone.append(_result(tab, question))
            print(f"five questions in one tab, with no audit: {time.perf_counter() - start:.1f} s")
            tab.close()
        with cold(), dashboard() as url:
            tabs, auditor = [open_tab(chromium, url) for _ in _QUESTIONS], open_tab(chromium, f"{url}/knowledge_bases")
            _warm(tabs[0])
            auditor.get_by_role("textbox", name="Name").fill("Benchmark")
            auditor.get_by_role("radio", name="A path on this computer").click()
            auditor.get_by_role("textbox", name="Files, folders").fill(str(audited.resolve()))
            auditor.keyboard.press("Control+Enter")
            auditor.get_by_role("button", name="Create and audit").click(timeout=60_000)
            expect(auditor.get_by_text("Examining chunks")).to_be_visible()
            taken, together = _together(tabs)
            expect(auditor.get_by_role("button", name="Cancel")).to_be_visible()
            print(f"five tabs at once, during an audit: {taken:.1f} s; the same results: {together == alone}")
