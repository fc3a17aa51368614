import numpy as np
import pytest

import eout
from eout.certifying.task import infer_from_numbers


def sources():
    rng, n = np.random.default_rng(0), 300
    digits, prices, noise = rng.integers(10, size=n), rng.integers(900, size=n), rng.normal(size=n)
    many, right = rng.integers(60, size=n), rng.random(n)
    return {
        "two labels": (digits % 2, prices % 2, "classification", False),
        "ten labels, guessed": (digits, prices % 10, "classification", False),
        "many labels": (many, np.where(right < 0.8, many, 0), "classification", False),
        "amounts": (noise, noise + right, "regression", False),
        "ratings, predicted as means": (digits, digits + noise, "regression", False),
        "whole amounts": (prices, prices + (30 * noise).round(), "regression", False),
        "right a quarter of the time": (prices, prices + (right > 0.27), "classification", True),
        "about twenty values": (np.r_[digits[:-10], 10:20], digits[::-1], "classification", True),
        "a few fractions": (prices, prices + 0.5 * (right < 0.01), "regression", True),
    }


@pytest.mark.parametrize("name", sources())
def test_only_a_choice_that_chance_could_have_turned_is_a_close_call(name):
    truth, predicted, task, close = sources()[name]
    found = infer_from_numbers(truth.astype(float), [predicted.astype(float)])
    assert (found.task, found.close_call) == (task, close)


def test_a_close_call_halves_delta_and_names_the_option_that_settles_it():
    truth, predicted, task, _ = sources()["right a quarter of the time"]
    with pytest.warns(UserWarning) as told:
        found = eout.certify(truth, predicted)
        named = eout.certify(truth, predicted, 0.975, task=task)
    assert "--task" in " ".join(str(one.message) for one in told)
    assert (found.confidence, found.upper) == (0.95, pytest.approx(named.upper))
