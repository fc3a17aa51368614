import math
from dataclasses import astuple

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from eout import theory

PRIORS = ["gaussian", "laplace"]


def loss(done, heads, n):
    """The summed log loss plus the penalty, as the result names it."""
    power = {"L1": 1, "L2": 2}[done.penalty]
    return lambda w: n * np.logaddexp(0, w) - heads * w + done.strength * abs(w) ** power


def integral(f, top=math.inf):
    cuts = [cut for cut in (-600, -40, -8, -2, -0.3, 0, 0.3, 2, 8, 40, 600) if cut < top]
    cuts += [top] if top < math.inf else []
    return sum(quad(f, cuts[i], cuts[i + 1], epsabs=1e-13)[0] for i in range(len(cuts) - 1))


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(("scale", "mu"), [(0.05, 0.9), (1.5, 0.3), (10, 1), (10, 0.5)])
def test_the_three_predictions_are_those_of_a_plain_search_and_integral(prior, scale, mu):
    done = theory.simulate_posterior(1000, prior=prior, scale=scale, mu=mu, runs=2)
    for size in done.sizes[::3]:
        f = loss(done, size.heads, size.n)
        best = minimize_scalar(f, bounds=(-30, 30), options={"xatol": 1e-9})

        def density(w, f=f, best=best):
            return math.exp(best.fun - f(w))

        total = integral(density)
        full = integral(lambda w: expit(w) * density(w)) / total
        plain = size.heads / size.n, expit(best.x), full
        assert astuple(size.predicted) == pytest.approx(plain, abs=1e-6)
        assert done.predictions[:, size.n - 1] == pytest.approx(plain, abs=1e-6)
        low = logit(done.band[0, size.n - 1])
        assert integral(density, low) / total == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("prior", PRIORS)
def test_coins_from_the_prior_give_the_exact_errors_and_the_full_posterior_has_the_least(prior):
    for size in theory.simulate_posterior(60, prior=prior, runs=40_000).sizes:
        found, exact, spread = map(astuple, (size.simulated, size.exact, size.standard_error))
        assert (abs(np.subtract(found, exact)) < 4 * np.array(spread)).all()
        assert exact[2] < min(exact[:2])


def test_the_exact_error_of_maximum_likelihood_is_the_binomial_variance():
    done = theory.simulate_posterior(7, scale=2, runs=2)
    spread = integral(lambda w: expit(w) * expit(-w) * math.exp(-w * w / 8)) / (8 * math.pi) ** 0.5
    assert done.sizes[-1].exact.maximum_likelihood == pytest.approx(spread / 7)


def test_the_seed_fixes_the_flips_whatever_the_runs():
    a, b, c = (theory.simulate_posterior(runs=r, seed=s).heads for r, s in ((2, 1), (9, 1), (2, 2)))
    assert a.tolist() == b.tolist() != c.tolist()
