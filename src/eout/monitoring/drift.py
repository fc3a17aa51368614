"""The tests of whether a column, or the model's score, has drifted."""

from collections.abc import Sequence
from typing import Annotated, Self

import msgspec
import numpy as np

from eout.arrays import Floats, Ints
from eout.bounds.sequential import SHARE_BETS, grown, share_factors
from eout.model.model import Model
from eout.model.reference import Reference
from eout.model.usual import Usual
from eout.monitoring.alarms import SCORE_PART, Alarm
from eout.text import capitalised, figure, percent, quoted

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class DriftWatch(msgspec.Struct, frozen=True):
    """One test for each mark of `usual`, with its own `wealth`.

    Of `n` draws so far, `marked` had each mark; `n_reference` of the draws were held-out rows.
    `latest` counts the marks in all `latest_rows` of the latest batch.
    """

    usual: Usual
    n_reference: Count
    n: Count
    marked: list[Count]
    wealth: list[list[Annotated[float, msgspec.Meta(ge=0)]]]
    latest: list[Count] = []
    latest_rows: Count = 0

    def __post_init__(self) -> None:
        marks = len(self.usual.mark_shares)
        fit = len(self.marked) == marks and len(self.latest) == (marks if self.latest_rows else 0)
        counted = max(self.marked, default=0) <= self.n >= self.n_reference
        if not (fit and counted and list(map(len, self.wealth)) == [len(SHARE_BETS)] * marks):
            raise ValueError("its counts do not fit its cuts")

    @classmethod
    def start(cls, usual: Usual, n: int, marked: Sequence[int]) -> Self:
        return cls(usual, n, n, list(marked), np.zeros((len(marked), len(SHARE_BETS))).tolist())

    def evidence(self, delta: float) -> float:
        """An alarm is raised when this reaches 1."""
        return float(self._evidence(np.array(self.wealth), delta).max())

    def _evidence(self, wealth: Floats, delta: float) -> Floats:
        return np.asarray(wealth.mean(axis=-1) * delta / len(self.marked))

    def grown(self, draws: Floats, marked: Floats, uniform: Floats) -> Floats:
        """The wealths after a batch. With a row of `marked` for each of several `draws`, there is
        one such answer for each."""
        n, guess = draws[..., None], self.usual.mark_shares
        factors = share_factors(marked, n, self.marked, self.n, guess, uniform)
        return grown(self.wealth, self.n - self.n_reference, n, factors)

    def after(self, draws: Floats, marked: Floats, uniform: Floats) -> Self:
        """`draws` and `marked` are a batch's running totals."""
        return msgspec.structs.replace(
            self,
            n=self.n + int(draws[-1]),
            marked=(self.marked + marked[-1]).astype(int).tolist(),
            wealth=self.grown(draws[-1:], marked[-1:], uniform)[0].tolist(),
        )

    def alarm(
        self, model: Model, rows: Ints, draws: Floats, marked: Floats, uniform: Floats, delta: float
    ) -> Alarm | None:
        """The alarm that this batch raises, if any. `rows` is the last row of each total."""
        evidence = self._evidence(self.grown(draws, marked, uniform), delta)
        # Where every draw so far agrees, only the random numbers can have raised the wealth.
        total = self.marked + marked[-1]
        evidence[:, (total == 0) | (total == self.n + draws[-1])] = 0
        mark = int(evidence[-1].argmax())
        if evidence[-1, mark] < 1 or not (self.n and draws[-1]):
            return None
        row = int(rows[np.argmax(evidence.max(axis=1) >= 1)])
        message = (
            f"{capitalised(subject(self.usual, model))} has drifted, at row {row:,}. It was "
            f"{mark_names(self.usual, model)[mark]} in {percent(marked[-1, mark] / draws[-1])} of "
            f"that batch, against {percent(self.marked[mark] / self.n)} before. Drift alone is not "
            "harm."
        )
        return Alarm("drift", self.usual.column, row, message)

    @property
    def psi(self) -> float | None:
        """The population stability index of the latest batch, against the usual shares."""
        if not self.latest_rows:
            return None
        before = _bins(self.usual, self.usual.mark_shares)
        now = _bins(self.usual, np.divide(self.latest, self.latest_rows))
        used = (before > 0) | (now > 0)
        # Half a row in each bin keeps the logarithm finite.
        before, now = before[used] * self.usual.rows + 0.5, now[used] * self.latest_rows + 0.5
        before, now = before / before.sum(), now / now.sum()
        return float((now - before) @ np.log(now / before))


def _bins(usual: Usual, shares: Sequence[float] | Floats) -> Floats:
    """The shares between the cuts or at each level, then that of other values, then of blanks."""
    marks = np.asarray(shares)
    own = np.diff(marks[:-1], prepend=0) if usual.cuts else marks[:-1]
    rest = 1 - own.sum() - marks[-1]
    # Stored shares have four digits, so a smaller rest is their rounding.
    return np.array([*own, rest if rest > 5e-4 else 0, marks[-1]]).clip(0)


def watches_for(
    model: Model, usuals: Sequence[Usual], reference: Reference | None
) -> list[DriftWatch]:
    """A watch for each column and the score, which starts from the hold-out where there is one."""
    dates = {column.name for column in model.schema.columns if column.kind == "date"}
    watches = []
    for usual in usuals:
        n, marked = 0, [0] * len(usual.mark_shares)
        if reference is not None:
            own = reference.score if usual.column is None else reference.columns.get(usual.column)
            if own and len(own) == len(marked) and 0 <= min(own) <= max(own) <= reference.n:
                n, marked = reference.n, own
        if usual.column in dates:
            # New dates are bound to differ from old ones, so only their blanks are watched.
            usual, marked = Usual(usual.column, usual.rows, usual.missing), marked[-1:]
        watches.append(DriftWatch.start(usual, n, marked))
    return watches


def deltas(watches: Sequence[DriftWatch], delta: float) -> list[float]:
    """Each watch's part of delta. The score's watch is the last."""
    columns = len(watches) - 1
    if columns < 1:
        return [delta] * len(watches)
    return [delta * (1 - SCORE_PART) / columns] * columns + [delta * SCORE_PART]


def subject(usual: Usual, model: Model) -> str:
    if usual.column is not None:
        return f"column {quoted(usual.column)}"
    if model.has_probabilities and len(model.classes) == 2:
        return f"the model's probability of {quoted(model.classes[1], 40)}"
    return "the model's prediction"


def mark_names(usual: Usual, model: Model) -> list[str]:
    spelled = (
        dict(zip(model.class_keys, model.classes, strict=True)) if usual.column is None else {}
    )
    return [
        *(f"below {figure(cut, 12)}" for cut in usual.cuts),
        *(quoted(spelled.get(level, level), 40) for level in usual.levels),
        "blank",
    ]
