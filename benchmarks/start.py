"""From the command to the first page, in a browser that is already open on the same cores."""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.setting import browser, cold, dashboard, free_port, until_shown

_ROUNDS = 3


def _timed(tab: Page, port: int) -> float:
    tab.goto("about:blank")
    start = time.perf_counter()
    with dashboard(port) as url:
        tab.goto(url)
        until_shown(tab, ".st-key-question input")
        return time.perf_counter() - start


def run() -> None:
    first, later = [], []
    with browser() as chromium, cold():
        for _ in range(_ROUNDS):
            tab, port = chromium.new_page(), free_port()
            first.append(_timed(tab, port))
            later.append(_timed(tab, port))
            tab.close()
    print(f"the first page: {median(first):.1f} s at a browser's first visit, {median(later):.1f} s at a later one")
