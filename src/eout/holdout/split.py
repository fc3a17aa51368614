"""The one split into development rows and hold-out. It reads keys and times, never a label."""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Ints
from eout.errors import InputError
from eout.keys import Keys, key_digest
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import as_text, canonical_series
from eout.text import counted, quoted


@dataclass(frozen=True)
class Split:
    """Positions in the array of keys, in key order (or time order), a group's rows side by side."""

    development: Ints
    holdout: Ints


def group_names(cells: Cells, column: str) -> pl.Series:
    """Each row's group as it is written, trimmed; "" for a row that has none."""
    return as_text(cells.frame.get_column(column)).fill_null("").str.strip_chars()


def missing_group(count: int, column: str) -> Finding:
    """The finding for rows whose group has no name."""
    message = (
        f"{quoted(column)} is empty in {counted(count, 'row')}. Such rows may belong together, "
        "so they count as one group."
    )
    return Finding("missing_group", column, message)


def group_keys(values: pl.Series, seed: int) -> Keys:
    """A key for each row from its group's name, by BLAKE2, so it is the same in every version.

    Names that differ only in spelling (`P7` and `p7`, `007` and `7`) may be one group, and so may
    rows without a name. Joining two groups is safe, but splitting one is not, so they join.
    """
    names = values.cast(str).fill_null("")
    if names.is_empty():
        return np.empty(0, dtype=np.uint64)
    distinct = names.unique()
    digests = b"".join(key_digest(name, seed) for name in canonical_series(distinct))
    keys = np.frombuffer(digests, dtype="<u8")
    return names.replace_strict(distinct, keys).to_numpy().astype(np.uint64, copy=False)


def holdout_size(n: int, share: float | None = None) -> int:
    """How many of `n` rows or groups to hold out.

    >>> holdout_size(690), holdout_size(50_000), holdout_size(1_000_000), holdout_size(100, 0.29)
    (276, 10000, 100000, 29)
    """
    if share is None:
        return min(2 * n // 5, max(10_000, n // 10))
    if not isinstance(share, Real) or not 0 <= float(share) < 1:
        raise InputError(f"--holdout must be a share from 0 to below 1, like 0.3, not {share!r}.")
    return int(Fraction(repr(float(share))) * n)


def _starts(ordered: Array) -> Bools:
    """Where a run of equal values begins."""
    starts = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def split_rows(
    keys: Keys,
    share: float | None = None,
    *,
    times: Array | None = None,
    start: float | None = None,
) -> Split:
    """Hold out the rows or groups with the smallest keys, or else with the latest `times`.

    Rows with equal keys are one group. A group's time is that of its latest row. With a `start`,
    the times from then on are held out, whatever their share.
    """
    if times is not None:
        return _split_by_time(keys, share, times, start)
    starts = _starts(np.sort(keys))
    groups = int(np.count_nonzero(starts))
    cut = holdout_size(groups, share)
    if groups < len(keys):
        cut = int(np.flatnonzero(starts)[cut])
    del starts
    order = np.argsort(keys, kind="stable" if groups < len(keys) else None)
    return Split(development=order[cut:], holdout=order[:cut])


def _split_by_time(keys: Keys, share: float | None, times: Array, start: float | None) -> Split:
    undated = int(np.count_nonzero(times != times))
    if undated:
        raise InputError(
            f"the --time column is empty or unreadable in {counted(undated, 'row')}. "
            "Give every row a time, or leave those rows out."
        )
    order = np.lexsort((times, keys))
    starts = _starts(keys[order])
    groups = int(np.count_nonzero(starts))
    wanted = holdout_size(groups, share)
    latest = times[order]
    if groups < len(keys):
        latest = latest[np.roll(starts, -1)][np.cumsum(starts) - 1]
    by_time = np.argsort(latest, kind="stable")
    order = order[by_time]
    if start is not None:
        return Split(*np.split(order, [int(np.count_nonzero(latest < start))]))
    if wanted == 0:
        return Split(development=order, holdout=order[:0])
    cuts = np.flatnonzero(_starts(latest[by_time]))[1:]
    if len(cuts) == 0:
        raise InputError(
            "the --time column cannot tell earlier from later: every row (or every group's last "
            "row) has the same time. Name another column, or leave --time out."
        )
    ideal = np.flatnonzero(starts[by_time])[groups - wanted]
    cut = cuts[np.argmin(np.abs(cuts - ideal))]
    return Split(development=order[:cut], holdout=order[cut:])
