"""PLA and pocket as the textbook runs them: raw numbers, x0 = 1, weights from 0, steps of 1."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.errors import InputError
from eout.solvers.perceptron import ORDERS, Perceptron, fit_perceptron
from eout.solvers.pocket import Pocketed, fit_pocket
from eout.theory.checks import choice, whole
from eout.theory.copying import ClassCosts, class_costs, copied_rows
from eout.theory.points import as_points, as_signs, as_test_rows, check_scale, with_constant

PLA_UPDATES = 100_000
POCKET_UPDATES = 50
MOST_RUNS = 1_000_000
MOST_UPDATES = 10_000_000


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of PLA or pocket. Each array has one entry, or row, a run.

    Attributes:
        weights: (w0, w1, ...) as returned: the last for PLA, the pocketed for pocket.
        updates, converged: how many updates were made, and whether they left no mistake.
        e_in, e_out: the error of `weights` on the training rows, and on the test rows if given.
        last_e_in, last_e_out: the same for the last weights, whatever is in the pocket.
        points, signs: the training rows, and their labels as -1 and +1.
        corrected: the row of each update of the first run.
        costs: if given, the cost of a mistake on a row of class -1, and on one of class +1.
        cost_in, cost_out: then the mean cost of `weights` on a training row, and on a test row.
    """

    pocket: bool
    order: str
    weights: Floats
    updates: Ints
    converged: Bools
    e_in: Floats
    e_out: Floats | None
    last_e_in: Floats
    last_e_out: Floats | None
    points: Floats = field(repr=False)
    signs: Floats = field(repr=False)
    corrected: Ints = field(repr=False)
    costs: ClassCosts | None = None
    cost_in: Floats | None = None
    cost_out: Floats | None = None

    def path(self) -> Floats:
        """The first run's weights, at the start and after each update."""
        steps = self.signs[self.corrected, None] * with_constant(self.points[self.corrected])
        return np.cumsum(np.vstack([np.zeros(steps.shape[1]), steps]), axis=0)


def errors(
    weights: Floats, points: Floats, signs: Floats, costs: ClassCosts | None = None
) -> Floats:
    """The share of rows that each row of weights gets wrong or, with costs, their mean cost.

    A score of 0 predicts -1.
    """
    size = max(1, 2**20 // len(points))
    blocks = (weights[first : first + size] for first in range(0, len(weights), size))
    wrong = ((w[:, 1:] @ points.T > -w[:, :1]) != (signs > 0) for w in blocks)
    stakes = np.ones(len(signs)) if costs is None else np.where(signs > 0, costs[1], costs[0])
    return np.concatenate([block @ stakes / len(signs) for block in wrong])


def weights_of(run: Perceptron | Pocketed) -> Floats:
    """A solver's answer as (w0, w1, ...)."""
    return np.concatenate([run.intercept, run.coef[0]])


def run_pla(
    X: Any,
    y: Any,
    *,
    test: Any = None,
    pocket: bool = False,
    cost: Mapping[Any, float] | None = None,
    copy_rows: bool = False,
    order: str | None = None,
    max_updates: int | None = None,
    runs: int = 1,
    seed: int = 0,
) -> Runs:
    """Run PLA, or pocket, `runs` times. Of two labels, the one that sorts last is +1.

    `order` is "cyclic" (the rows as given), "shuffled" (one random cycle a run) or "random" (any
    current mistake). By default one run of PLA is cyclic, several are shuffled, and pocket is
    random. `max_updates` is 100,000 for PLA and 50 for pocket. `test` is a pair (X, y).

    `cost` maps a label to the cost of getting a row of that class wrong, and runs the weighted
    pocket: it picks mistakes in proportion to their cost, and keeps the weights of least cost.
    `copy_rows` instead runs the plain pocket on a table with that many copies of each row.

    >>> run = run_pla([(0, 0), (0, 1), (1, 0), (1, 1)], [-1, -1, -1, 1])
    >>> run.updates.tolist(), run.weights.tolist()
    ([18], [[-4.0, 3.0, 2.0]])
    """
    points = check_scale(as_points(X, name="X"))
    signs = as_signs(y, len(points))
    unseen = None if test is None else as_test_rows(test, points.shape[1], y)
    runs = whole("runs", runs, most=MOST_RUNS)
    costs = class_costs(cost, y) if cost else None
    pocket = pocket or costs is not None
    if costs is not None and order not in (None, "random"):
        raise InputError("the weighted pocket picks its mistakes at random. Leave out the order.")
    if order is None:
        order = "random" if pocket else "cyclic" if runs == 1 else "shuffled"
    if max_updates is None:
        max_updates = POCKET_UPDATES if pocket else PLA_UPDATES
    settings: dict[str, Any] = {
        "order": choice("the order", order, ORDERS),
        "max_updates": whole("the limit on updates", max_updates, most=MOST_UPDATES),
        "max_epochs": None,
    }
    codes = (signs > 0).astype(np.intp)
    rows: Ints = np.arange(len(points))
    if costs is not None and copy_rows:
        rows = copied_rows(codes, costs, points.shape[1])
    elif costs is not None:
        settings["weights"] = np.array(costs)[codes]
    table = points[rows], codes[rows], 2
    seeds = np.random.SeedSequence(whole("the seed", seed, 0)).spawn(runs)
    walks = [fit_perceptron(*table, seed=own, record=own is seeds[0], **settings) for own in seeds]
    weights = last = np.array([weights_of(walk) for walk in walks])
    if pocket:
        kept = (fit_pocket(*table, seed=own, **settings) for own in seeds)
        weights = np.array([weights_of(best) for best in kept])
    assert walks[0].corrections is not None
    return Runs(
        pocket=pocket,
        order=order,
        weights=weights,
        updates=np.array([walk.n_updates for walk in walks]),
        converged=np.array([walk.converged for walk in walks]),
        e_in=errors(weights, points, signs),
        e_out=None if unseen is None else errors(weights, *unseen),
        last_e_in=errors(last, points, signs),
        last_e_out=None if unseen is None else errors(last, *unseen),
        points=points,
        signs=signs,
        corrected=rows[walks[0].corrections.rows],
        costs=costs,
        cost_in=None if costs is None else errors(weights, points, signs, costs),
        cost_out=None if costs is None or unseen is None else errors(weights, *unseen, costs),
    )
