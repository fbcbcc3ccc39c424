import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from trustworthy_rag.tuning.intervals import bootstrapped_f1, wilson
from trustworthy_rag.tuning.metrics import Figures, auc, curves

# Few distinct values, so that most samples tie.
risks = st.one_of(st.sampled_from([0.0, 0.25, 0.5, 1.0]), st.floats(0, 1).map(lambda risk: round(risk, 6)))
samples = st.lists(st.tuples(st.booleans(), risks), min_size=1, max_size=40)
both_classes = samples.filter(lambda rows: len({bad for bad, _ in rows}) == 2)


def columns(rows):
    return map(np.array, zip(*rows, strict=True))


@given(both_classes)
def test_curves_agree_with_scikit_learn(rows):
    bad, risk = columns(rows)
    found = curves(bad, risk)
    rate, recall, thresholds = sk.roc_curve(bad, risk, drop_intermediate=False)
    precision, _, _ = sk.precision_recall_curve(bad, risk)
    assert found.risks == pytest.approx(thresholds[1:])
    assert found.false_alarm_rate == pytest.approx(rate[1:])
    assert found.recall == pytest.approx(recall[1:])
    assert found.precision == pytest.approx(precision[-2::-1])
    assert found.average_precision == pytest.approx(sk.average_precision_score(bad, risk))
    assert [found.auc.value, auc(risk[bad], risk[~bad])] == pytest.approx([sk.roc_auc_score(bad, risk)] * 2)
    assert 0 <= found.auc.low <= found.auc.value <= found.auc.high <= 1


@given(samples, risks)
def test_figures_agree_with_scikit_learn_and_are_none_where_it_divides_by_zero(rows, threshold):
    bad, risk = columns(rows)
    alarms = risk >= threshold
    found, cells = Figures.of(bad, alarms), Figures.of(bad, alarms).confusion
    matrix = sk.confusion_matrix(bad, alarms, labels=[False, True])
    assert [cells.passed, cells.false_alarms, cells.missed, cells.caught] == matrix.ravel().tolist()
    assert found.accuracy.value == pytest.approx(sk.accuracy_score(bad, alarms))
    theirs = sk.precision_recall_fscore_support(bad, alarms, average="binary", zero_division=np.nan)[:3]
    ours = [one.value if one else np.nan for one in (found.precision, found.recall, found.f1)]
    assert ours == pytest.approx(theirs, nan_ok=True)


@pytest.mark.parametrize("bad", [[True, True], [False], []])
def test_one_class_has_no_curves(bad):
    assert curves(np.array(bad, bool), np.zeros(len(bad))) is None


@given(st.integers(0, 200), st.integers(0, 200))
def test_wilson_agrees_with_scipy(hits, misses):
    found = wilson(hits, hits + misses)
    if hits + misses:
        assert (found.low, found.high) == pytest.approx(
            stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
        )
    else:
        assert found is None


def test_the_f1_bootstrap_is_seeded_and_matches_resampling_the_rows():
    rows = np.repeat(["caught", "error", "passed"], [40, 25, 135])
    picks = np.random.default_rng(1).integers(200, size=(20_000, 200))
    caught, errors = (rows == "caught")[picks].sum(axis=1), (rows == "error")[picks].sum(axis=1)
    found = bootstrapped_f1(40, 25, 200)
    assert found == bootstrapped_f1(40, 25, 200)
    assert (found.low, found.high) == pytest.approx(
        np.percentile(2 * caught / (2 * caught + errors), [2.5, 97.5]), abs=0.01
    )


def test_the_auc_interval_covers_the_true_area_about_95_times_in_100():
    random, bad = np.random.default_rng(0), np.arange(200) < 60
    areas = [curves(bad, random.normal(size=200) + bad).auc for _ in range(400)]
    assert 0.92 < np.mean([one.low <= stats.norm.cdf(2**-0.5) <= one.high for one in areas]) < 0.98
