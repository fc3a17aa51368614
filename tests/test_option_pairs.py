"""Options in pairs: each pair works, with claims that are true, or is refused in one line.

The suite tries each option with a few others. EOUT_ALL_PAIRS=1 tries every pair, with reports.
"""

import os
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import eout

EVERY_PAIR = os.environ.get("EOUT_ALL_PAIRS") == "1"
# At this confidence a limit that fails is a fault, and not bad luck.
SURE = 0.9995


@cache
def table(seed, n=700):
    rng = np.random.default_rng(seed)
    x, z, luck = rng.normal(size=(3, n))
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "site": rng.choice(["north", "south"], n),
            "unit": [f"{seed}-{i // 2}" for i in range(n)],
            "day": np.arange(n) + 10**6 * seed,
            "late": np.where(3 * x + z + luck > 1, "yes", "no"),
            "amount": (10 + 3 * x + z + luck).clip(0, 20),
        }
    ).with_columns(risk=1 / (1 + np.exp(1 - 3 * pl.col("x"))), guess=10 + 3 * pl.col("x"))


SHARED = {"by level": {"by": "site"}, "by band": {"by": "z"}, "groups": {"groups": "unit"}}
SHARED |= {"streamed": {"memory": "100KB"}, "coverage": {"guarantee": {"coverage": 0.8}}}
CLAIMS = {
    "late": SHARED
    | {
        "measures": {"measure": ["f1", "balanced_accuracy", "brier", "npv"]},
        "gate": {"require": {"auc": 0.7, "specificity": 0.3}},
        "max error": {"max_error": 0.6},
        "recall": {"guarantee": {"recall": 0.7}},
        "precision": {"guarantee": {"precision": 0.6}},
        "abstention": {"guarantee": {"error": 0.2}},
        "threshold": {"threshold": 0.3},
        "costs": {"cost": {"yes": 3}},
    },
    "amount": SHARED
    | {
        "mae": {"measure": "mae"},
        "gate": {"require": {"mae": 5}},
        "range": {"range": (0, 20)},
        "tolerance": {"tolerance": 2},
    },
}
FITTING = {
    "scorecard": {"models": "scorecard"},
    "monotone": {"monotone": {"x": "up"}},
    "test": {"test": table(1, 400)},
    "time": {"time": "day"},
    "refit": {"unlabeled": table(4).drop("late", "amount")},
}
LABELLING = {
    "score": {"score": "risk"},
    "judge": {"judge": "late"},
    "rival": {"pred": "late"},
    "stop early": {"stop_early": True},
    "training": {"for_": "training"},
    "streamed": {"memory": "100KB"},
}


def pairs(options, *first):
    """Two values of one option make no pair."""
    found = [
        pytest.param(*first, options[a] | options[b], id="+".join([*first, a, b]))
        for a, b in combinations(options, 2)
        if options[a].keys().isdisjoint(options[b])
    ]
    return found if EVERY_PAIR else found[::11]


def attempt(command, *arguments, **options):
    """The result, or None after a refusal that names an option."""
    try:
        return command(*arguments, **options)
    except eout.InputError as refusal:
        message = str(refusal)
    assert "\n" not in message and "--" in message and len(message) < 250
    print("refused:", message)
    return None


def check_claims(certificate, measures, guarantee, target, rows):
    """`rows` are many new ones, with the model's answers."""
    truth, predicted = rows[target].to_numpy(), rows["prediction"].to_numpy()
    if target == "late":
        yes, flagged, wrong = truth == "yes", predicted == "yes", truth != predicted
        true = {
            "zero_one": wrong.mean(),
            "cost": np.mean(wrong * (1 + 2 * yes)),
            "recall": flagged[yes].mean(),
            "specificity": 1 - flagged[~yes].mean(),
            "precision": yes[flagged].mean(),
            "npv": 1 - yes[~flagged].mean(),
        }
    else:
        errors = np.abs(truth - predicted)
        true = {
            "absolute_error_quantile": np.quantile(errors, 0.9),
            "tolerance": np.mean(errors > 2),
            "squared_error": np.mean(errors**2),
            "mae": errors.mean(),
        }
    if "abstain" in rows:
        true["error"] = true["answered_error"] = wrong[~rows["abstain"].to_numpy()].mean()
    elif "labels" in rows:
        true["coverage"] = rows["labels"].str.contains(rows[target], literal=True).mean()
    elif "lower" in rows:
        true["coverage"] = rows[target].is_between(rows["lower"], rows["upper"]).mean()
    assert certificate is None or certificate.upper >= true[certificate.loss]
    limits = [(m.name, m.limit, m.side) for m in measures if m.by is None and m.limit is not None]
    if guarantee is not None and guarantee.certified:
        limits += [(guarantee.name, guarantee.value, "upper" if guarantee.name == "error" else "")]
    for name, limit, side in limits:
        assert name not in true or (limit >= true[name]) == (side == "upper"), name


