from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eout import InputError
from eout.theory import polynomial_risk, structural_risk, vc_penalty


def disc(n, seed, noise=0.1):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n, 2))
    return X, ((X**2).sum(axis=1) < 0.6) ^ (random.random(n) < noise)


def test_the_levels_share_delta():
    curve = structural_risk([0.3, 0.1], [2, 5], 1000, delta=0.1)
    assert curve.levels[1].bound == 0.1 + vc_penalty(1000, 5, 0.05)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=20))
def test_on_a_line_e_in_is_the_least_possible(rows):
    x, y = np.array(rows).T
    curve = polynomial_risk(x, y, 4, test=(x, y))
    labellings = np.array(list(product((0, 1), repeat=7)))
    changes, wrong = abs(np.diff(labellings)).sum(axis=1), (labellings[:, x] != y).mean(axis=1)
    for degree, level in enumerate(curve.levels):
        assert level.e_in == level.e_out == wrong[changes <= degree].min()


def test_a_noisy_disc_gets_degree_two_and_true_bounds():
    X, y = disc(3000, 0)
    curve = polynomial_risk(
        X * [1e-3, 50] + 7, y, 4, test=(disc(9000, 1)[0] * [1e-3, 50] + 7, disc(9000, 1)[1])
    )
    assert curve.best == 2
    assert [level.d_vc for level in curve.levels] == [1, 3, 6, 10, 15]
    assert (np.diff([level.e_in for level in curve.levels]) <= 0).all()
    assert curve.levels[2].e_out < 0.13
    assert all(level.e_out < level.bound for level in curve.levels)


def test_rows_that_a_degree_separates_get_no_error():
    assert polynomial_risk(*disc(300, 0, noise=0), 3).levels[2].e_in == 0


def test_bad_settings_get_one_clear_line():
    with pytest.raises(InputError, match="highest degree of 2 or less"):
        polynomial_risk(np.eye(20), np.arange(20) % 2, 6)
    with pytest.raises(InputError, match="two lists of one length"):
        structural_risk([0.1], [1, 2], 100)
