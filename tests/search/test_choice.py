"""The choice of the model, on sources built to mislead it."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import eout
from eout.search.averaging import checked_losses, greedy_weights
from eout.solvers.logistic import logistic_path


def line(n=400, seed=0):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, n))
    return pl.DataFrame({"x": 50 + 10 * x, "z": z, "y": 50 + 10 * x + 3 * noise})


def rmse(model, new):
    return float(np.sqrt(np.mean((model.predict(new) - new["y"].to_numpy()) ** 2)))


@pytest.mark.parametrize(("column", "value"), [("x", 5012), ("y", 5012), ("y", -1e9)])
def test_one_wild_cell_does_not_decide_the_model(column, value):
    table = line()
    table[7, column] = value
    result = eout.fit(table, "y", holdout=0, cv=5)
    assert rmse(result.model, line(seed=1)) < 3.6
    assert ("target_held" in [one.code for one in result.findings]) == (column == "y")


def test_a_readable_model_wins_when_it_gives_up_little():
    model = eout.fit(line(), "y", holdout=0, cv=5).model
    assert (model.learner, model.features) == ("ridge", ["x"])


def prices(seed):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, 600))
    return pl.DataFrame({"a": a, "b": b, "y": np.exp(6 + 0.7 * a + 0.5 * b + 0.3 * noise)})


def test_causes_that_multiply_get_a_log_target_whose_predictions_add_up():
    table = prices(0)
    model = eout.fit(table, "y", models="readable", holdout=0, cv=5).model
    assert model.learner.startswith("log_")
    assert model.predict(table).mean() == pytest.approx(table["y"].mean())


def test_a_log_target_must_be_positive():
    with pytest.raises(eout.InputError, match=r"needs a positive target.*Use boosted"):
        eout.fit(line().with_columns(y="z"), "y", models="log_boosted", drop="z")


def test_only_amounts_that_were_never_negative_are_held_at_zero():
    for shift, held in ((0, True), (-100, False)):
        table = prices(0).with_columns(pl.col("y") + shift)
        least = eout.fit(table, "y", models="ridge", holdout=0).model.predict(table).min()
        assert least == 0 if held else least < -100


def test_an_average_does_not_depend_on_the_number_of_cores():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 400))
    table = pl.DataFrame({"a": a, "b": b, "c": c, "y": np.sin(2 * (a + b)) + (c > 0) + 0.2 * noise})
    one, three = (eout.fit(table, "y", holdout=0, cv=3, jobs=jobs).model for jobs in (1, 3))
    assert len(one.parts) > 1
    assert one.digest == three.digest


def squared(rows, values):
    return np.square(values[..., 0])


def test_greedy_weights_approach_the_inverse_variances():
    errors = (
        np.random.default_rng(0).normal(size=(3, 4000, 1)) * np.array([1, 2, 30])[:, None, None]
    )
    weights = greedy_weights(errors, squared, np.arange(4000), lambda members: True)
    np.testing.assert_allclose(weights, [0.8, 0.2, 0], atol=0.051)
    assert greedy_weights(errors, squared, np.arange(4000), lambda members: False)[0] == 1


def test_checked_losses_do_not_flatter_the_weights():
    rows, seen, checked = np.arange(20), [], []
    for errors in np.random.default_rng(0).normal(size=(40, 8, 20, 1)):
        weights = greedy_weights(errors, squared, rows, lambda members: True)
        seen.append(np.mean(np.square(weights @ errors[..., 0])) / (weights @ weights))
        checked.append(checked_losses(errors, squared, rows, lambda members: True).mean())
    # No weights can have a mean loss below 1/8 on new rows.
    assert np.mean(seen) < 0.8
    assert np.mean(checked) > 1 / 8


def patients(rng, n):
    X = rng.normal(size=(n, 8))
    sick = rng.random(n) < expit(X @ [0.8, 0.6, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2] - 1)
    return pl.DataFrame(X).with_columns(sick=sick)


def test_probabilities_are_calibrated_on_small_clinical_tables():
    new, slopes = patients(np.random.default_rng(99), 4000), []
    for seed in range(12):
        table = patients(np.random.default_rng(seed), 150)
        model = eout.fit(table, "sick", models="logistic,additive", holdout=0, cv=5).model
        scores = logit(model.predict_proba(new)[:, 1:])
        slopes.append(logistic_path(scores, new["sick"].to_numpy() * 1, 2, [1e-6])[0].item())
    assert 0.85 < np.median(slopes) < 1.15
    assert 0.55 < min(slopes) < max(slopes) < 1.45
