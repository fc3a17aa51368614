"""The mean absolute error. It has no bound, so its limit is on errors capped at a fixed size."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from eout.arrays import Floats
from eout.measures.evidence import BoundedMean, Evidence, Side, finite, rate
from eout.measures.loss import absolute_errors
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes
from eout.text import figure


class AboveCap(Measure):
    """The share of errors above the cap. The limit on the MAE does not cover their excess."""

    name = "above_cap"
    title = "share of errors above that cap"
    needs = "numbers"
    is_share = True

    def evidence(self, outcomes: Outcomes) -> Evidence:
        errors = absolute_errors(outcomes.truth, outcomes.predicted)
        return rate(errors > (outcomes.error_cap or math.inf), outcomes.draws)


class MeanAbsoluteError(Measure):
    name = "mae"
    title = "MAE"
    needs = "numbers"
    undefined = "some predictions are missing or infinite"
    qualifier = " with errors capped"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        errors, draws = absolute_errors(outcomes.truth, outcomes.predicted), outcomes.draws
        if (cap := outcomes.error_cap) is None:
            return _Unbounded(draws.means(errors), math.inf)
        return _Capped(draws.means(np.minimum(errors, cap)), cap, draws.means(errors))

    def companions(self, outcomes: Outcomes) -> tuple[Measure, ...]:
        return () if outcomes.error_cap is None else (AboveCap(),)

    def certifiable(self, outcomes: Outcomes) -> bool:
        return outcomes.error_cap is not None

    def caveat(self, outcomes: Outcomes) -> str | None:
        if outcomes.error_cap is None:
            return "an estimate, since errors have no bound; --range gives them one"
        cap = figure(outcomes.error_cap, 6)
        return f"the limit, like the interval, counts each error as at most {cap}"


@dataclass(frozen=True)
class _Capped(BoundedMean):
    """The observed value is that of the `whole` errors, and the limit is on the capped ones."""

    whole: Floats

    def observed(self) -> float | None:
        return finite(np.mean(self.whole)) if self.n else None


class _Unbounded(BoundedMean):
    """No sample can limit a mean whose ceiling is infinite, so this interval is approximate."""

    method = "normal_approximation"

    def limit(self, delta: float, side: Side) -> float:
        margin = float(-ndtri(delta) * np.std(self.values) / math.sqrt(max(self.n - 1, 1)))
        return max(float(np.mean(self.values)) + (margin if side == "upper" else -margin), 0.0)
