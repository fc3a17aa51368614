"""What a case of the coverage study is, and how its failures are counted."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from eout.holdout.certificate import issue_certificate
from eout.measures.cost import Cost
from eout.measures.error_rate import ErrorRate
from eout.measures.outcomes import Outcomes

CONFIDENCE = 0.95
DELTA = 0.05
# The chance of calling one valid case invalid. It is small because there are so many cases.
SIGNIFICANCE = 0.001
ZERO_ONE = ErrorRate()
# The families of claims, each with the beginnings of its cases' names.
FAMILIES = {
    "Error rates and costs": ("Errors", "Costs", "Refit"),
    "Regression errors": ("Quantile", "Tolerance", "Range", "Task"),
    "Rows in groups": ("Groups",),
    "The whole of `eout fit`": ("Fit",),
    "One measure, such as AUC or recall": ("Measure", "AUC", "Saved rule"),
    "Measures, subgroups or calibration bins together": ("Together", "Subgroups", "Calibration"),
    "Guarantees": ("Guarantee",),
    "Limits at a chosen threshold": ("Beside",),
    "Gates, verdicts and comparisons": ("Gate", "Noise", "Equal models"),
    "Labels chosen by `eout label`": ("Labels",),
    "False alarms of `eout monitor`": ("Monitoring",),
}
CONTROLS = "Invalid methods, as controls"


@dataclass(frozen=True)
class Case:
    """`draw(rng)` gives an upper limit and the truth, or arrays of them that must all hold at once.
    A lower limit is given with both signs changed, and one that is not made as NaN. A test that
    has no limit gives -1 and 0 where it passes wrongly.

    A case that `fits` models is slow, and gets fewer draws. The test suite makes `quick` draws.
    """

    name: str
    draw: Callable
    valid: bool = True
    fits: bool = False
    quick: int = 300

    @property
    def family(self):
        if not self.valid:
            return CONTROLS
        (family,) = (one for one, starts in FAMILIES.items() if self.name.startswith(starts))
        return family


@dataclass(frozen=True)
class Coverage:
    draws: int
    failures: int
    slack: float

    @property
    def holds(self):
        return stats.binom.sf(self.failures - 1, self.draws, DELTA) > SIGNIFICANCE


def measure(case, draws, seed=0):
    rng = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    limits, truths = np.array([case.draw(rng) for _ in range(draws)], dtype=float).swapaxes(0, 1)
    failures = (limits < truths).reshape(draws, -1).any(axis=1).sum()
    claimed = ~np.isnan(limits)
    if not claimed.any() or limits[claimed].max() == -1 == limits[claimed].min():
        return Coverage(draws, int(failures), np.nan)
    return Coverage(draws, int(failures), (limits - truths)[claimed].mean())


def summary(results):
    """A Markdown table with a row for each family, from pairs of a case and its coverage."""
    lines = ["| Claims | Settings | Failure rates |", "|---|--:|--:|"]
    for family in (*FAMILIES, CONTROLS):
        if rates := [own.failures / own.draws for case, own in results if case.family == family]:
            lines.append(f"| {family} | {len(rates)} | {min(rates):.1%} to {max(rates):.1%} |")
    return "\n".join(lines)


def cost_loss(*costs):
    """The loss under which the classes, in the order of their codes, have these costs."""
    keys = [str(code) for code in range(len(costs))]
    return Cost.of(dict(zip(keys, costs, strict=True)), keys)


def having(losses, loss, groups=None):
    """Outcomes whose rows have these losses or, in regression, these errors."""
    losses = np.asarray(losses, dtype=float)
    if not loss.classifies:
        return Outcomes.of(np.zeros(len(losses)), losses, groups)
    truth = (losses[:, None] == (loss.costs.values if loss.costs else [1])).argmax(axis=1)
    return Outcomes.of(truth, np.where(losses > 0, -1, truth), groups)


def limit(losses, loss=ZERO_ONE, groups=None, models=1):
    return issue_certificate(having(losses, loss, groups), loss, CONFIDENCE, models=models).upper


def case(name, draw, *, valid=True, fits=False, quick=300, **settings):
    return Case(name, partial(draw, **settings), valid, fits, quick)
