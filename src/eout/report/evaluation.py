"""One model on the rows that test it, as the pages of `fit` and `certify` both show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eout.holdout.wording import draws_counted
from eout.measures.calibration import FIXED_EDGES
from eout.measures.curves import Curve
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.model.decisions import Decision
from eout.results import Certificate, Details, Gap, Guarantee, Measured, Requirement
from eout.text import exact_percent, quoted


@dataclass(frozen=True)
class Evaluation:
    """`where` says in a sentence which rows these are. Rows that were not `held_out` get no
    limits, and the limits from rows that are not `certified` are only estimates.

    `edges` are the inner edges of the calibration bins. `models` is the number of models whose
    limits hold together. `decision` is the rule that eout stored for the guarantee, if it did.
    """

    outcomes: Outcomes
    loss: Loss
    claims: ClaimOptions
    target: str
    where: str
    held_out: bool = True
    certified: bool = True
    edges: tuple[float, ...] = FIXED_EDGES
    models: int = 1
    certificate: Certificate | None = None
    details: Details | None = None
    measures: Sequence[Measured] = ()
    gaps: Sequence[Gap] = ()
    requirements: Sequence[Requirement] = ()
    guarantee: Guarantee | None = None
    decision: Decision | None = None

    @property
    def sure(self) -> str:
        """The confidence in words."""
        allowing = ", allowing for the number of models" if self.models > 1 else ""
        return f"{exact_percent(self.claims.confidence)} confidence{allowing}"

    @property
    def graded(self) -> bool:
        """Whether these are marks of answers, which have no target."""
        return self.loss.classifies and not self.outcomes.labels

    def label(self, code: int | None = None) -> str:
        """A class in quotes; by default the positive class."""
        outcomes = self.outcomes
        return quoted(outcomes.labels[(outcomes.positive or 0) if code is None else code], 30)

    @cached_property
    def curves(self) -> dict[int, Curve]:
        """The curve of the positive class, or else of each class against the rest, by its code.
        A class needs rows on both sides, and scores that vary."""
        outcomes, scores = self.outcomes, {}
        if outcomes.scores is not None and outcomes.positive is not None:
            scores = {outcomes.positive: outcomes.scores}
        elif outcomes.probabilities is not None:
            scores = dict(enumerate(outcomes.probabilities.T))
        return {
            code: Curve.of(own, outcomes.truth == code, outcomes.draws.weights)
            for code, own in scores.items()
            if 0 < np.sum(outcomes.truth == code) < len(own) and own.min() < own.max()
        }


def rows_text(outcomes: Outcomes, adjective: str) -> str:
    """The rows of some outcomes, such as "276 held-out rows"."""
    draws = outcomes.draws
    rows = draws_counted(draws.rows, "rows", adjective)
    if draws.unit == "rows":
        return rows
    return f"{rows} in {draws_counted(draws.n, 'groups')}, where each group counts once"
