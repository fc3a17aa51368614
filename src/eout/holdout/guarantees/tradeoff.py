"""What every rule of a guarantee's kind would have achieved on the test rows, and at what price.

These are observed values, with each draw counting once. Only the chosen rule is certified.
"""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats
from eout.measures.curves import Curve
from eout.measures.loss import absolute_errors
from eout.measures.options import THRESHOLD_GUARANTEES
from eout.measures.outcomes import Outcomes
from eout.model.decisions import TIE, Decision
from eout.model.rules import Rule
from eout.results import Guarantee

RADII = 80


@dataclass(frozen=True)
class Tradeoff:
    """At each threshold, the value of the `aim` that the guarantee is on, and the `price` beside
    it. `chosen` is the place of the rule that was kept, if one was."""

    aim: str
    price: str
    thresholds: Floats
    aims: Floats
    prices: Floats
    chosen: int | None
    price_is_share: bool = True


def tradeoff(
    guarantee: Guarantee, outcomes: Outcomes, base: Rule, shape: Decision | None = None
) -> Tradeoff:
    """`base` holds intervals within the model's range, and `shape` gives their scale, which is
    otherwise constant."""
    if guarantee.name in THRESHOLD_GUARANTEES:
        return _thresholds(guarantee, outcomes)
    if guarantee.name == "error":
        return _abstention(guarantee, outcomes)
    if outcomes.labels:
        return _label_sets(guarantee, outcomes)
    return _intervals(guarantee, outcomes, base, shape or Decision("intervals", 1.0))


def _place(curve: Curve, guarantee: Guarantee) -> int | None:
    cut = guarantee.threshold
    return None if cut is None else int(curve.places(np.array([cut - abs(cut) * TIE]))[0])


def _thresholds(guarantee: Guarantee, outcomes: Outcomes) -> Tradeoff:
    assert outcomes.scores is not None
    curve = Curve.of(outcomes.scores, outcomes.is_positive, outcomes.draws.weights)
    values = {
        "recall": curve.recall,
        "specificity": 1 - curve.false_positive_rate,
        "precision": curve.precision,
        "share flagged": curve.flagged,
    }
    aim = "share flagged" if guarantee.name == "flagged" else guarantee.name
    price = "share flagged" if aim == "recall" else "recall"
    chosen = None
    if guarantee.met:
        # The rule's own decisions settle any tie at its threshold.
        lowest = outcomes.scores[outcomes.predicted == outcomes.positive].min(initial=np.inf)
        chosen = int(curve.places(np.array([lowest]))[0])
    return Tradeoff(aim, price, curve.thresholds, values[aim], values[price], chosen)


def _abstention(guarantee: Guarantee, outcomes: Outcomes) -> Tradeoff:
    wrong = outcomes.truth != outcomes.predicted
    curve = Curve.of(outcomes.sureness, wrong, outcomes.draws.weights)
    names = "error among answers", "share left to a person"
    left = 1 - curve.flagged
    return Tradeoff(*names, curve.thresholds, curve.precision, left, _place(curve, guarantee))


def _label_sets(guarantee: Guarantee, outcomes: Outcomes) -> Tradeoff:
    """Every pair of a row and a label is a case, which is flagged if the label is in the set."""
    assert outcomes.probabilities is not None
    codes, draws = np.arange(outcomes.probabilities.shape[1]), outcomes.draws
    scores = np.where(outcomes.predicted[:, None] == codes, 2.0, outcomes.probabilities)
    true = outcomes.truth[:, None] == codes
    curve = Curve.of(scores.ravel(), true.ravel(), np.repeat(draws.weights, len(codes)))
    # The curve's first point would be the empty set, but a set always holds the prediction.
    covered, sizes = curve.hits[1:] / draws.n, (curve.hits + curve.alarms)[1:] / draws.n
    place, cuts = _place(curve, guarantee), np.minimum(curve.thresholds[1:], 1)
    chosen = None if place is None else max(place - 1, 0)
    return Tradeoff("coverage", "mean labels in a set", cuts, covered, sizes, chosen, False)


def _intervals(guarantee: Guarantee, outcomes: Outcomes, base: Rule, shape: Decision) -> Tradeoff:
    truth, weights = outcomes.truth, outcomes.draws.weights
    centre = base.decide(outcomes.predicted[:, None])
    known, scale = np.isfinite(centre), shape.scale(centre)
    sizes = absolute_errors(truth, centre) / scale
    sizes[np.isnan(sizes) | (base.decide(truth[:, None]) != truth)] = np.inf
    # The largest errors are left out, since one wild row would flatten the picture.
    shares = np.linspace(0, max(0.99, (1 + guarantee.value) / 2), RADII)
    radii = np.quantile(np.append(sizes[np.isfinite(sizes)], 0), shares, method="inverted_cdf")
    radius = guarantee.threshold
    radii = np.unique(radii if radius is None else np.append(radii, radius))

    def width(radius: float) -> float:
        low, high = (base.decide((centre + sign * radius * scale)[:, None]) for sign in (-1, 1))
        return float(np.average((high - low)[known], weights=weights[known]))

    covered = np.array([np.average(sizes <= one, weights=weights) for one in radii])
    chosen = None if radius is None else int(np.searchsorted(radii, radius))
    widths = np.array([width(one) for one in radii])
    return Tradeoff("coverage", "mean width of an interval", radii, covered, widths, chosen, False)
