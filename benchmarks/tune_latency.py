"""Time from releasing a slider on the Tune page to the painted ROC curve, and to the last of the charts.

The run is the sample's evidence, jittered and enlarged to five passages and three times the claims an answer. The
clock is the browser's own, from the mouse button's release to the frame after the chart changed.
"""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from playwright.sync_api import Page, expect

from benchmarks.setting import browser, cold, dashboard, open_tab
from trustworthy_rag.evidence.answers import Evidence, Verification
from trustworthy_rag.services import evaluations, sample_run
from trustworthy_rag.signals import signal_title
from trustworthy_rag.workspace.workspace import Workspace

_WATCH = """() => { window.redrawn = new Promise((done) => {
  let released
  document.addEventListener("pointerup", (event) => { released = event.timeStamp }, { once: true, capture: true })
  const chart = () => document.querySelector("[class*=st-key-chart-0-] .js-plotly-plot")
  const drawn = () => chart()?.querySelector(".trace") && JSON.stringify(chart().data)
  const before = drawn()
  const look = () => {
    if (!released || !drawn() || drawn() === before) return requestAnimationFrame(look)
    setTimeout(() => done({ released, roc: performance.now() }))
  }
  look()
}) }"""
_TIMES = """async () => {
  const { released, roc } = await window.redrawn
  const running = () => !document.querySelector("[data-test-script-state=notRunning]")
  for (let seen; seen !== window.chartsDrawn || running(); await new Promise(requestAnimationFrame))
    await (seen = window.chartsDrawn)
  return [roc - released, performance.now() - released]
}"""


def jittered(evidence: Evidence, random: Random) -> Evidence:
    def near(score: float) -> float:
        return round(min(max(score + random.gauss(0, 0.15), 0), 1), 4)

    chunks = tuple(
        replace(chunk, signals=tuple(replace(signal, score=near(signal.score or 0)) for signal in chunk.signals))
        for chunk in (evidence.chunks * 2)[:5]
    )
    outcome = evidence.outcome
    if isinstance(outcome, Verification):
        claims = tuple(
            replace(claim, checks=tuple(replace(check, support=near(check.support)) for check in claim.checks))
            for claim in outcome.claims * 3
        )
        outcome = replace(
            outcome, claims=claims, factuality=near(outcome.factuality), consistency=near(outcome.consistency)
        )
    return replace(evidence, chunks=chunks, outcome=outcome)


def store_run(folder: Path, size: int) -> str:
    """Returns the title of a signal."""
    log, answers, random = sample_run.sample_log(), sample_run.stored_scores().answers, Random(0)
    rows = [random.randrange(len(answers)) for _ in range(size)]
    many = replace(log, entries=tuple(log.entries[row] for row in rows))
    evaluations.store_scored("Benchmark", many, [jittered(answers[row], random) for row in rows], Workspace(folder))
    return signal_title(answers[0].chunks[0].signals[0].name)


def drag(page: Page, label: str, to: float) -> list[float]:
    slider = page.get_by_test_id("stSlider").filter(has=page.get_by_role("slider", name=label))
    slider.scroll_into_view_if_needed()
    track, thumb = slider.bounding_box(), slider.get_by_role("slider").locator("xpath=../..").bounding_box()
    assert track is not None
    assert thumb is not None
    level = thumb["y"] + thumb["height"] / 2
    page.mouse.move(thumb["x"] + thumb["width"] / 2, level)
    page.mouse.down()
    page.mouse.move(track["x"] + to * track["width"], level, steps=3)
    page.evaluate(_WATCH)
    page.wait_for_timeout(100)
    page.mouse.up()
    milliseconds: list[float] = page.evaluate(_TIMES)
    page.wait_for_timeout(400)
    return milliseconds


def measure(page: Page, size: int, signal: str, moves: int) -> None:
    expect(page.get_by_role("combobox", name="Run")).to_be_visible()
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    page.wait_for_timeout(25_000)  # the models load behind the first page
    print(f"{size:,} answers, {moves} moves of each slider\n{'slider':<34}{'ROC':>8}{'slowest':>9}{'all charts':>12}")
    for section, label in (
        ("", "α · factuality"),
        ("", "τ · trust threshold"),
        ("", "Poison threshold"),
        ("Dampeners", "Unsupported claim"),
        ("Signals", f"Weight of {signal}"),
    ):
        if section:
            page.get_by_text(section, exact=True).click()
            page.wait_for_timeout(1500)
        roc, every = np.transpose([drag(page, label, (0.25, 0.65)[move % 2] + 0.01 * move) for move in range(moves)])
        print(f"{label:<34}{np.median(roc):>5.0f} ms{max(roc):>6.0f} ms{np.median(every):>9.0f} ms", flush=True)


def run(samples: int = 10_000, moves: int = 10) -> None:
    with cold() as folder:
        signal = store_run(folder, samples)
        with browser() as chromium, dashboard() as url:
            measure(open_tab(chromium, f"{url}/tune"), samples, signal, moves)
