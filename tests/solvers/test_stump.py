import itertools

import numpy as np
import pytest

from eout.solvers import stump
from eout.solvers.stump import fit_stump


def every_rule(X, codes, classes, weights):
    """In the order that breaks ties, starting with the constant rules."""
    yield from ((weights @ (codes != c), 0, 0.0, c, c) for c in range(classes))
    for column, x in enumerate(X.T):
        for low, high in itertools.pairwise(np.unique(x[weights > 0])):
            for below, above in itertools.product(range(classes), repeat=2):
                wrong = np.where(x <= low, below, above) != codes
                yield weights @ wrong, column, (low + high) / 2, below, above


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("block", [stump.BLOCK_CELLS, 30])
def test_the_stump_is_the_first_best_of_all_rules(classes, block, monkeypatch):
    monkeypatch.setattr(stump, "BLOCK_CELLS", block)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, codes = rng.integers(6, size=(15, 4)) / 2, rng.integers(classes, size=15)
        weights = rng.integers(4, size=15) if seed % 2 else np.ones(15, int)
        error, *rule = min(every_rule(X, codes, classes, weights), key=lambda rule: rule[0])
        # Tenths add up with rounding, which must not break the ties.
        found = fit_stump(X, codes, classes, weights / 10 if seed % 2 else None)
        assert [found.column, found.threshold, found.below, found.above] == rule
        assert found.error == pytest.approx(error / weights.sum())


@pytest.mark.parametrize(
    "values", [[1 + 2**-52, 1 + 2**-51], [1e308, 1.7e308], [-1.7e308, 1.7e308], [0, 5e-324]]
)
def test_the_threshold_parts_any_two_floats(values):
    found = fit_stump(np.array(values)[:, None], np.array([0, 1]), 2)
    assert values[0] <= found.threshold < values[1]


def test_constant_columns_give_the_commonest_class():
    found = fit_stump(np.ones((4, 2)), np.array([0, 1, 1, 1]), 2)
    assert (found.below, found.above, found.error) == (1, 1, 0.25)
