"""All of `eout.fit`, on tables drawn from a fixed population."""

from functools import cache

import numpy as np
import polars as pl

import eout
from benchmarks.coverage.study import case


@cache
def population():
    """Tables are drawn from these rows, so a model's loss on them all is its true loss."""
    rng = np.random.default_rng(0)
    sizes = rng.choice([1, 2, 8], size=4000, p=[0.5, 0.35, 0.15])
    group = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=(len(sizes), 5))[group] + 0.3 * rng.normal(size=(len(group), 5))
    score = 1.5 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2] * x[:, 0]
    noise = rng.logistic(size=len(sizes))[group]
    return pl.DataFrame(x, schema=list("abcde")).with_columns(
        group=group,
        label=np.where(score + noise > 0.5, "yes", "no"),
        heavy=score + rng.standard_t(2, size=len(group)),
        bounded=10 / (1 + np.exp(-score - noise)),
    )


def true_loss(model, target, options):
    rows = population()
    truth, predicted = rows[target].to_numpy(), np.asarray(model.predict(rows.select(*"abcde")))
    if target == "label":
        losses = (truth != predicted) * np.where(truth == "yes", 5 if "cost" in options else 1, 1)
    elif "range" in options:
        losses = np.square(np.clip(predicted, *options["range"]) - truth)
    elif "tolerance" in options:
        losses = np.abs(predicted - truth) > options["tolerance"]
    else:
        return np.quantile(np.abs(predicted - truth), 0.9, method="inverted_cdf")
    if "groups" in options:
        return np.mean(np.bincount(rows["group"], losses) / np.bincount(rows["group"]))
    return np.mean(losses)


def whole_fit(rng, target, fresh=0, **options):
    rows = population()
    if "groups" in options:
        drawn = pl.DataFrame({"group": rng.integers(rows["group"].n_unique(), size=100)})
        table = drawn.with_row_index("drawn").join(rows, on="group", maintain_order="left_right")
        table = table.select(*"abcde", target, group=pl.format("g{}", "drawn"))
    else:
        table = rows[rng.integers(len(rows), size=200)].select(*"abcde", target)
    if fresh:
        options["unlabeled"] = rows[rng.integers(len(rows), size=fresh)].select(*"abcde")
    result = eout.fit(table, target=target, seed=int(rng.integers(1000)), jobs=1, **options)
    return result.certificate.upper, true_loss(result.model, target, options)


LOGISTIC = {"target": "label", "models": ["logistic"]}
CASES = [
    case("Fit: all defaults", whole_fit, fits=True, quick=1, target="label"),
    case("Fit: logistic", whole_fit, fits=True, quick=5, **LOGISTIC),
    case("Fit: costs 5 to 1", whole_fit, fits=True, quick=5, cost={"yes": 5}, **LOGISTIC),
    case("Fit: unequal groups", whole_fit, fits=True, quick=5, groups="group", **LOGISTIC),
    case("Fit: refit", whole_fit, fits=True, quick=5, fresh=1000, **LOGISTIC),
    case("Fit: quantile", whole_fit, fits=True, quick=5, target="heavy", models=["ridge"]),
    case(
        "Fit: tolerance",
        whole_fit,
        fits=True,
        quick=5,
        target="heavy",
        models=["ridge"],
        tolerance=2,
    ),
    case(
        "Fit: range",
        whole_fit,
        fits=True,
        quick=5,
        target="bounded",
        models=["ridge"],
        range=(0, 10),
    ),
]
