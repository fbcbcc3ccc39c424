import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from trustworthy_rag.reports import measures
from trustworthy_rag.tuning.intervals import f1_estimate, mean_estimate, wilson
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
    assert found.auc.high - found.auc.low > 0.05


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
    for one in filter(None, (getattr(found, name) for name in measures.TITLES)):
        assert 0 <= one.low <= one.value <= one.high <= 1
        assert one.high - one.low > 0.04


@pytest.mark.parametrize("bad", [[True, True], [False], []])
def test_one_class_has_no_curves(bad):
    assert curves(np.array(bad, bool), np.zeros(len(bad))) is None


def test_a_perfect_score_on_a_few_samples_does_not_read_as_certain():
    bad = np.arange(10) < 5
    found, area = Figures.of(bad, bad), curves(bad, bad * 1.0).auc
    assert [measures.interval(one) for one in (found.recall, found.f1)] == ["56.6–100.0", "72.2–100.0"]
    assert (area.value, measures.auc_interval(area)) == (1, "0.708–1.000")
    assert (wilson(0, 0), f1_estimate(0, 0)) == (None, None)


def test_the_interval_of_a_mean_stays_open_on_equal_scores_and_is_the_usual_one_on_many():
    assert mean_estimate(np.ones(5)).low == pytest.approx(0.708, abs=0.001)
    scores = np.random.default_rng(0).random(1000)
    found = mean_estimate(scores)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval(), abs=0.001)


@given(st.integers(0, 5000), st.integers(1, 5000))
def test_the_wilson_interval_is_scipys(hits, total):
    found, wanted = wilson(hits := min(hits, total), total), stats.binomtest(hits, total).proportion_ci(0.95, "wilson")
    assert (found.low, found.high) == pytest.approx(wanted, abs=1e-12)
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_rounding_does_not_close_an_interval():
    assert measures.interval(wilson(10_000, 10_000)) == "99.96–100.00"


@pytest.mark.parametrize("size", [10, 200])
def test_the_f1_interval_covers_the_true_f1_about_95_times_in_100(size):
    draws = np.random.default_rng(0).multinomial(size, [0.3, 0.1, 0.6], 400)
    found = [f1_estimate(caught, errors) for caught, errors, _ in draws if caught + errors]
    assert 0.92 < np.mean([one.low <= 0.6 / 0.7 <= one.high for one in found]) < 0.99


@pytest.mark.parametrize(("of_bad", "of_good"), [(3, 3), (10, 10), (5, 200)])
def test_the_auc_interval_holds_with_few_samples_and_a_high_area(of_bad, of_good):
    random, bad = np.random.default_rng(0), np.arange(of_bad + of_good) < of_bad
    areas = [curves(bad, random.normal(size=len(bad)) + 3 * bad).auc for _ in range(200)]
    assert np.mean([one.low <= stats.norm.cdf(3 * 2**-0.5) <= one.high for one in areas]) > 0.93


def test_the_auc_interval_covers_the_true_area_about_95_times_in_100():
    random, bad = np.random.default_rng(0), np.arange(200) < 60
    areas = [curves(bad, random.normal(size=200) + bad).auc for _ in range(400)]
    assert 0.92 < np.mean([one.low <= stats.norm.cdf(2**-0.5) <= one.high for one in areas]) < 0.98
