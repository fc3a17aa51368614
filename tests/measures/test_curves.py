"""The numbers behind the report's curves, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from eout.measures.calibration import calibration_slope, equal_count_edges
from eout.measures.curves import Curve
from eout.measures.draws import Draws


@pytest.fixture(params=["rows", "ties", "groups"])
def sample(request):
    rng = np.random.default_rng(0)
    scores = rng.integers(1, 6, 300) / 7 if request.param == "ties" else rng.beta(1, 3, 300)
    groups = rng.geometric(0.05, 300) if request.param == "groups" else None
    return scores, rng.random(300) < expit(0.6 * logit(scores)), Draws.of(300, groups).weights


def test_roc_and_precision_recall_equal_scikit_learns(sample):
    scores, y, weights = sample
    curve, given = Curve.of(*sample), {"sample_weight": weights}
    false, true, cuts = metrics.roc_curve(y, scores, drop_intermediate=False, **given)
    assert curve.false_positive_rate == pytest.approx(false)
    assert curve.recall == pytest.approx(true)
    assert curve.thresholds.tolist() == cuts.tolist()
    precision = metrics.precision_recall_curve(y, scores, **given)[0]
    assert curve.precision[1:] == pytest.approx(precision[-2::-1])
    assert curve.auc == pytest.approx(metrics.roc_auc_score(y, scores, **given))
    assert curve.average_precision == pytest.approx(
        metrics.average_precision_score(y, scores, **given)
    )


def test_ks_equals_scipys(sample):
    scores, y, _ = sample
    found = Curve.of(scores, y, np.ones(len(y))).separation.max()
    assert found == pytest.approx(ks_2samp(scores[y], scores[~y]).statistic)


def test_net_benefit_follows_from_the_confusion_matrix(sample):
    scores, y, weights = sample
    cuts = np.array([0.01, 2 / 7, 0.5, 0.99])
    for cut, found in zip(cuts, Curve.of(*sample).net_benefit(cuts), strict=True):
        shares = metrics.confusion_matrix(y, scores >= cut, sample_weight=weights, normalize="all")
        assert found == pytest.approx(shares[1, 1] - shares[0, 1] * cut / (1 - cut))


def test_gains_count_the_top_rows_and_share_out_ties():
    y = np.array([1, 1, 0, 0, 0, 1, 0, 0, 0, 1]) > 0
    assert Curve.of(-np.arange(10.0), y, np.ones(10)).gain(0.3) == 0.5
    assert Curve.of(np.zeros(10), y, np.ones(10)).gain(0.3) == pytest.approx(0.3)


def test_missing_scores_rank_as_wrongly_as_they_can():
    scores, y = np.array([np.inf, np.inf, 2, 1, -np.inf]), np.array([0, 0, 1, 0, 1]) > 0
    assert Curve.of(scores, y, np.ones(5)).auc == pytest.approx(1 / 6)


def test_the_calibration_slope_equals_scikit_learns(sample):
    scores, y, weights = sample
    line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(scores)[:, None], y, weights)
    assert calibration_slope(*sample) == pytest.approx(line.coef_[0, 0], rel=1e-5)


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])
def test_probabilities_that_separate_the_events_have_no_slope(y):
    assert calibration_slope(np.array([0, 0.2, 0.7, 0.7]), np.array(y) > 0, np.ones(4)) is None


def test_bins_hold_equal_counts_of_a_rare_outcome():
    stated = np.random.default_rng(0).beta(0.5, 30, 5000)
    counts = np.bincount(np.searchsorted(equal_count_edges(stated, 2000), stated))
    assert counts == pytest.approx([500] * 10, abs=10)
    assert equal_count_edges(np.full(50, 0.25), 2000) == (0.25,)