@pytest.mark.parametrize(
    ("target", "options"), [one for y in CLAIMS for one in pairs(CLAIMS[y] | FITTING, y)]
)
def test_a_pair_in_fit_and_then_in_the_commands_that_take_its_model(target, options):
    named = [options[name] for name in ("groups", "time") if name in options]
    table(0).select("x", "z", "site", *named, target).write_csv("t.csv")
    plain = {"models": "logistic" if target == "late" else "ridge", "select": "none", "cv": 3}
    settings = plain | {"confidence": SURE, "out": "out" if EVERY_PAIR else None} | options
    if (result := attempt(eout.fit, "t.csv", target, **settings)) is None:
        return
    assert str(result) and (result.certificate is None) == ("time" in options)
    rows = table(2, 20_000).with_columns(result.model.predict_table(table(2, 20_000)))
    check_claims(result.certificate, result.measures, result.guarantee, target, rows)
    again = eout.certify_table(table(3), model=result, confidence=SURE)
    check_claims(again.certificates["model"], again.measures["model"], None, target, rows)
    assert eout.monitor(result, table(3), confidence=SURE).alarms == ()
    if attempt(eout.label, table(3), 100, "sheet", model=result):
        sheet = pl.read_csv("sheet/to_label.csv")
        sheet.with_columns(label="late").write_csv("sheet/to_label.csv")
        check_claims(
            eout.certify_table("sheet", confidence=SURE).certificates["model"],
            (),
            None,
            target,
            rows,
        )


@pytest.mark.parametrize(
    ("target", "options"), [one for y in CLAIMS for one in pairs(CLAIMS[y], y)]
)
def test_a_pair_in_certify(target, options):
    table(0).write_csv("t.csv")
    given = {"score": "risk"} if target == "late" else {"pred": "guess"}
    settings = given | {"confidence": SURE, "out": "out" if EVERY_PAIR else None} | options
    if (result := attempt(eout.certify_table, "t.csv", target, **settings)) is None:
        return
    name, answer = result.best, pl.col("guess")
    if target == "late":
        answer = pl.when(pl.col("risk") >= result.thresholds[name]).then(pl.lit("yes"))
        answer = answer.otherwise(pl.lit("no"))
    rows = table(2, 20_000).with_columns(prediction=answer)
    check_claims(result.certificates[name], result.measures[name], result.guarantee, target, rows)


@pytest.mark.parametrize("options", pairs(LABELLING))
def test_a_pair_in_label(options):
    answer = pl.when(pl.col("risk") >= 0.5).then(pl.lit("yes")).otherwise(pl.lit("no"))
    pool = table(5, 3000).with_columns(prediction=answer)
    pool.write_csv("pool.csv")
    settings = options | {"pred": ["prediction", *filter(None, [options.get("pred")])]}
    if attempt(eout.label, "pool.csv", 150, "sheet", **settings) is None:
        return
    sheet = pl.read_csv("sheet/to_label.csv")
    sheet.with_columns(label=pool["late"][sheet["row"]]).write_csv("sheet/to_label.csv")
    if (result := attempt(eout.certify_table, "sheet", confidence=SURE)) is None:
        assert "for_" in options
    elif "pred" in options:
        assert result.comparisons[0].better == "late"
    else:
        check_claims(result.certificates["prediction"], (), None, "late", pool)
