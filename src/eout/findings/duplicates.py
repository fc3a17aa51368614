"""Repeated rows. They are never dropped, since true repeats are part of the distribution."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eout.arrays import Bools, Floats
from eout.bounds.binomial import at_least
from eout.results import Finding
from eout.text import counted, figure, listed, percent, quoted

# The chance, in each comparison, of mistaking fresh rows for old ones.
FALSE_ALARM = 1e-4


def row_hashes(frame: pl.DataFrame, columns: Sequence[str]) -> NDArray[np.uint64]:
    """Equal for rows that are equal in `columns`. They may change between versions of Polars."""
    if not columns:
        return np.zeros(frame.height, np.uint64)
    return pl.DataFrame([frame.get_column(name) for name in columns]).hash_rows().to_numpy()


def repeats_beyond_chance(
    found: float, rows: int, usual: float, trials: int, margin: float
) -> bool:
    """Whether the rate `found / rows` exceeds `margin` times the rate `usual / trials` by more
    than chance explains."""
    if found * trials <= margin * usual * rows:
        return False
    return bool(at_least(found, found + usual, rows / (rows + trials)) < FALSE_ALARM)


def duplicate_rows(
    twins: Bools, losses: Floats | Bools | None, measure: str = "error", dropped: Sequence[str] = ()
) -> list[Finding]:
    """A finding if held-out rows have `twins` among the development rows.

    `measure` names the mean of `losses`; an "error" is a share, and is shown in percent. The
    rows were not compared in the `dropped` columns.
    """
    count, rest = int(twins.sum()), int((~twins).sum())
    if count == 0:
        return []
    message = f"{count:,} of {counted(len(twins), 'held-out row')} also "
    aside = f", apart from {listed(list(map(quoted, dropped)))}" if dropped else ""
    message += f"{'occurs' if count == 1 else 'occur'} among the development rows{aside}. "
    if rest == 0:
        message += "No other row is left to test on. "
    elif losses is not None:
        show = percent if measure == "error" else figure
        message += (
            f"On the other {counted(rest, 'row')} the {measure} is "
            f"{show(float(losses[~twins].mean()))}, against {show(float(losses.mean()))} on all. "
        )
    message += (
        "Duplicates are kept, since new rows may repeat too. If they are copies, the result is too "
        "good: remove them, or name the column that links them with --groups."
    )
    return [Finding("duplicate_rows", None, message)]


def repeated_rows(hashes: NDArray[np.uint64]) -> list[Finding]:
    """The same finding for a table that has not been split."""
    count = len(hashes) - len(np.unique(hashes))
    if count == 0:
        return []
    message = (
        f"{count:,} of {counted(len(hashes), 'row')} {'repeats' if count == 1 else 'repeat'} an "
        "earlier row, apart from ids. Duplicates are kept, since new rows may repeat too. If they "
        "are copies, remove them, or name the column that links them with --groups."
    )
    return [Finding("duplicate_rows", None, message)]
