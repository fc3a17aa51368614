"""Paired comparisons of several models on the same test rows."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from eout.arrays import Floats
from eout.bounds.gaffke import negative_mean_p_value
from eout.bounds.paired import holm
from eout.holdout.claims import delta_of, paid_p_value
from eout.holdout.wording import p_text
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Certificate, Comparison
from eout.text import quoted


def compare(
    models: Mapping[str, Outcomes], loss: Loss, confidence: float
) -> tuple[Comparison, ...]:
    """Test every pair. At this confidence, no two equally good models are told apart."""
    for pivot in [one.pivot for one in models.values() if one.pivot is not None]:
        # One model at most has a threshold that was read from these rows.
        models = {name: one.where(~pivot) for name, one in models.items()}
    chosen = max(models.values(), key=lambda one: one.candidates)
    delta, draws = delta_of(chosen, confidence, decisions=False), chosen.draws
    by_size = loss.compared_by == "size"
    losses = {name: loss.per_row(one.truth, one.predicted) for name, one in models.items()}

    def p_value_for(ours: Floats, theirs: Floats) -> float:
        if by_size:
            return negative_mean_p_value(draws.means(ours - theirs), loss.ceiling)
        return negative_mean_p_value(draws.means(1.0 * (ours > theirs) - (ours < theirs)), 1)

    pairs = list(combinations(losses, 2))
    # For each pair, the one-sided p-values for "a is better" and for "b is better".
    sides = [
        (p_value_for(losses[a], losses[b]), p_value_for(losses[b], losses[a])) for a, b in pairs
    ]
    adjusted = holm([paid_p_value(2 * min(both), chosen) for both in sides])
    comparisons = []
    for (a, b), (for_a, for_b), p_value in zip(pairs, sides, adjusted, strict=True):
        winner, loser = (a, b) if for_a <= for_b else (b, a)
        better = winner if p_value <= delta else None
        statement = f"{quoted(winner)} {loss.edge} than {quoted(loser)}"
        if better is None:
            statement = f"{quoted(a)} and {quoted(b)} cannot be told apart on these {draws.unit}"
        method = "gaffke" if by_size or draws.unit == "groups" else "sign_test"
        comparisons.append(
            Comparison(a, b, p_value, better, method, f"{statement} ({p_text(p_value)}).")
        )
    return tuple(comparisons)


def ranked(certificates: Mapping[str, Certificate]) -> list[str]:
    """The models by their observed loss, then by their limit, then as they were given."""

    def standing(name: str) -> list[float]:
        figures = certificates[name].observed, certificates[name].upper
        return [np.inf if figure is None else figure for figure in figures]

    return sorted(certificates, key=standing)
