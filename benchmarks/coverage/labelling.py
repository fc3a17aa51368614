"""Limits from labels that were chosen by guesses, however bad, and by a user who stops at will."""

import math

import numpy as np
from scipy import stats

from benchmarks.coverage.study import DELTA, case
from eout.bounds.anytime import greatest_log_wealth
from eout.labelling.design import level_of, select, tally
from eout.labelling.pool import Pool
from eout.table.typed.codes import CodeStyle

TRUE_ERROR = 1 / 9


def labelled(rng, judge=None, bold=False, stop_early=False, rows=2000, budget=200):
    """The model's doubt is calibrated unless it is `bold`.

    With `stop_early` the limit is the best of all moments at which the user could have stopped.
    """
    doubt = rng.beta(0.5, 4, rows)
    wrong = rng.random(rows) < doubt
    answers = {
        None: None,
        "good": wrong ^ (rng.random(rows) < 0.1),
        "useless": rng.random(rows) < 0.5,
        "agreeing": wrong & (rng.random(rows) < 0.05),
    }
    judged = None if judge is None else answers[judge].astype(int)
    pool = Pool(
        ("a", "b"),
        CodeStyle(),
        {"m": np.zeros(rows, int)},
        {},
        doubt**3 if bold else doubt,
        judged,
        (),
    )
    levels = level_of(pool.guesses(0.1))
    found = select(levels, budget, DELTA, rng, stop_early=stop_early)
    seen = wrong[found.chosen]
    upto = len(found.chosen) if stop_early else None
    counts = tally(levels[found.chosen], seen, found.passed, found.surplus, upto=upto)
    return found.design.upper(counts, DELTA), TRUE_ERROR


def equal_rivals(rng, n=300):
    """Two equal models, compared after every label. Fails if either is ever called better."""
    wins = rng.random(n) < 0.5
    steps, values = np.column_stack([wins, ~wins]).astype(float), np.array([0.0, 1.0])
    most = max(greatest_log_wealth(0.5, values, side, 1.0) for side in (steps, steps[:, ::-1]))
    return -1 if 2 * math.exp(-most) <= DELTA else np.nan, 0


def peeking(rng, n=600):
    errors, seen = np.cumsum(rng.random(n) < TRUE_ERROR)[24::25], np.arange(25, n + 1, 25)
    return stats.beta.isf(DELTA, errors + 1, seen - errors).min(), TRUE_ERROR


CASES = [
    case("Labels: by the model's own doubt", labelled, quick=15),
    case("Labels: by an overconfident model", labelled, bold=True, quick=15),
    case("Labels: with a good judge", labelled, judge="good", quick=15),
    case("Labels: with a useless judge", labelled, judge="useless", quick=15),
    case(
        "Labels: with a judge that shares the model's mistakes",
        labelled,
        judge="agreeing",
        quick=15,
    ),
    case("Labels: stopping at the best moment", labelled, stop_early=True, quick=10),
    case(
        "Labels: stopping at the best moment, useless judge",
        labelled,
        judge="useless",
        stop_early=True,
        quick=10,
    ),
    case(
        "Labels: stopping at the best moment, judge shares mistakes",
        labelled,
        judge="agreeing",
        stop_early=True,
        quick=10,
    ),
    case("Labels: two equal models, compared after every label", equal_rivals),
    case("Invalid: an exact limit after every 25 labels", peeking, valid=False),
]
