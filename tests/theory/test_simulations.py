from itertools import product

import numpy as np
import pytest

from eout import InputError, theory
from eout.theory import simulate_bias_variance, simulate_coins, simulate_gap
from eout.theory.trials import best_interval


def test_simulated_coins_match_their_exact_values():
    flipped = simulate_coins(runs=2000)
    assert flipped.first.exact_miss == pytest.approx(22 / 1024)
    assert flipped.best.exact_shares[0] == pytest.approx(1 - (1023 / 1024) ** 1000)
    for coin in (flipped.first, flipped.best):
        slack = 4 * np.sqrt(coin.exact_shares * (1 - coin.exact_shares) / 2000) + 1 / 2000
        assert (abs(coin.shares - coin.exact_shares) <= slack).all()
        assert coin.miss <= coin.bound
    assert flipped.best.miss > flipped.first.bound


def test_exact_coin_values_match_listing_every_outcome():
    outcomes = np.array(list(product((0, 1), repeat=12))).reshape(-1, 3, 4)
    chances = np.where(outcomes, 0.3, 0.7).prod(axis=(1, 2))
    fewest = outcomes.mean(axis=2).min(axis=1)
    best = simulate_coins(3, 4, mu=0.3, epsilon=0.25, runs=1).best
    assert best.exact_mean == pytest.approx(chances @ fewest)
    assert best.exact_miss == pytest.approx(chances @ (abs(fewest - 0.3) > 0.25))


def test_a_gap_of_exactly_epsilon_is_no_miss():
    assert simulate_coins(1, epsilon=0.3, runs=1).first.exact_miss == pytest.approx(22 / 1024)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize(
    "family",
    [
        theory.PositiveRays(),
        theory.PositiveIntervals(),
        theory.Stumps(3),
        theory.Rectangles(2),
        theory.Perceptrons(2),
    ],
    ids=str,
)
def test_the_gap_shrinks_under_the_penalty_and_e_out_nears_the_noise(family, noise):
    few, many = simulate_gap(family, [10, 1000], noise=noise, runs=40).sizes
    assert few.gap > 3 * abs(many.gap)
    assert many.quantile < many.penalty < 1
    assert many.broken == 0
    # Pocket, alone among these learners, stops well short of the least E_in.
    slack = 0.03 if family == theory.Perceptrons(2) else 0.02
    assert noise <= many.e_out < noise + slack
    assert abs(many.e_in - noise) < slack
    assert noise or few.e_in == many.e_in == 0


def test_rays_without_noise_have_their_exact_mean_error():
    # The target is uniform within a gap that it picks by length; the cut is that gap's middle,
    # or the edge for the two outer gaps.
    n = 5
    exact = ((n - 1) / 4 + 2 / 2) * 2 / ((n + 1) * (n + 2))
    (size,) = simulate_gap(theory.PositiveRays(), [n], noise=0, runs=4000).sizes
    assert abs(size.gap - exact) < 4 * size.standard_error


def test_convex_sets_memorise_and_never_generalise():
    (size,) = simulate_gap(theory.ConvexSets(), [1000], runs=10).sizes
    assert (size.e_in, size.penalty > 1) == (0, True)
    assert size.e_out == pytest.approx(0.5, abs=0.01)


def test_the_best_interval_has_the_fewest_errors():
    random = np.random.default_rng(0)
    for _ in range(30):
        x, y = random.uniform(-1, 1, 9), random.random(9) < 0.5
        low, high = best_interval(x, y)
        every = np.array(theory.PositiveIntervals().dichotomies(x)) > 0
        assert (((low < x) & (x < high)) != y).sum() == (every != y).sum(axis=1).min()


def test_pla_in_the_square_has_its_known_updates_and_error():
    ten, hundred = simulate_gap(theory.Perceptrons(2), [10, 100], noise=0, runs=1000).sizes
    assert abs(ten.e_out - 0.1096) < 4 * ten.standard_error
    assert abs(hundred.e_out - 0.01339) < 4 * hundred.standard_error
    assert abs(ten.median_updates - 5) <= 1
    assert abs(hundred.median_updates - 60) <= 8


