import numpy as np
import pytest

from benchmarks.coverage.study import cost_loss
from eout import InputError
from eout.checks import check_confidence
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.options import ClaimOptions
from eout.measures.registry import loss_for
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance

NAN, INF = float("nan"), float("inf")


def make_loss(task, keys, key=str, **options):
    return loss_for(task, ClaimOptions(**options), keys, key)


def test_costs_follow_class_codes_through_the_key():
    loss = make_loss("classification", ["no", "yes", "late"], cost={"YES": 5}, key=str.lower)
    assert (loss.name, loss.costs.values, loss.named) == ("cost", (1, 5, 1), {"YES": 5})


def test_the_largest_cost_does_not_depend_on_which_classes_were_seen():
    cost = {"a": 5, "b": 2}
    few, many = (make_loss("classification", list(seen), cost=cost) for seen in ("ab", "abc"))
    assert few.ceiling == many.ceiling == 5
    assert cost_loss(0.0, 0.1).ceiling == 1


def test_missing_predictions_are_as_wrong_as_can_be():
    truth, predicted = np.array([2.0, 2, 2, 2]), np.array([3, NAN, INF, -50])
    assert ErrorQuantile().per_row(truth, predicted).tolist() == [1, INF, INF, 52]
    assert BeyondTolerance(1.0).per_row(truth, predicted).tolist() == [0, 1, 1, 1]
    assert SquaredError(0, 10).per_row(truth, predicted).tolist() == [1, 64, 64, 4]


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("classification", {"cost": {"yes": -1}}, "0 or more"),
        ("classification", {"cost": {"yes": NAN}}, "0 or more"),
        ("classification", {"cost": {"yes": INF}}, "finite"),
        ("classification", {"cost": {"yes": "5"}}, "number"),
        ("classification", {"cost": {"yess": 2}}, 'Did you mean "yes"'),
        ("classification", {"cost": {"yes": 0, "no": 0}}, "free"),
        ("classification", {"cost": {"yes": 2, "YES": 3}}, "two different costs"),
        ("classification", {"cost": [1, 5]}, "map labels"),
        ("classification", {"tolerance": 0}, "--tolerance is for regression"),
        ("classification", {"range": (0, 1)}, "--range is for regression"),
        ("regression", {"cost": {"1": 2}}, "--cost is for classification"),
        ("regression", {"tolerance": -1}, "0 or more"),
        ("regression", {"tolerance": 1, "range": (0, 1)}, "only one"),
        ("regression", {"range": (1, 1)}, "lower first"),
        ("regression", {"range": (0, INF)}, "finite"),
        ("regression", {"range": (0, 1, 2)}, "two"),
        ("regression", {"range": 5}, "two"),
    ],
)
def test_bad_options_are_refused(task, options, cause):
    with pytest.raises(InputError, match=cause):
        make_loss(task, ["no", "yes"], key=str.lower, **options)


@pytest.mark.parametrize("confidence", [0, 1, 95, -0.5, NAN, None, "0.95", 1e-300])
def test_a_confidence_outside_zero_to_one_is_refused(confidence):
    with pytest.raises(InputError, match="between 0 and 1"):
        check_confidence(confidence)


def test_a_target_outside_the_range_is_refused():
    loss = SquaredError(0.0, 10.0)
    loss.check_targets(np.array([0, 10, NAN]))
    with pytest.raises(InputError, match="2 rows, reaching -7"):
        loss.check_targets(np.array([11, 5, -7]))
