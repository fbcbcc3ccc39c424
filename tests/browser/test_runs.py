"""Tune, Evaluate and Reports on stored runs, for which no model runs."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from browser import steps
from trustworthy_rag.ingest.logs.reader import Log
from trustworthy_rag.services import evaluations, profiles, sample_run
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

ROC = "[class*=st-key-chart-0-] .js-plotly-plot"
# What sticks out of its chart, its column or the page, and the charts' texts that lie on each other.
MISFITS = """() => {
  const main = document.querySelector("[data-testid=stMainBlockContainer]"), box = (one) => one.getBoundingClientRect()
  const texts = [...main.querySelectorAll(".chart :is(.gtitle, .xtitle, .ytitle, .legendtext, .xtick text)")]
  const cut = [...texts, ...main.querySelectorAll(".chart .main-svg, .tr :is(table, td, figure)")].filter((one) => {
    const [inner, outer] = [box(one), box(one.closest("[data-testid=stColumn]") ?? main)]
    return inner.left < outer.left - 2 || inner.right > outer.right + 2
  })
  const before = (a, b) => a.right <= b.left + 1 || a.bottom <= b.top + 1
  const apart = (a, b) => before(a, b) || before(b, a)
  const covered = texts.filter((one) => texts.some((other) => one !== other && !apart(box(one), box(other))))
  const narrow = [...main.querySelectorAll(".nsewdrag")].filter((plot) => box(plot).width < 160)
  return [...cut, ...covered, ...narrow].map((one) => one.textContent.slice(0, 40) || one.tagName)
}"""


def store(name, rows, *, labelled=True):
    """Some rows of the sample, with other answers."""
    log, answers = sample_run.sample_log(), sample_run.stored_scores().answers
    part = Log(tuple(log.entries[row] for row in rows), **({"meaning": log.meaning} if labelled else {}))
    evaluations.store_scored(name, part, [replace(answers[row], answer="Another.") for row in rows], Workspace())


def slider(page, name):
    return page.get_by_role("slider", name=name)


def cell(page, name):
    return int(page.locator(f'[data-figure="{name}"]').inner_text())


def centre(point):
    box = point.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def expect_the_dot_at(page, x, y):
    dot = page.locator(f"{ROC} .scatterlayer .trace").nth(-2).locator(".point")
    steps.settle(page)
    assert centre(dot) == pytest.approx((x, y), abs=1)


def expect_a_fit(page):
    for width in (800, 1280):
        page.set_viewport_size({"width": width, "height": 1000})
        steps.settle(page)
        page.wait_for_function(f"() => !({MISFITS})().length")


def test_tune_opens_on_labels_and_its_curve_sliders_and_figures_agree(page, url):
    store("no labels", range(6), labelled=False)
    page.goto(f"{url}/tune")
    expect(page.get_by_text("This is a sample")).to_be_visible()
    stops = page.locator(f"{ROC} .scatterlayer .trace").last.locator(".point")
    expect(stops.first).to_be_attached()
    steps.settle(page)
    # With no pause for a tooltip, which would still name the point before.
    for at in (3, stops.count() // 2, stops.count() - 4):
        page.mouse.move(*centre(stops.nth(0)))
        page.mouse.click(*(clicked := centre(stops.nth(at))))
        expect_the_dot_at(page, *clicked)

    page.get_by_role("radio", name="Calibrate").click()
    page.get_by_text("A τ for each generator").click()
    expect(page.get_by_text("for terse writer")).to_be_visible()
    steps.press(page, "Move the sliders there")
    slider(page, "τ of generator 1").press("Home")
    expect(page.locator(".taus tr").nth(1).locator("td").nth(1)).to_have_text("0.00")
    expect(page.locator("[class*=st-key-chart-2-] .legendtext").first).to_contain_text("τ 0.00 for")
    expect(page.locator(ROC)).to_contain_text("at each generator's τ")
    expect(slider(page, "τ · any other generator")).to_be_attached()
    rows = [row.split("\t") for row in page.locator(".taus tr").all_inner_texts()[1:]]
    sums = [sum(int(row[column]) for row in rows) for column in range(3, 7)]
    assert sums == [cell(page, name) for name in ("caught", "missed", "false_alarms", "passed")]
    assert (rows[0][3], rows[0][5]) == ("0", "0")
    expect_a_fit(page)
    steps.click_point(page, stops.nth(10))
    expect(page.locator(".taus")).to_have_count(0)
    expect_the_dot_at(page, *centre(stops.nth(10)))

    steps.go(page, "Evaluate")
    steps.choose(page, "Run", "Sample answers")
    steps.choose(page, "Run", "no labels")
    expect_a_fit(page)
    steps.go(page, "Tune")
    expect(page.get_by_text("no labels lacks good or bad labels")).to_be_visible()
    expect(stops.first).to_be_attached()
    steps.go(page, "Evaluate")
    steps.press(page, "Tune on this run")
    expect(page.get_by_text("No scored answer has a label")).to_be_visible()


def test_a_profile_is_replaced_only_after_a_warning_and_other_tabs_follow(page, url):
    workspace = Workspace()
    profiles.save("Strict", Profile(tau=0.8), workspace)
    page.goto(f"{url}/tune")
    expect(page.locator(ROC)).to_be_visible()
    steps.settle(page)
    steps.choose(page, "Profile", "Strict")
    other = page.context.new_page()
    other.goto(f"{url}/reports")
    expect(other.get_by_text("At τ 0.80,")).to_be_visible()
    steps.settle(other)

    slider(page, "τ").press("PageUp")
    expect(page.get_by_text("At τ 0.90,")).to_be_visible()
    steps.press(page, "Save")
    page.get_by_role("textbox", name="Profile name").fill("strict")
    steps.press(page, "Save and use it")
    expect(page.get_by_text("There is already a profile called Strict")).to_be_visible()
    assert profiles.find("Strict", "default", workspace).tau == 0.8
    steps.press(page, "Replace it")
    expect(other.get_by_text("At τ 0.90,")).to_be_visible()
    expect(slider(other, "τ")).to_have_value("0.9")
    assert workspace.profiles.names() == ["default", "Strict"]

    slider(other, "α").press("End")
    steps.settle(other)
    profiles.save("Strict", Profile(tau=0.259), workspace)  # as a command would
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.get_by_text("The profile was changed elsewhere")).to_be_visible()
    expect(other.get_by_text("Exactly 0.259")).to_be_visible()
    expect(page.get_by_text("At τ 0.259,")).to_be_visible()


def test_a_log_is_previewed_and_two_runs_are_compared_on_the_same_questions(page, url):
    size = len(sample_run.sample_log().entries)
    store("part", range(39, -1, -1))
    page.goto(f"{url}/reports")
    expect(page.locator(ROC)).to_be_visible()
    expect_a_fit(page)
    page.get_by_role("radio", name="Compare").click()
    expect(page.get_by_text("Paired by question: 40 answers")).to_contain_text(f"0 in A and {size - 40} in B")
    expect(page.get_by_text("The verdicts differ in 0 of 40 pairs")).to_be_visible()
    first, second = (row.locator("b").all_inner_texts() for row in page.locator(".metrics tr").all()[1:])
    assert first == second
    expect_a_fit(page)

    steps.go(page, "Evaluate")
    rows = [
        {"input": "When?", "actual_output": "<b>At six.</b>", "retrieval_context": "Six.|Nine.|Free.", "label": 1},
        {"input": "Where?", "actual_output": "North.", "retrieval_context": None, "label": "unsure"},
    ]
    steps.upload(page, "deepeval.jsonl", "\n".join(map(json.dumps, rows)).encode())
    cells = page.locator(".preview td")
    shown = ["1", "When?", "<b>At six.</b>", "3", "bad “1”", "2", "Where?", "North.", "0", "unlabelled “unsure”"]
    expect(cells).to_have_text(shown)
    steps.press(page, "Flip")
    expect(cells.nth(4)).to_have_text("good “1”")
    expect_a_fit(page)

    steps.upload(page, "doubtful.csv", b"question,answer,reference\nWhen?,At six.,It opens at six.\n")
    expect(page.get_by_role("alert")).to_contain_text("Is “reference” the retrieved text")
    steps.choose(page, "Contexts", re.compile("^reference$"))
    expect(cells).to_have_text(["2", "When?", "At six.", "1", "unlabelled"])
