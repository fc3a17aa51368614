"""`eout.certify`, on predictions in every form that Python users hold them in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import eout

RNG = np.random.default_rng(0)
NAN = float("nan")


def test_no_errors_in_fifty_gives_a_full_certificate():
    certificate = eout.certify([0, 1] * 25, [0, 1] * 25)
    assert certificate.upper == pytest.approx(0.0582, abs=5e-5)
    assert (certificate.n, certificate.confidence, certificate.observed) == (50, 0.95, 0)
    assert (certificate.loss, certificate.method) == ("zero_one", "clopper_pearson")
    assert "independent" in certificate.assumptions[0]
    assert certificate.model_digest != eout.certify([0, 1] * 25, [1, 1] * 25).model_digest


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        np.array,
        pl.Series,
        lambda values: np.array(values, dtype=np.float32)[:, None],
        lambda values: np.array(values, dtype=bool),
        lambda values: [f" {value}.0" for value in values],
        lambda values: pd.Series(values, index=[9, 8, 7, 6]),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.Series(values, dtype="Int8"),
        lambda values: pd.DataFrame({"y": values}),
        pd.Categorical,
    ],
)
def test_any_form_of_either_side_gives_the_same_limit(form):
    truth, predicted = [0, 1, 1, 0], [0, 1, 0, 0]
    for pair in ((form(truth), predicted), (truth, form(predicted))):
        certificate = eout.certify(*pair, 0.9, cost={1: 3})
        assert (certificate.observed, certificate.costs) == (0.75, {"1": 3})
        assert eout.certify(*pair, 0.9).upper == pytest.approx(stats.beta.ppf(0.9, 2, 3))


def test_spellings_of_a_label_match():
    assert eout.certify(["Yes", "no", "YES ", "No"], ["yes", "NO", "Y", "yes"]).errors == 1
    assert eout.certify(["None", "some"], ["none", "None"]).errors == 1
    assert eout.certify([1] * 9, [True] * 9).errors == 0


def test_missing_and_unknown_predictions_are_wrong_and_missing_truth_is_left_out():
    with pytest.warns(UserWarning) as notices:
        certificate = eout.certify(["a", "b", "a", None, "b"], ["a", None, "c", "a", NAN])
    assert (certificate.n, certificate.errors) == (4, 3)
    said = " ".join(str(notice.message) for notice in notices)
    assert "no prediction for 2 rows" in said and '("c")' in said and "Left out 1 row" in said


def test_a_missing_number_is_beyond_any_tolerance():
    with pytest.warns(UserWarning, match="no prediction for 1 row"):
        assert eout.certify([1.5, 2.5, 3.5], [1.5, None, 3.4], tolerance=1).errors == 1


def _tasks():
    labels, amounts = RNG.integers(1000, size=3000), RNG.normal(size=200)
    ages = RNG.integers(18, 90, size=500)
    grades = RNG.integers(5, size=200)
    yield "zero_one", labels, np.where(RNG.random(3000) < 0.7, labels, labels[::-1])
    yield "zero_one", grades / 2, grades[::-1] / 2
    yield "zero_one", [0, 1, 2], [0, 1, 1]
    yield "zero_one", [0, 1], [1, 0]
    yield "absolute_error_quantile", amounts, amounts
    yield "absolute_error_quantile", ages, ages + RNG.integers(-9, 9, size=500)
    yield "absolute_error_quantile", grades, grades + amounts
    yield "absolute_error_quantile", [100, 250, 300], [110, 240, 310]


@pytest.mark.parametrize(("loss", "truth", "predicted"), list(_tasks()))
def test_the_task_is_told_from_the_values(loss, truth, predicted):
    assert eout.certify(truth, predicted).loss == loss
    assert eout.certify(truth, predicted, task="regression").loss == "absolute_error_quantile"


def test_the_three_regression_limits():
    truth = np.linspace(0, 10, 100)
    predicted = truth + np.arange(1, 101) / 100
    assert eout.certify(truth, predicted).upper == pytest.approx(0.96)
    beyond = eout.certify(truth, predicted, tolerance=0.905)
    assert beyond.upper == pytest.approx(stats.beta.ppf(0.95, 11, 90))
    squared = eout.certify(truth, predicted, range=(0, 10))
    assert squared.observed == pytest.approx(np.mean((np.minimum(predicted, 10) - truth) ** 2))
    assert squared.observed < squared.upper < 5
    assert "[0, 10]" in squared.assumptions[-1]


def test_patients_are_counted_not_their_rows():
    patient = np.repeat(np.arange(60), 3)
    truth, predicted = np.random.default_rng(1).integers(2, size=(2, 60))[:, patient]
    certificate = eout.certify(truth, predicted, groups=[f"p{number}" for number in patient])
    assert (certificate.n, certificate.rows, certificate.unit) == (60, 180, "groups")
    assert eout.certify(truth, predicted).upper < certificate.upper < 0.75


@pytest.mark.parametrize("direction", [1, -1])
def test_groups_sorted_by_loss_get_no_lower_limit_than_the_exact_binomial(direction):
    for errors in range(1, 40):
        wrong = (np.arange(40) < errors)[::direction]
        upper = eout.certify([0] * 40, wrong * 1, groups=range(40), tolerance=0).upper
        assert upper >= stats.beta.ppf(0.95, errors + 1, 40 - errors)


def test_a_cost_may_name_a_label_that_only_the_model_uses():
    assert eout.certify(["a"] * 99 + ["b"], ["a"] * 99 + ["c"], cost={"c": 100}).upper > 100 * (
        1 - 0.05**0.01
    )


@pytest.mark.parametrize(
    ("truth", "predicted", "options", "cause"),
    [
        ([0, 1], [0], {}, "truth has 2, predicted has 1"),
        ([0, 1], [0, 1], {"groups": [1]}, "groups has 1"),
        ([], [], {}, "no truth"),
        ([None, None], [0, 1], {}, "no truth"),
        ([0, 1] * 2, [None] * 4, {}, "is empty"),
        ("ab", "ab", {}, "one value for every row"),
        ([0, 1], np.eye(2), {}, r"shape \(2, 2\)"),
        (["yes", "no"], [1, 0], {}, "shares no label"),
        (["cat", "dog"], ["a", "b"], {}, "shares no label"),
        ([0, 1] * 3, [2, 3] * 3, {}, "shares no label"),
        ([0, 1] * 3, [0.1, 0.8, 0, 0.9, 0.3, 1], {}, "probabilities"),
        ([0, 1], [0, 1], {"confidence": 95}, "between 0 and 1"),
        ([0, 1], [0, 1], {"cost": {2: 5}}, "no such label"),
        ([0, 1], [0, 1], {"cost": {1: -5}}, "0 or more"),
        ([0, 1], [0, 1], {"cost": 5}, "map labels"),
        ([0, 1], [0, 1], {"task": "ranking"}, "--task"),
        (["a", "b"], ["a", "b"], {"tolerance": 1}, "for regression"),
        ([0.5, 7], [0.5, 1], {"range": (0, 1)}, "outside --range"),
        ([0.5, 7], ["a", "b"], {"task": "regression"}, "no numbers"),
    ],
)
def test_bad_input_is_refused_in_one_line(truth, predicted, options, cause):
    with pytest.raises(eout.InputError, match=cause) as refusal:
        eout.certify(truth, predicted, **options)
    assert "\n" not in str(refusal.value)
