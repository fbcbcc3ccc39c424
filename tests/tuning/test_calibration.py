import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.made_up import claim, evidence, scored
from trustworthy_rag.cli.main import main
from trustworthy_rag.errors import InputError
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.calibration import Goal, best_threshold, calibrate
from trustworthy_rag.tuning.labelled import POISON, TRUST, Labelled
from trustworthy_rag.tuning.metrics import Confusion
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import judge
from trustworthy_rag.workspace.profiles import profile_file, read_profile
from trustworthy_rag.workspace.workspace import Workspace

scales = st.sampled_from([TRUST, POISON])
samples = st.lists(st.tuples(st.booleans(), st.integers(0, 20)), max_size=30).map(
    lambda rows: np.array([*rows, (True, 7), (False, 7)])
)


def outcomes(scale, rows, goal):
    """Of the chosen threshold, and of every one that there is."""
    bad, scores = rows[:, 0].astype(bool), rows[:, 1] / 20
    thresholds = [best_threshold(scale, scores, bad, goal), *np.arange(41) / 40]
    assert 0 <= thresholds[0] <= 1
    return [Confusion.of(bad, scale.alarms(scores, threshold)) for threshold in thresholds]


@given(scales, samples)
def test_no_threshold_has_a_better_f1(scale, rows):
    chosen, *others = (
        2 * one.caught / (one.caught + one.false_alarms + one.bad) for one in outcomes(scale, rows, Goal())
    )
    assert chosen == pytest.approx(max(others))


@given(scales, samples, st.sampled_from([0, 0.1, 0.25, 0.5]))
def test_no_threshold_within_the_budget_catches_more(scale, rows, budget):
    chosen, *others = outcomes(scale, rows, Goal("budget", budget))
    if within := [one for one in others if one.false_alarms <= budget * one.good]:
        assert chosen in within
        assert chosen.caught == max(one.caught for one in within)
    else:
        assert chosen.false_alarms == min(one.false_alarms for one in others)


def test_a_percentile_needs_only_good_answers_or_no_labels_at_all(run_of):
    trusts = np.linspace(0.5, 1, 41).round(6).tolist()
    for label in (False, None):
        found = calibrate(run_of(*((trust, label) for trust in trusts)), Profile(), Goal("percentile", 0.1))
        assert found.profile == Profile(tau=0.55, preset="default")
        assert found.fitted.confusion.false_alarms == 4
        assert any("taken to be good" in warning for warning in found.warnings) == (label is None)


def test_a_percentile_of_chunks_that_tie_at_zero_flags_none_of_them():
    assert best_threshold(POISON, np.zeros(20), np.zeros(20, bool), Goal("percentile", 0.1)) > 0


def test_each_generator_gets_its_own_tau_and_a_rare_one_keeps_the_overall(run_of, answer):
    rows = [(0.9, False, "bold"), (0.7, True, "bold"), (0.6, False, "shy"), (0.4, True, "shy")] * 30
    run = run_of(*rows, (0.95, False, "rare"))
    found = calibrate(run, Profile(), Goal(per_generator=True))
    assert found.profile.generator_taus == {"bold": 0.8, "shy": 0.5}
    assert found.held_out.accuracy.value == 1 > calibrate(run, Profile(), Goal()).fitted.accuracy.value
    assert Assessment(run, found.profile).figures == found.fitted
    assert "rare" in " ".join(found.warnings)
    result = judge(answer(0.7, "bold at http://127.0.0.1:9/v1"), found.profile)
    assert (result.verdict, result.profile.tau) == ("untrusted", 0.8)


def test_the_search_finds_the_weight_that_separates():
    random = np.random.default_rng(0)
    bad = np.arange(80) < 40
    answers = [evidence([scored()], [claim((0, 1.0, 0.0))], random.random(), 0.6 if one else 0.62) for one in bad]
    found = calibrate(Labelled.of_answers(answers, "default", bad, [""] * 80), Profile(), Goal(search_weights=True))
    assert (found.profile.alpha, found.held_out.f1.value) == (0, 1)
    assert "A weight of 0" in found.warnings[0]


def test_a_calibration_that_gains_nothing_says_so(run_of):
    found = calibrate(run_of(*[(0.4, True), (0.9, False)] * 30), Profile(), Goal())
    assert [warning[:34] for warning in found.warnings] == ["Cross-validated, this is no better"]


def test_a_file_that_weighs_one_signal_leaves_the_others_as_the_preset_has_them():
    found = read_profile(
        "p.json", b'{"signal_weights": {"structural": 0.5}}', Profile(signal_weights={"linguistic": 0})
    )
    assert found.signal_weights == {"linguistic": 0, "structural": 0.5}


