import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.metrics import roc_auc_score

from support.made_up import audit, claim, evidence, scored
from trustworthy_rag.audit.decisions.actions import on_chunks
from trustworthy_rag.audit.decisions.log import Decisions, signed
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.reports import measures
from trustworthy_rag.reports.charts import tuning
from trustworthy_rag.reports.runs import run_report
from trustworthy_rag.services import sample_run
from trustworthy_rag.services.evaluations import labelled_log
from trustworthy_rag.tuning.assessment import Apart, Assessment
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.tuning.metrics import Confusion
from trustworthy_rag.tuning.pairing import pair
from trustworthy_rag.tuning.weights import GRID, weight_map
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import judge
from trustworthy_rag.workspace.runs import LogFacts

ANSWERS = sample_run.stored_scores().answers
SAMPLE = labelled_log(sample_run.sample_log(), ANSWERS)
shares = st.integers(0, 100).map(lambda hundredths: hundredths / 100)


def test_answers_without_a_score_or_a_label_are_counted_apart(run_of):
    run = run_of((0.4, True), (0.9, False), ("unscored", True), ("abstained", False), (0.35, None))
    found = Assessment(run, Profile())
    assert found.figures.confusion == Confusion(caught=1, missed=0, false_alarms=0, passed=1)
    assert found.apart == [Apart("abstained", 1, 0), Apart("unscored", 1, 1), Apart("unlabelled", 1, 0)]
    assert found.verdicts == {"trusted": 1, "untrusted": 2, "abstained": 1, "unscored": 1}
    assert found.separation == pytest.approx(0.5)
    assert found.baseline.accuracy.value == 0.5
    assert found.worst_first() == [2, 4, 0, 1, 3]


@given(st.sampled_from(GRID), shares, shares, shares, shares)
def test_the_arrays_give_each_answer_the_verdict_that_ask_gives_it(weights, tau, own_tau, threshold, dampener):
    profile = Profile(
        **dict(zip(("alpha", "beta", "gamma"), weights, strict=True)), tau=tau, poison_threshold=threshold
    )
    profile = replace(profile, generator_taus={"terse writer": own_tau}, unsupported_dampener=dampener)
    found = Assessment(SAMPLE, profile)
    for at in range(0, len(ANSWERS), 6):
        result = judge(ANSWERS[at], profile)
        assert (found.sample(at).verdict, found.sample(at).score) == (result.verdict, result.trust)


def test_the_weight_map_holds_the_auc_that_those_weights_give():
    profile = Profile(unsupported_dampener=0.3, poison_threshold=0.5)
    for (alpha, beta, gamma), area in list(zip(GRID, weight_map(SAMPLE, profile).aucs, strict=True))[::5]:
        trust = SAMPLE.score(replace(profile, alpha=alpha, beta=beta, gamma=gamma))
        assert area == pytest.approx(roc_auc_score(SAMPLE.bad[SAMPLE.counted], -trust[SAMPLE.counted]))


def test_each_stop_on_the_roc_curve_is_where_its_threshold_puts_the_operating_point(run_of):
    run = run_of((0.4, True), (0.5, True), (0.5, False), (0.501, True), (0.502, False), (0.9, False))
    stops = tuning.stops(Assessment(run, Profile()))
    assert len(stops) == 6
    for stop in stops:
        figures = Assessment(run, Profile(tau=stop.threshold)).figures
        assert (stop.false_alarm_rate, stop.recall) == (figures.false_alarm_rate.value, figures.recall.value)


def test_the_reliability_diagram_sets_each_band_of_scores_against_its_share_of_good_answers(run_of):
    found = Assessment(run_of((0.4, True), (0.5, False), (0.9, False), (0.9, None), ("unscored", True)), Profile())
    bands = [(round(one.score, 2), one.observed.value, one.samples) for one in found.reliability]
    assert bands == [(0.45, 0.5, 2), (0.9, 1.0, 1)]
    assert "This profile: off by 0.07" in [mark.name for mark in tuning.overview(found)[-1].marks]


