import re

import msgspec
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import r2_score, root_mean_squared_error

from benchmarks.coverage.study import cost_loss, having
from eout import InputError
from eout.holdout.assessment import assess
from eout.holdout.certificate import issue_certificate
from eout.holdout.disagreement import certify_refit
from eout.holdout.estimates import estimate
from eout.holdout.gate import check_max_error, gate
from eout.holdout.measuring import Measuring
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.error_rate import ErrorRate
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance
from eout.results import Assessment

ZERO_ONE = ErrorRate()
COST = cost_loss(1.0, 5.0)
QUANTILE = ErrorQuantile()
LOSSES = [
    ZERO_ONE,
    COST,
    QUANTILE,
    BeyondTolerance(0.15),
    SquaredError(0.0, 1.0),
]
each_loss = pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)


def judged(truth, predicted, loss=ZERO_ONE, group_keys=None, classes=("no", "yes"), **options):
    claims = {name: options.pop(name) for name in ("confidence", "max_error") if name in options}
    outcomes = Outcomes.of(truth, predicted, group_keys, classes if loss.classifies else ())
    usual = {"constant": 0 if loss.classifies else 0.5}
    return assess(outcomes, Measuring(loss, ClaimOptions(**claims)), **usual | options)


def confusion(counts):
    """Truth and predictions with counts[t][p] rows of class t predicted as p."""
    return np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), len(counts))


def sample(loss, n, rng):
    if loss.classifies:
        truth = rng.integers(2, size=n)
        return truth, truth ^ (rng.random(n) < 0.15)
    truth = rng.random(n)
    return truth, truth + 0.1 * rng.normal(size=n)


def exact_limit(errors, n, delta):
    return stats.beta.isf(delta, errors + 1, n - errors)


def test_a_plain_hold_out_in_figures_and_in_words():
    found = judged(*confusion([[133, 20], [18, 105]]), model_digest="abc")
    certificate = found.certificate
    assert (certificate.n, certificate.errors, certificate.model_digest) == (276, 38, "abc")
    assert certificate.upper == pytest.approx(exact_limit(38, 276, 0.05))
    assert certificate.statement == (
        "With 95% confidence this model is wrong on at most 17.7% of new rows."
    )
    assert found.summary == '38 wrong of 276 (13.8%); always answering "no" gets 44.6% wrong'
    assert re.fullmatch(r"about 5,\d00 test rows could certify 15%", found.advice)
    assert found.verdict == "learned"
    assert [rate.upper for rate in found.class_rates] == pytest.approx(
        [exact_limit(20, 153, 0.025), exact_limit(18, 123, 0.025)]
    )


