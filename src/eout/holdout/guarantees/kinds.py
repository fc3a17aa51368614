"""Each kind of guarantee: which rate it bounds, and the rule that it gives."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Bools, Floats
from eout.errors import InputError
from eout.holdout.claims import delta_of, parts_beside_gate
from eout.holdout.guarantees.scale import error_scale
from eout.holdout.guarantees.search import Found, Grid, Shortfall, by_quantile, by_testing
from eout.measures.evidence import Quantile
from eout.measures.loss import absolute_errors
from eout.measures.measure import Measure
from eout.measures.options import THRESHOLD_GUARANTEES
from eout.measures.outcomes import Outcomes
from eout.model.decisions import TIE, Decision
from eout.model.rules import Rule

# Without development rows, this share of the draws is set aside to choose a grid for raw scores.
SET_ASIDE = 0.25


@dataclass(frozen=True)
class Request:
    """A guarantee that the user asked for.

    `base` is the rule by which the model decides now. `development` holds its outcomes out of fold
    where eout trained it. Thresholds then allow for the rounding of other programs that apply it.
    `gate` holds the measures of the run's gate, which any one of its `models` may meet.
    """

    name: str
    value: float
    confidence: float
    base: Rule
    development: Outcomes | None = None
    gate: tuple[Measure, ...] = ()
    models: int = 1

    @property
    def tie(self) -> float:
        """The relative tolerance within which a score ties with a threshold. Abstention always
        needs one, since 1 - 0.07 is just below 0.93 in floating point."""
        return 0.0 if self.development is None and self.name != "error" else TIE

    @property
    def alpha(self) -> float:
        """The highest rate of bad cases that the guarantee allows."""
        return self.value if self.name in ("flagged", "error") else 1 - self.value


@dataclass(frozen=True)
class Search:
    """The rule that was found, or else the `shortfall`. `outcomes` are those of the model as it
    now decides, and say how other limits must pay for the choice."""

    decision: Decision | None
    shortfall: Shortfall | None
    outcomes: Outcomes


def unfit(name: str, outcomes: Outcomes) -> str | None:
    """Why a model with such outcomes cannot be given this guarantee, if it cannot."""
    if not outcomes.labels:
        return None if name == "coverage" else "the target is a number, so only coverage applies"
    if name in THRESHOLD_GUARANTEES and len(outcomes.labels) != 2:
        return "a threshold takes a target of two classes; error and coverage work with more"
    if name in THRESHOLD_GUARANTEES:
        return None if outcomes.scores is not None else "the model gives no scores or probabilities"
    return None if outcomes.probabilities is not None else "the model gives no probabilities"


def find_rule(request: Request, outcomes: Outcomes) -> Search:
    """Find the rule that meets a guarantee and gives up least."""
    if reason := unfit(request.name, outcomes):
        raise InputError(f"--guarantee {request.name} does not apply: {reason}.")
    delta = delta_of(outcomes, request.confidence) / (request.models if request.gate else 1)
    if request.name in THRESHOLD_GUARANTEES:
        return _threshold(request, outcomes, delta)
    if request.name == "error":
        return _abstention(request, outcomes, delta)
    return (_label_sets if outcomes.labels else _intervals)(request, outcomes, delta)


def _threshold(request: Request, outcomes: Outcomes, delta: float) -> Search:
    assert outcomes.scores is not None
    scores, positive = outcomes.scores, outcomes.is_positive
    draws, name = outcomes.draws, request.name
    # Independent rows of the other class play no part in choosing the threshold.
    other = {"recall": "specificity", "specificity": "recall"}.get(name)
    spared = other if draws.group is None else None
    parts = parts_beside_gate(request.gate, spared)
    delta /= parts
    # The rows also choose between a threshold and none, so the limits in each case take half of
    # delta, or a quarter where a gate shares it with the guarantee.
    candidates = outcomes.candidates * (2 if parts == 1 else 4)
    if name == "precision":
        found = _precision(request, outcomes, delta)
    elif name == "recall":
        found = by_quantile(Quantile(-scores, request.value, draws, positive), delta)
    else:
        among = ~positive if name == "specificity" else None
        found = by_quantile(Quantile(scores, 1 - request.alpha, draws, among), delta)
    if isinstance(found, Shortfall):
        return Search(None, found, replace(outcomes, candidates=candidates))
    threshold = -found.threshold if name == "recall" else found.threshold
    if name in ("specificity", "flagged"):
        # Rows that tie with the limit must stay unflagged.
        threshold = threshold * (1 + 2 * request.tie) + max(math.ulp(threshold), 1e-300)
    chosen = replace(
        outcomes.flagging(threshold * (1 - request.tie)),
        candidates=candidates * found.candidates,
        pivot=found.pivot,
        spared=spared,
        chose_threshold=True,
    )
    return Search(Decision("threshold", threshold), None, chosen)


def _precision(request: Request, outcomes: Outcomes, delta: float) -> Found | Shortfall:
    known, draws, aside = request.development, outcomes.draws, None
    if known is None and outcomes.probabilities is None:
        # Raw scores have no natural grid, so some draws stand in for development rows.
        aside = np.random.default_rng(draws.seed).permutation(draws.n) < SET_ASIDE * draws.n
        aside = aside if draws.group is None else aside[draws.group]
        known, outcomes = outcomes.where(aside), outcomes.where(~aside)
    grid = Grid.fixed(request.alpha)
    if known is not None and known.scores is not None and np.isfinite(known.scores).any():
        grid = Grid.learned(known.scores, ~known.is_positive, request.alpha)
    assert outcomes.scores is not None
    found = _tested(request, outcomes.scores, ~outcomes.is_positive, outcomes, grid, delta)
    return found if isinstance(found, Shortfall) else replace(found, pivot=aside)


def _tested(
    request: Request, sureness: Floats, bad: Bools, outcomes: Outcomes, grid: Grid, delta: float
) -> Found | Shortfall:
    """Test the thresholds as the rule will apply them, so that tied rows reach a threshold."""
    cuts = replace(grid, thresholds=grid.thresholds * (1 - request.tie))
    found = by_testing(sureness, bad, outcomes.draws, cuts, request.alpha, delta)
    if isinstance(found, Shortfall):
        return found
    return replace(found, threshold=float(grid.thresholds[cuts.thresholds == found.threshold][0]))


def _abstention(request: Request, outcomes: Outcomes, delta: float) -> Search:
    known, grid = request.development, Grid.fixed(request.alpha, 1 / len(outcomes.labels))
    if known is not None:
        grid = Grid.learned(known.sureness, known.truth != known.predicted, request.alpha)
        # The last threshold answers every row.
        grid = Grid(np.append(grid.thresholds, 0.0), np.append(grid.weights, 0.0))
    wrong = outcomes.truth != outcomes.predicted
    found = _tested(request, outcomes.sureness, wrong, outcomes, grid, delta)
    if isinstance(found, Shortfall):
        return Search(None, found, outcomes)
    return Search(Decision("abstention", found.threshold), None, outcomes)


def _label_sets(request: Request, outcomes: Outcomes, delta: float) -> Search:
    # A set always holds the prediction, and never a label that the model has not seen.
    assert outcomes.probabilities is not None
    given = np.flatnonzero(outcomes.probabilities.any(axis=0))
    doubt = np.where(outcomes.truth == outcomes.predicted, -1.0, -outcomes.chance_of_truth)
    doubt[~np.isin(outcomes.truth, given) | (outcomes.predicted < 0)] = np.inf
    if outcomes.scores is not None:
        doubt[np.isinf(outcomes.scores)] = np.inf  # A row without a score has no set.
    found = by_quantile(Quantile(doubt, request.value, outcomes.draws), delta)
    if isinstance(found, Shortfall):
        return Search(None, found, outcomes)
    return Search(Decision("label_sets", 0.0 - found.threshold), None, outcomes)


def _intervals(request: Request, outcomes: Outcomes, delta: float) -> Search:
    known, truth, shape = request.development, outcomes.truth, Decision("intervals", 1.0)
    if known is not None:
        errors = absolute_errors(known.truth, known.predicted)
        shape = Decision("intervals", 1.0, *error_scale(known.predicted, errors))
    sizes = absolute_errors(truth, outcomes.predicted) / shape.scale(outcomes.predicted)
    # An interval is held within the model's range, so it never covers a truth outside it.
    sizes[np.isnan(sizes) | (request.base.decide(truth[:, None]) != truth)] = np.inf
    found = by_quantile(Quantile(sizes, request.value, outcomes.draws), delta)
    if isinstance(found, Shortfall):
        return Search(None, found, outcomes)
    # A truth that lies exactly on an end must stay inside after rounding.
    radius = found.threshold * (1 + 100 * request.tie)
    return Search(Decision("intervals", radius, shape.predictions, shape.scales), None, outcomes)