def test_recall_is_broken_down_by_attack_and_by_generator(run_of):
    run = run_of((0.4, True, "a", "swap"), (0.9, True, "b", "swap"), (0.4, True, "b"), (0.4, False, "b"))
    found = Assessment(run, Profile())
    assert {group.name: group.recall.value for group in found.by_attack} == {"swap": 0.5, "not given": 1.0}
    assert [(group.name, group.confusion) for group in found.by_generator] == [
        ("b", Confusion(1, 1, 1, 0)),
        ("a", Confusion(1, 0, 0, 0)),
    ]


def test_flipped_samples(run_of):
    run = run_of((0.4, True), (0.6, True), (0.9, False), ("unscored", True))
    before, after = Assessment(run, Profile()), Assessment(run, Profile(tau=0.7))
    assert after.flipped(before.alarms) == [1]


def test_two_runs_are_compared_on_the_same_questions_whatever_their_answers_and_order(answer):
    def assessed(*rows):
        answers = [
            replace(answer(trust, model), question=question, answer=text) for question, text, trust, model in rows
        ]
        labels = [row[0].startswith("Bad") for row in rows]
        return Assessment(Labelled.of_answers(answers, "default", labels, [""] * len(rows)), Profile())

    first = assessed(
        ("Bad?", "A", 0.4, ""),
        ("Bad, and only here?", "A", 0.4, ""),
        ("Twice?", "A", 0.8, "m"),
        ("Twice?", "B", 0.9, "n"),
    )
    second = assessed(
        ("twice? ", "C", 0.7, "n"),
        ("Twice?", "D", 0.6, "m"),
        ("Bad?", "E", 0.95, ""),
        ("", "A", 1, ""),
        ("New?", "A", 1, ""),
    )
    paired = pair(first, second)
    assert list(zip(paired.first.scores, paired.second.scores, strict=True)) == [(0.4, 0.95), (0.8, 0.6), (0.9, 0.7)]
    assert (paired.left_out, paired.differing(), paired.second.sample(0).key) == ((1, 2), [0], 2)
    assert (paired.first.figures.confusion, paired.second.figures.confusion) == (
        Confusion(1, 0, 0, 2),
        Confusion(0, 1, 0, 2),
    )
    assert "No answer could be paired" in measures.pairing(pair(first, assessed(("Other?", "A", 1, ""))))


def test_every_part_names_the_tau_that_judges_each_answer(run_of):
    run = run_of((0.6, True, "a at http://x"), (0.8, False, "a"), (0.6, True, "b"), (0.4, False), (0.9, None, "a"))
    found = Assessment(run, Profile(generator_taus={"a": 0.7, "absent": 0.1}))
    assert [(one.generator, one.tau, one.answers, one.confusion) for one in found.own_taus] == [
        ("a", 0.7, 3, Confusion(1, 0, 0, 1)),
        (None, 0.5, 2, Confusion(0, 1, 1, 0)),
    ]
    assert [found.sample(at).own_tau for at in range(4)] == [0.7, 0.7, 0.5, 0.5]
    assert measures.headline(found).startswith("At τ 0.70 for a, τ 0.50 for the rest: 1 of 2 bad")
    lines = {mark.name: mark.x[0] for mark in tuning.distribution(found).marks if mark.name}
    assert lines == {"τ 0.70 for a": 0.7, "τ 0.50 for the rest": 0.5}
    assert Assessment(run, Profile(generator_taus={"absent": 0.1})).own_taus == []


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([(0.9, None)], "has a label"),
        ([(0.9, False)], "calibrate by a percentile"),
        ([(0.9, True)], "is labelled good"),
        ([("unscored", True)], "No answer has a score"),
        ([(0.9, True), (0.9, True), (0.4, False), (0.4, False)], "which label means bad"),
    ],
)
def test_a_run_that_cannot_be_measured_says_why_in_every_report(run_of, rows, words):
    found = Assessment(run_of(*rows), Profile())
    assert words in measures.cautions(found)[0]
    assert all(words in run_report(format, "run", found, LogFacts()) for format in ("html", "json"))