def test_cross_validation_shows_up_a_fit_to_noise(run_of):
    random = np.random.default_rng(0)
    run = run_of(*((round(random.uniform(0.4, 1), 3), at % 2 == 0, f"m{at // 14}") for at in range(280)))
    found = calibrate(run, Profile(), Goal("budget", 0.3, per_generator=True))
    assert found.held_out.accuracy.low < 0.5 < found.fitted.accuracy.low
    assert found == calibrate(run, Profile(), found.goal)


def test_too_few_samples_are_warned_of(run_of):
    found = calibrate(run_of((0.4, True), (0.9, False), (0.8, False)), Profile(), Goal("budget", 0.05))
    assert found.held_out is None
    assert all(words in " ".join(found.warnings) for words in ("2 good and 1 bad", "cross-validated", "as small as 5%"))


@pytest.mark.parametrize(
    ("rows", "goal", "words"),
    [
        ([(0.9, False)], Goal(), "none is bad: label some, or calibrate by a percentile"),
        ([(0.9, None)], Goal("budget"), "none has a label"),
        ([(0.9, True)], Goal("percentile"), "Every labelled answer is bad"),
        ([("unscored", True)], Goal("percentile"), "No answer has a score"),
        ([(0.9, False)], Goal("percentile", search_weights=True), "Searching the weights needs"),
        ([(0.9, False), (0.4, True)], Goal(per_generator=True), "add a model column"),
    ],
)
def test_what_cannot_be_calibrated_is_explained(run_of, rows, goal, words):
    with pytest.raises(InputError, match=words):
        calibrate(run_of(*rows), Profile(), goal)


def test_a_profile_survives_its_file_and_warns_under_another_preset(answer):
    profile = Profile(tau=0.61, generator_taus={"m": 0.3}, signal_weights={"structural": 0}, preset="paper")
    assert read_profile("p.json", profile_file(profile).encode("utf-16"), Profile(signal_weights={})) == profile
    result = judge(answer(0.9), profile)
    assert "tuned under the paper preset" in result.notices[0]
    assert result.under(replace(profile, preset="default")).notices == ()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"tau": 0.5,\n}', "line 2"),
        ('{"tau": 0.5, "tau": 0.6}', "sets tau twice"),
        ('{"tau": "0,6"}', "give a number"),
        ('{"tau": NaN}', "give a number"),
        ('{"signal_weights": {"structurl": 0}}', "unknown signal structurl"),
        ('{"generator_taus": {"m": 2}}', "tau for m is 2"),
        ('{"generator_taus": [1]}', "not an object"),
        ('{"preset": 3}', "preset's name"),
    ],
)
def test_a_faulty_profile_file_is_refused_with_the_cause(text, words):
    with pytest.raises(InputError, match=words):
        read_profile("p.json", text.encode(), Profile())


@pytest.mark.parametrize(("run", "field"), [("sample answers", "tau"), ("Sample chunks", "poison_threshold")])
def test_the_command_calibrates_a_stored_run_and_keeps_the_profile(capsys, tmp_path, run, field):
    flags = ["--false-alarms", "20", "--save", "mine", "--export", "mine.json", "--format", "json"]
    assert main(["calibrate", "--run", run, *flags]) == 0
    printed, profiles = json.loads(capsys.readouterr().out), Workspace().profiles
    assert printed["fitted"]["false_alarm_rate"]["value"] <= 0.2
    assert printed["profile"][field] == printed["threshold"]
    assert profiles.find("mine", Profile()) == profiles.find("mine.json", Profile()) == Profile(**printed["profile"])
    for format in ("text", "csv", "html", "markdown"):
        assert main(["calibrate", "--run", run, "--format", format]) == 0
        assert "cross-validated" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["log.jsonl"], "No row has a label"),
        (["log.jsonl", "--column", "label"], "FIELD=COLUMN"),
        (["log.jsonl", "--percentile", "100"], "below 100"),
        (["log.jsonl", "--percentile", "10", "--export", "log.jsonl"], "also an input"),
        (["--run", "other"], "Sample answers"),
        (["--run", "sample chunks", "--search-weights"], "poison threshold alone"),
        (["--run", "sample answers", "--save", "default"], "needs a name"),
    ],
)
def test_the_command_refuses_mistakes_before_any_model_runs(capsys, tmp_path, arguments, words):
    (tmp_path / "log.jsonl").write_text('{"question": "Q?", "answer": "A.", "contexts": ["A."]}')
    assert main(["calibrate", *arguments]) == 2
    assert words in capsys.readouterr().err