@each_loss
@pytest.mark.parametrize("n", [0, 1, 2, 5, 90])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("timed", [False, True])
def test_any_hold_out_gives_a_result_that_survives_json(loss, n, grouped, timed):
    keys = np.arange(n) // 3 if grouped else None
    found = judged(*sample(loss, n, np.random.default_rng(n)), loss, group_keys=keys, timed=timed)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Assessment) == found
    assert (found.certificate is None) == (found.estimate is not None) == timed
    assert (found.verdict == "untested") == timed
    assert (found.certificate or found.estimate).n == (-(-n // 3) if grouped else n)


def test_five_rows_get_the_true_wide_limit_and_the_rows_that_a_useful_one_needs():
    found = judged(*confusion([[3, 0], [0, 2]]))
    assert found.certificate.upper == pytest.approx(1 - 0.05**0.2)
    assert (found.verdict, found.advice) == ("no_evidence", "about 59 test rows could certify 5%")
    found = judged(np.arange(5), np.arange(5), QUANTILE)
    assert found.certificate.upper is None
    assert "29 test rows" in found.certificate.statement


def test_a_costly_class_that_the_hold_out_lacks_is_still_paid_for():
    found = judged(*confusion([[100, 0], [0, 0]]), cost_loss(1.0, 1000.0))
    assert found.certificate.upper == pytest.approx(1000 * exact_limit(0, 100, 0.05))
    assert (found.class_rates[1].observed, found.class_rates[1].upper) == (None, 1)


def test_unseen_labels_and_missing_predictions_are_wrong():
    found = judged(np.array([0, 1, 2, 1]), np.array([0, 1, 1, -1]), COST)
    assert found.certificate.observed == (1 + 5) / 4


def test_the_verdict_needs_a_win_over_every_constant_not_just_the_baseline():
    found = judged(*confusion([[10, 0], [10, 190]]), constant=0)
    assert found.verdict == "no_evidence"
    assert "the constant answer that suits those rows best (p = 0.59)" in found.verdict_reason


def test_with_costs_a_model_that_errs_more_often_can_be_the_one_that_learned():
    rows = confusion([[700, 200], [10, 90]])
    assert judged(*rows).verdict == "no_evidence"
    assert judged(*rows, cost_loss(1.0, 9.0)).verdict == "learned"


def test_the_verdict_with_two_costs_is_the_exact_binomial_test():
    p_value = stats.binom.sf(13, 50, 1 / 6)
    rows = confusion([[400, 36], [2, 14]])
    assert judged(*rows, COST, confidence=1 - 1.001 * p_value).verdict == "learned"
    assert judged(*rows, COST, confidence=1 - 0.999 * p_value).verdict == "no_evidence"


@pytest.mark.parametrize(
    ("costs", "verdict"),
    [((1.0, 2.0, 4.0), "learned"), ((0.0, 1.0, 3.0), "learned"), ((0.0, 0.0, 1.0), "no_evidence")],
)
def test_three_classes_with_unequal_or_zero_costs_are_judged(costs, verdict):
    rows = confusion([[80, 10, 10], [10, 80, 10], [5, 5, 90]])
    assert judged(*rows, cost_loss(*costs), classes=list("abc")).verdict == verdict


def test_well_ranked_but_far_off_predictions_have_not_learned():
    truth, predicted = sample(QUANTILE, 200, np.random.default_rng(0))
    found = judged(truth, predicted, QUANTILE)
    assert found.verdict == "learned"
    assert found.rmse == pytest.approx(root_mean_squared_error(truth, predicted))
    assert found.r2 == pytest.approx(r2_score(truth, predicted))
    assert judged(truth, predicted + 5, QUANTILE).verdict == "no_evidence"


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_targets_unit_does_not_change_the_verdict(unit):
    truth, predicted = sample(QUANTILE, 200, np.random.default_rng(0))
    found = judged(truth * unit, predicted * unit, QUANTILE, constant=unit / 2)
    assert (found.verdict, found.r2) == ("learned", pytest.approx(r2_score(truth, predicted)))


@each_loss
def test_copying_rows_within_their_groups_adds_no_evidence(loss):
    truth, predicted = sample(loss, 60, np.random.default_rng(0))
    once = judged(truth, predicted, loss, group_keys=np.arange(60))
    copies = np.repeat(np.arange(60), np.arange(60) % 7 + 1)
    often = judged(truth[copies], predicted[copies], loss, group_keys=copies)
    assert often.certificate.upper == pytest.approx(once.certificate.upper)
    assert often.verdict == once.verdict
    limits = [[rate.upper for rate in found.class_rates] for found in (often, once)]
    assert limits[0] == pytest.approx(limits[1])
    assert (often.certificate.n, often.certificate.unit) == (60, "groups")
    assert "new group" in often.certificate.statement


@pytest.mark.parametrize(
    ("loss", "grouped"), [(ZERO_ONE, False), (ZERO_ONE, True), (COST, False), (LOSSES[4], False)]
)
def test_the_advised_rows_usually_reach_the_target(loss, grouped):
    rng = np.random.default_rng(0)
    truth, predicted = sample(loss, 400, rng)
    target = 1.1 * loss.per_row(truth, predicted).mean()
    options = {"group_keys": np.arange(400) // 2} if grouped else {}
    advice = judged(truth, predicted, loss, max_error=target, **options).advice
    needed = int(advice.split()[1].replace(",", ""))

    def reaches(n):
        rows = rng.integers(200 if grouped else 400, size=n)
        rows = (2 * rows[:, None] + [0, 1]).ravel() if grouped else rows
        groups = np.arange(2 * n) // 2 if grouped else None
        outcomes = Outcomes.of(truth[rows], predicted[rows], groups)
        return issue_certificate(outcomes, loss, 0.95).upper <= target

    assert np.mean([reaches(needed) for _ in range(40)]) >= 0.7
    assert np.mean([reaches(needed // 4) for _ in range(40)]) < 0.7


def test_a_gate_below_the_observed_loss_asks_for_a_better_model():
    assert "better model" in judged(*confusion([[80, 20], [20, 80]]), max_error=0.1).advice


def test_one_error_in_five_rows_does_not_show_that_a_gate_is_out_of_reach():
    assert "cannot tell" in judged(*confusion([[2, 1], [0, 2]]), max_error=0.15).advice


@each_loss
def test_an_estimate_surrounds_its_value_and_says_what_it_is(loss):
    rows = sample(loss, 500, np.random.default_rng(0))
    found = estimate(Outcomes.of(*rows), loss, 0.95, "nested_cross_validation")
    assert 0 < found.lower < found.value < found.upper
    assert "not a certificate" in found.statement
    if loss is ZERO_ONE:
        interval = stats.binomtest(round(500 * found.value), 500).proportion_ci()
        assert (found.lower, found.upper) == pytest.approx(interval)


def test_a_refit_pays_the_largest_cost_for_each_disagreement():
    rows, differs = confusion([[90, 10], [4, 96]]), np.arange(1000) < 20
    extra = exact_limit(20, 1000, 0.025)
    for loss, largest in ((ZERO_ONE, 1), (COST, 5)):
        first = judged(*rows, loss, confidence=0.975).certificate
        refit = certify_refit(Outcomes.of(*rows), having(differs, ZERO_ONE), loss, 0.95)
        assert refit.upper == pytest.approx(first.upper + largest * extra)
        assert (refit.unlabeled, refit.disagreement) == (1000, 0.02)
        assert certify_refit(Outcomes.of(*rows), having([], ZERO_ONE), loss, 0.95).upper == largest


def test_a_refit_with_groups_counts_fresh_groups():
    rows, differs = confusion([[90, 10], [4, 96]]), np.arange(1000) < 20
    held = Outcomes.of(*rows, np.arange(200) // 2)
    refit = certify_refit(held, having(differs, ZERO_ONE, np.arange(1000) // 20), COST, 0.95)
    assert (refit.n, refit.unlabeled) == (100, 50)


def test_the_gate_passes_only_a_certified_limit():
    certificate = judged(*confusion([[25, 0], [0, 25]])).certificate
    assert gate(certificate, certificate.upper) is gate(None, None) is None
    assert "5.9%, is above 5%" in gate(certificate, 0.05)
    assert "no certificate" in gate(None, 0.5)
    assert "no finite limit" in gate(judged([1], [1], QUANTILE).certificate, 100)
    with pytest.raises(InputError, match=r"write 0\.05"):
        check_max_error(5, ZERO_ONE)
    with pytest.raises(InputError, match="would pass any model"):
        check_max_error(1, ZERO_ONE)


@pytest.mark.parametrize("where", ["truth", "prediction"])
def test_one_wild_cell_in_the_hold_out_does_not_decide_the_verdict(where):
    truth, predicted = sample(QUANTILE, 200, np.random.default_rng(0))
    predicted[0] = 0.0
    (truth if where == "truth" else predicted)[0] = 1e6
    assert judged(truth, predicted, QUANTILE).verdict == "learned"
