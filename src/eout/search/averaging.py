"""The weighted average of several runs' outputs, by greedy selection (Caruana et al., 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

from eout.arrays import Floats, Ints

STEPS = 20
# A later step, with more members or finer weights, must cut the loss by this share.
WORTHWHILE = 0.001
CHECKS = 5

# Each row's loss, from some rows' numbers and the averages for them: (..., rows).
Losses = Callable[[Ints, Floats], Floats]


def greedy_weights(
    values: Floats, losses: Losses, rows: Ints, allowed: Callable[[Sequence[int]], bool]
) -> Floats:
    """Weights for the runs whose `values` are (runs, rows, ...), judged on these `rows`.

    Each step adds the run, perhaps one already there, that makes the mean best. The best step is
    kept. `allowed` says which runs may go together.
    """
    values, picks = values[:, rows], np.zeros(len(values))
    total, best, least = np.zeros_like(values[0]), picks, np.inf
    for step in range(1, STEPS + 1):
        tried = np.nan_to_num(losses(rows, (total + values) / step).mean(axis=1), nan=np.inf)
        members = np.flatnonzero(picks).tolist()
        order = np.argsort(tried, kind="stable").tolist()
        pick = next(i for i in order if not members or i in members or allowed([*members, i]))
        picks[pick] += 1
        total += values[pick]
        if step == 1 or tried[pick] < least * (1 - WORTHWHILE):
            best, least = picks / step, tried[pick]
    return best


def checked_losses(
    values: Floats, losses: Losses, units: Ints, allowed: Callable[[Sequence[int]], bool]
) -> Floats:
    """Each row's loss under weights that were chosen on the rows of other `units`. The loss under
    weights chosen on all rows would flatter the average, most of all on a small table."""
    checked = np.empty(len(units))
    part = np.unique(units, return_inverse=True)[1] % CHECKS
    for own in np.unique(part):
        rows, others = np.flatnonzero(part == own), np.flatnonzero(part != own)
        weights = greedy_weights(values, losses, others if len(others) else rows, allowed)
        used = weights > 0
        checked[rows] = losses(rows, np.tensordot(weights[used], values[used][:, rows], 1))
    return checked
