import numpy as np
import pytest
from scipy import stats

from eout.bounds.independence import class_p_value, fisher_p_value, rank_p_value


def test_the_permutation_p_value_is_near_spearmans_with_ties():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=300).astype(float)
    y = np.round(0.05 * x + rng.normal(size=300))
    expected = stats.spearmanr(x, y, alternative="greater").pvalue
    assert rank_p_value(x, y, 0.002, rng) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("delta", [0.05, 1e-6])
def test_both_forms_hold_their_level_on_skewed_noise_and_find_a_signal(delta):
    rng = np.random.default_rng(0)
    noise = [rank_p_value(*rng.lognormal(size=(2, 20)), delta, rng) for _ in range(400)]
    assert np.mean(np.array(noise) <= 0.05) < 0.075
    x = rng.normal(size=500)
    assert rank_p_value(x, x + rng.normal(size=500), delta, rng) <= delta
    assert rank_p_value(x, -x, delta, rng) == 1
    assert rank_p_value(np.zeros(500), x, delta, rng) == 1


@pytest.mark.parametrize(
    "cells", [(69, 141, 60, 1538), (107, 23, 135, 135), (0, 5, 0, 9), (2, 9, 7, 1)]
)
def test_fishers_test_matches_scipy_far_into_the_tail(cells):
    expected = stats.fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    assert fisher_p_value(*cells) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("delta", [0.05, 1e-6])
def test_the_test_of_many_classes_holds_its_level_and_sees_a_model_that_never_varies_its_answer(
    delta,
):
    rng = np.random.default_rng(0)
    noise = [
        class_p_value(rng.dirichlet([9, 1, 1], 30), rng.choice(4, 30), delta, rng)
        for _ in range(200)
    ]
    assert np.mean(np.array(noise) <= 0.05) < 0.085
    truth = rng.choice(3, 600, p=[0.7, 0.2, 0.1])
    outputs = [0.8, 0.1, 0.1] + 0.01 * (np.eye(3)[truth] + 0.3 * rng.normal(size=(600, 3)))
    assert class_p_value(outputs, truth, delta, rng) <= delta