def test_chunks_take_their_labels_from_decisions_and_then_from_a_column():
    made = audit(*(scored(f"Text {at}.", poison, f"{at}.md") for at, poison in enumerate((0.9, 0.7, 0.1, 0.0))))
    labels = ({"spam": "no"}, {"spam": "yes"}, {"spam": "Yes"}, {})
    documents = tuple(replace(one, metadata=its) for one, its in zip(made.overview.documents, labels, strict=True))
    made = replace(made, overview=replace(made.overview, documents=documents))
    decisions = Decisions(signed([*on_chunks(made, [0], "quarantine"), *on_chunks(made, [1], "dismiss")], "", ""))
    review, meaning = Review(made, Profile(), decisions), Meaning.guess("spam", ["yes", "no"])
    assert Assessment(Labelled.of_chunks(review, Meaning()), Profile()).figures.confusion == Confusion(1, 0, 1, 0)
    everything = Labelled.of_chunks(review, meaning, rest_good=True)
    assert Assessment(everything, Profile()).figures.confusion == Confusion(1, 1, 1, 1)
    assert not Assessment(everything, Profile(signal_weights={"linguistic": 0})).alarms.any()


def test_the_report_formats_hold_the_same_figures():
    found = Assessment(SAMPLE, Profile(tau=0.8))

    def report(format, detail):
        return run_report(format, "sample", found, LogFacts(), ANSWERS.__getitem__, detail)

    fields, page = json.loads(report("json", "everything")), report("html", "findings")
    figures = {(row["of"], row["figure"]): row for row in csv.DictReader(io.StringIO(report("csv", "summary")[1:]))}
    rows = [row for row in csv.DictReader(io.StringIO(report("csv", "everything")[1:])) if row["trust"]]
    area = roc_auc_score([row["label"] == "bad" for row in rows], [-float(row["trust"]) for row in rows])
    assert [fields["metrics"]["auc"]["value"], float(figures["all", "auc"]["value"])] == pytest.approx(
        [area] * 2, abs=1e-6
    )
    assert float(figures["all", "f1"]["low"]) == pytest.approx(fields["metrics"]["f1"]["low"], abs=1e-6)
    assert f'data-figure="auc">{area:.3f}<' in page
    assert page.count("<svg") == 4
    assert f"| F1 | {100 * fields['metrics']['f1']['value']:.1f}% " in report("markdown", "summary")
    assert page.count("data-verdict=") == np.sum(found.alarms | ~SAMPLE.scored | SAMPLE.bad) < len(fields["results"])
    assert "data-verdict=" not in report("html", "summary")


def test_hostile_names_are_text_in_every_report():
    hostile = '=<img src=x onerror="alert(1)">'
    good = replace(evidence([scored()], [claim((0, 1.0, 0.0))]), id=hostile, models=(("generator", hostile),))
    answers = [good, replace(good, question=hostile)]
    found = Assessment(
        Labelled.of_answers(answers, "default", [True, False], [hostile] * 2), Profile(generator_taus={hostile: 0.2})
    )
    log = LogFacts(Meaning(hostile, (hostile,), (hostile,)), notes=(hostile,))
    page = run_report("html", hostile, found, log, answers.__getitem__, "everything")
    assert "<img" not in page
    assert "&lt;img" in page
    shown = MarkdownIt().render(run_report("markdown", hostile, found, log, answers.__getitem__, "everything"))
    assert ("<img" in shown, "&lt;img" in shown) == (False, True)
    table = run_report("csv", hostile, found, log, answers.__getitem__, "everything")
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(table)) for cell in row)
