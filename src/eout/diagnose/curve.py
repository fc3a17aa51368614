"""The learning curve: error against training rows, measured and then forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eout.arrays import Array, Floats
from eout.checks import non_negative
from eout.diagnose.forecast import Curves, with_range
from eout.diagnose.resampling import Replicate, Resampler
from eout.diagnose.yardstick import (
    RMSE,
    Yardstick,
    goal,
    is_share,
    round_count,
    shown,
)

FACTORS = (2, 4, 10)
FEWEST_SIZES = 3
FEWEST_ROWS = 6
# No answer is given that lies further out than this many times the rows at hand.
FURTHEST = 100


@dataclass(frozen=True)
class Forecast:
    """The error expected with `factor` times the training rows, and its likely range."""

    factor: float
    rows: int
    error: float
    lower: float
    upper: float


@dataclass(frozen=True)
class RowsNeeded:
    """The training rows at which the error should come down to `max_error`.

    `lower` and `upper` are None where the curve gives no number. A certificate of that error takes
    a somewhat better model, since a limit lies above the error.
    """

    max_error: float
    lower: int | None
    upper: int | None
    statement: str


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Mean `training` and `validation` error, in the units of `loss`, at each of `sizes`.

    `rows` is the number of training rows at hand. `forecasts` are for 2, 4 and 10 times as many,
    and are empty where the rows are too few to draw a curve.
    """

    loss: str
    rows: int
    sizes: tuple[int, ...]
    training: tuple[float, ...]
    validation: tuple[float, ...]
    _curves: Curves | None = field(repr=False)

    @property
    def forecasts(self) -> tuple[Forecast, ...]:
        return tuple(filter(None, map(self.forecast, FACTORS)))

    def forecast(self, factor: float) -> Forecast | None:
        """The forecast for `factor` times the rows at hand."""
        if self._curves is None:
            return None
        rows = max(round(non_negative(factor, "factor") * self.rows), 1)
        errors = with_range(self._curves.at(rows))
        if is_share(self.loss):
            errors = (min(errors[0], 1), min(errors[1], 1), min(errors[2], 1))
        return Forecast(factor, rows, *(shown(error, self.loss) for error in errors))

    def rows_needed(self, max_error: float) -> RowsNeeded:
        """A range of training rows for this error, or a statement that the curve cannot tell."""
        max_error = non_negative(max_error, "max_error")
        return self.rows_to_reach(max_error, max_error, goal(max_error, self.loss))

    def rows_to_reach(self, error: float, max_error: float, aim: str) -> RowsNeeded:
        """The same for an `aim` in other units, which this `error` amounts to."""

        def cannot_tell(why: str) -> RowsNeeded:
            statement = f"The data cannot tell how many training rows would reach {aim}: {why}."
            return RowsNeeded(max_error, None, None, statement)

        if self._curves is None:
            return cannot_tell("the rows are too few to draw a curve")
        needed = self._curves.rows_for(error**2 if self.loss == RMSE else error)
        _, lower, upper = with_range(np.maximum(needed, self.sizes[0]))
        if upper <= self.rows:
            statement = f"The {self.rows:,} training rows at hand should reach {aim} already."
            return RowsNeeded(max_error, round_count(lower), self.rows, statement)
        if lower > FURTHEST * self.rows:
            statement = (
                f"More training rows are unlikely to reach {aim}: by the curve, even {FURTHEST} "
                "times as many fall short."
            )
            return RowsNeeded(max_error, None, None, statement)
        if upper > FURTHEST * self.rows:
            least = f"{round_count(lower):,}" if lower > self.rows else "the rows at hand"
            return cannot_tell(f"{least} may do, or no number at all")
        lower, upper = round_count(lower), round_count(upper)
        statement = f"About {lower:,} to {upper:,} training rows should reach {aim}."
        return RowsNeeded(max_error, lower, upper, statement)


def curve_of(
    levels: Sequence[Sequence[Replicate]],
    y: Array,
    yardstick: Yardstick,
    resampler: Resampler,
    rows: int,
) -> LearningCurve:
    """The curve through trials of several sizes, a list for each, smallest first."""
    sizes: list[int] = []
    training, units, between = [], [], []
    for level in levels:
        trials = [trial for trial in level if len(trial.places)]
        size = round(float(np.mean([trial.rows for trial in trials]))) if trials else 0
        if not trials or (sizes and size <= sizes[-1]):
            continue
        places = [trial.places for trial in trials]
        losses = [yardstick.per_row(y[resampler.pool[t.places]], t.predicted) for t in trials]
        sizes.append(size)
        training.append(float(np.mean([trial.training for trial in trials])))
        units.append(resampler.by_unit(places, losses))
        means = [resampler.mean([at], [own]) for at, own in zip(places, losses, strict=True)]
        between.append(_standard_error(np.array(means)))
    errors = np.array([np.nanmean(losses) for losses in units])
    curves = None
    if len(sizes) >= FEWEST_SIZES:
        spread = np.hstack([_spread(np.array(units), errors, yardstick), np.diag(between)])
        curves = Curves.through(np.array(sizes, float), errors, spread, resampler.seed)
    return LearningCurve(
        yardstick.name,
        rows,
        tuple(sizes),
        tuple(shown(error, yardstick.name) for error in training),
        tuple(shown(error, yardstick.name) for error in errors),
        curves,
    )


def _standard_error(values: Floats) -> float:
    scale = float(values.max()) or 1.0
    return (
        float((values / scale).std(ddof=1) * scale / len(values) ** 0.5) if values[1:].size else 0
    )


def _spread(units: Floats, errors: Floats, yardstick: Yardstick) -> Floats:
    """A root of the covariance that the errors have from being measured on the same few rows."""
    counts = np.isfinite(units).sum(axis=1)
    shares = np.nan_to_num(units - errors[:, None]) / counts[:, None]
    root = np.asarray(np.linalg.qr(shares.T, mode="r")).T
    # Seeing no mistake in n rows does not make the error 0, so allow for one more mistake.
    unseen = yardstick.worst_mistake / counts
    return np.column_stack([root, unseen])
