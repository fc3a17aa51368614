"""Costs by label key, and the floors that keep a free class usable."""

import numpy as np

from eout.costs import Costs

COSTS = Costs({"free": 0.0, "dear": 4.0, "absent": 9.0}, ("free", "plain", "dear"))


def test_costs_follow_the_order_of_the_classes():
    assert COSTS.values == (0, 1, 4)
    assert COSTS.of(np.array([2, 0, 3, 7])).tolist() == [4, 0, 1, 1]
    assert COSTS.for_classes(["absent", "dear"]).values == (9, 4)


def test_a_free_class_keeps_a_certain_row_and_a_finite_weight():
    at_stake = np.array([[1, 0, 0], [0, 0.5, 0.5]]) * COSTS.stakes()
    assert at_stake[0, 0] > 0
    assert at_stake.argmax(axis=1).tolist() == [0, 2]
    assert np.isfinite(COSTS.log_shifts()).all()
    assert COSTS.training_weights(np.arange(3)).tolist() == [4e-9, 1, 4]