@pytest.mark.parametrize(
    ("degree", "intercept", "bias", "variance"),
    [
        (0, True, 0.5, 0.25),
        (1, True, 0.20671684021765, 1.676282395045),
        (1, False, 0.27064353571327, 0.23657592591361),
    ],
)
def test_two_rows_of_a_sine_have_their_known_bias_and_variance(degree, intercept, bias, variance):
    found = simulate_bias_variance("sine", degree, 2, intercept=intercept, runs=20_000)
    assert (found.exact.bias, found.exact.variance) == pytest.approx((bias, variance), rel=1e-9)
    assert abs(found.simulated.bias - bias) < 4 * found.standard_error.bias + variance / 2000
    assert abs(found.simulated.variance - variance) < 4 * found.standard_error.variance


def test_the_parts_add_up_to_the_error_on_fresh_noisy_rows():
    random, losses = np.random.default_rng(1), []
    for _ in range(1500):
        x = random.uniform(-1, 1, 130)
        y = abs(x) + random.normal(0, 0.3, 130)
        losses.append(np.mean((np.polyval(np.polyfit(x[:30], y[:30], 2), x[30:]) - y[30:]) ** 2))
    found = simulate_bias_variance(abs, 2, 30, noise=0.3, runs=5000)
    assert found.exact is None
    assert abs(found.simulated.error - np.mean(losses)) < 5 * np.std(losses) / 1500**0.5
    assert np.trapezoid(found.spread**2, found.x) / 2 == pytest.approx(
        found.simulated.variance, 0.01
    )


def test_a_noisy_constant_fit_is_exact_and_a_noisy_line_on_two_rows_is_flagged():
    found = simulate_bias_variance("sine", 0, 5, noise=0.5)
    assert (found.exact.variance, found.heavy_tailed) == (pytest.approx(0.75 / 5), False)
    assert abs(found.simulated.error - found.exact.error) < 4 * found.standard_error.error
    assert simulate_bias_variance("sine", 1, 2, noise=0.5, runs=10).heavy_tailed


def test_a_seed_fixes_each_simulation():
    for run in (
        lambda seed: simulate_coins(5, runs=99, seed=seed).best.mean,
        lambda seed: simulate_gap(theory.Perceptrons(2), [20], runs=3, seed=seed),
        lambda seed: simulate_bias_variance(runs=9, seed=seed).simulated,
    ):
        assert run(1) == run(1) != run(2)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda: simulate_coins(10**9), "coins times runs"),
        (lambda: simulate_coins(seed=-1), "the seed"),
        (lambda: simulate_gap(theory.Stumps(), noise=0.7), "at most 0.5"),
        (lambda: simulate_gap(theory.Stumps(), []), "Change the sizes"),
        (lambda: simulate_gap(theory.FiniteSet([(1, -1)])), "built-in sets only"),
        (lambda: simulate_bias_variance(degree=3), "2 rows cannot determine 4 coefficients"),
        (lambda: simulate_bias_variance(lambda x: x * np.nan), "finite"),
        (lambda: simulate_bias_variance(float), "numpy.vectorize"),
    ],
)
def test_bad_settings_get_one_clear_line(run, words):
    with pytest.raises(InputError, match=words):
        run()


def test_weight_decay_gives_the_bias_and_variance_of_a_plain_integral():
    nodes, weights = np.polynomial.legendre.leggauss(40)
    fits, chances = [], np.outer(weights, weights).ravel() / 4
    for first in nodes:
        for second in nodes:
            Z = np.array([[1, first], [1, second]])
            w = np.linalg.solve(Z.T @ Z + 0.1 * np.eye(2), Z.T @ np.sin(np.pi * Z[:, 1]))
            fits.append(w[0] + w[1] * nodes)
    mean = chances @ fits
    bias = weights @ (mean - np.sin(np.pi * nodes)) ** 2 / 2
    variance = chances @ (fits - mean) ** 2 @ weights / 2
    done = theory.simulate_bias_variance("sine", 1, 2, penalty=0.1, runs=40_000)
    assert done.simulated.bias == pytest.approx(bias, abs=4 * done.standard_error.bias)
    assert done.simulated.variance == pytest.approx(variance, abs=4 * done.standard_error.variance)
