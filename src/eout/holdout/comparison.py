"""Paired comparisons of several models on the same test rows."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from eout.arrays import Floats
from eout.bounds.betting import gain_p_value
from eout.bounds.paired import holm, sign_p_value
from eout.holdout import wording
from eout.holdout.draws import Draws
from eout.losses import Loss
from eout.results import Comparison
from eout.text import quoted


def compare(
    per_row: Mapping[str, Floats], loss: Loss, draws: Draws, delta: float
) -> tuple[Comparison, ...]:
    """Test every pair. With probability 1 - delta, no two equal models are told apart."""
    betting = loss.kind in ("cost", "squared_error")
    test = _bet if betting else _count_wins
    losses = {
        name: draws.means(values) if betting else draws.one_each(values)
        for name, values in per_row.items()
    }
    pairs = list(combinations(losses, 2))
    # For each pair, the one-sided p-values for "a is better" and for "b is better".
    sides = [(test(losses[a], losses[b], loss), test(losses[b], losses[a], loss)) for a, b in pairs]
    adjusted = holm([min(1.0, 2 * min(both)) for both in sides])
    comparisons = []
    for (a, b), (for_a, for_b), p_value in zip(pairs, sides, adjusted, strict=True):
        winner, loser = (a, b) if for_a <= for_b else (b, a)
        evidence = wording.p_text(p_value)
        if p_value <= delta:
            edge = "is better" if loss.kind != "absolute_error_quantile" else "is more often closer"
            statement = f"{quoted(winner)} {edge} than {quoted(loser)} ({evidence})."
        else:
            statement = (
                f"{quoted(a)} and {quoted(b)} cannot be told apart on these {draws.unit} "
                f"({evidence})."
            )
        better = winner if p_value <= delta else None
        method = "betting" if betting else "sign_test"
        comparisons.append(Comparison(a, b, p_value, better, method, statement))
    return tuple(comparisons)


def _count_wins(ours: Floats, theirs: Floats, _: Loss) -> float:
    return sign_p_value(int(np.count_nonzero(ours < theirs)), int(np.count_nonzero(ours > theirs)))


def _bet(ours: Floats, theirs: Floats, loss: Loss) -> float:
    return gain_p_value(theirs - ours, loss.ceiling, loss.ceiling)
