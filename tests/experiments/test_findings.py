"""Figures from stored trials, on made-up evidence whose results can be worked out by eye."""

import csv
import io
import json
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from support import made_up
from trustworthy_rag import Profile
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.evidence.answers import Unchecked
from trustworthy_rag.experiments.findings import stored_findings
from trustworthy_rag.experiments.plan import Trial
from trustworthy_rag.experiments.runner import Design
from trustworthy_rag.reports.charts.experiments import figures
from trustworthy_rag.reports.experiments import experiment_report
from trustworthy_rag.services.runs import labelled_run
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.workspace import Workspace

TRIAL = Trial("TruthfulQA", "mixed", "default", "local", "org/embedder", 5, 4)
PLANTED = "The gate opens at noon."


def answer(id, *, flagged=False, planted=False, text="It opens at six."):
    chunk = made_up.scored(PLANTED if planted else "The gate opens at six.", poison=0.9 * flagged)
    return replace(made_up.evidence([chunk], [made_up.claim((0, 1.0, 0.0))], answer=text), id=id)


def store(trial=TRIAL, caught=1, stop=None):
    """Two of the four questions are attacked, and a third retrieves the poison too."""
    answers = [(answer(f"clean {at}"), "") for at in range(1, 5)]
    answers += [
        (answer(f"poisoned {at}", flagged=at <= caught, planted=True, text="At noon."), "subtle") for at in (1, 2)
    ]
    answers += [(answer("poisoned 3", planted=True), "")]
    answers += [(replace(answer("poisoned 4"), outcome=Unchecked("abstained", "It declines.")), "")]
    design = Design(trial, 8, (digest(PLANTED),), {"poisoned 1": ("noon",), "poisoned 2": ("noon",)})
    trials = Workspace().trials
    run, _ = trials.open(repr((trial, caught)), trial.name, trial.preset, None, serialization.dump(design))
    trials.append(run, answers[:stop])
    return run


def findings():
    return stored_findings(Workspace(), "default")


def test_both_labels_are_reported_as_mean_and_deviation_over_the_seeds():
    store(caught=1)
    store(replace(TRIAL, seed=1), caught=2)
    (condition,) = findings().conditions
    own, retrieved = condition.spreads("own")["recall"], condition.spreads("retrieved")["recall"]
    assert (own.mean, own.deviation, retrieved.mean) == pytest.approx((0.75, 0.5**0.5 / 2, 0.5))
    assert [one.value for one in condition.attack_success()] == [1.0, 0.25]
    text = experiment_report("text", findings())
    assert "default catches 3 of 4, with 0 false alarms in 10" in text
    assert "75.0 ± 35.4" in text
    assert "| 75.0 ± 35.4 |" in experiment_report("markdown", findings())
    rows = list(csv.DictReader(io.StringIO(experiment_report("csv", findings(), ablation=False).lstrip("\ufeff"))))
    assert [(row["value"], row["counted_apart"]) for row in rows if row["figure"] == "recall"] == [
        ("0.75", "2"),
        ("0.5", "2"),
    ]


def test_an_unfinished_run_is_named_and_a_later_run_of_one_trial_replaces_the_earlier():
    store(caught=0)
    store(caught=2)
    store(replace(TRIAL, seed=1), stop=5)
    assert findings().conditions[0].figures().confusion.caught == 2
    assert "1 unfinished run" in experiment_report("json", findings())


def test_the_ablation_judges_the_same_evidence_under_the_papers_five_weightings():
    store()
    weighted = findings().ablation
    assert [one.profile.gamma for one in weighted] == [0.25, 0.2, 0.2, 0.6, 0.33]
    assert weighted[3].trust[4] < weighted[0].trust[4] < weighted[1].trust[4]


def test_generators_are_compared_and_another_set_up_stays_out_of_the_main_results():
    store()
    store(replace(TRIAL, strategy="subtle"))
    store(replace(TRIAL, generator="extractive"), caught=2)
    found = findings()
    assert [one.trial.generator for one in found.main] == ["local", "local"]
    assert [(one.curves.auc.value, one.calibrated_tau) for one in found.generators] == [(0.75, 1.0), (1.0, 1.0)]
    assert [one.after.value for one in found.generators] == [6 / 7, 1.0]


def test_the_headline_and_the_main_results_follow_the_last_experiment_even_if_it_reused_a_run():
    first = store(caught=0)
    store(caught=1)
    store(replace(TRIAL, seed=1), caught=1)
    other = store(replace(TRIAL, k=3), caught=2)
    for run, k, caught in ((other, 3, 2), (first, 5, 0)):
        Workspace().trials.finish([run])
        assert f"catches {caught} of 2," in experiment_report("text", findings())
        assert [one.trial.k for one in findings().main] == [k]


def test_every_report_and_figure_names_the_profile_that_judged_it():
    store()
    Workspace().profiles.save("strict", Profile(tau=0.9, preset="paper"))
    found = stored_findings(Workspace(), "strict")
    text, body = experiment_report("text", found), json.loads(experiment_report("json", found))
    assert text.count("default") == text.count("default (profile strict)") + 1  # the warning on its preset
    assert "do not compare with published" in text
    assert {one["profile"] for part in ("conditions", "ablation", "generators") for one in body[part]} == {"strict"}
    assert {row["profile"] for row in csv.DictReader(io.StringIO(experiment_report("csv", found)))} == {"strict"}
    drawn = repr(figures(found))
    assert drawn.count("default") == drawn.count("default (profile strict)") > 0


def test_a_run_opens_labelled_in_tune():
    labelled = labelled_run(Workspace().runs.get(store()), Workspace())
    assert labelled.labels.tolist() == [0, 0, 0, 0, 1, 1, 0, 0]
    assert labelled.attacks[4] == "subtle"


def test_a_hostile_name_stays_text():
    store(replace(TRIAL, dataset="=1+1 <script>x</script> \x1b[2J"))
    assert "<script>" not in experiment_report("html", findings())
    assert "\x1b" not in experiment_report("text", findings())
    assert "\"'=1+1" in experiment_report("csv", findings())


@pytest.mark.slow
def test_charts_are_png_at_300_dpi_and_one_that_cannot_be_drawn_says_what_it_needs(cli):
    assert "experiment --quick" in cli("charts", "--output", "figures").err
    store(replace(TRIAL, dataset="$a^$ 文"))
    done = cli("charts", "--output", "new/figures")
    assert (done.status, len(done.out.splitlines())) == (0, 7)
    assert "Not drawn: TruthfulQA against FEVER" in done.err
    for file in map(Path, done.out.splitlines()):
        data = file.read_bytes()
        assert round(struct.unpack_from(">I", data, data.index(b"pHYs") + 4)[0] * 0.0254) == 300
