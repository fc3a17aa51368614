"""`--id`: keys that follow a row wherever it stands in the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Bools, Ints
from eout.errors import InputError
from eout.holdout.split import group_keys, group_names
from eout.keys import Keys, key_digest
from eout.source.source import Source, gather
from eout.table.cells import Cells
from eout.text import counted, quoted, suggested

# The columns that holdout.csv has for itself.
_TAKEN = ("row", "truth", "prediction", "group")


@dataclass(frozen=True)
class Ids:
    """The ids of one chunk's labelled rows.

    `keys` ignore spelling, so that `007` keeps its key when a spreadsheet makes it `7`. `spellings`
    are hashes that do not, since `aB3` and `Ab3` may well name two rows.
    """

    keys: Keys
    spellings: Keys
    present: Bools

    @classmethod
    def of(cls, cells: Cells, column: str, labelled: Bools, seed: int) -> Self:
        names = group_names(cells, column).filter(labelled)
        present = cells.present(column)[labelled]
        return cls(group_keys(names, seed), names.hash().to_numpy(), present)


def id_keys(source: Source, column: str, positions: Ints, chunks: Sequence[Ids]) -> Keys:
    """A distinct key for each of the labelled rows at `positions`."""
    name = f"{source.head.name}, column {quoted(column)}"

    def cells(rows: Ints) -> Cells:
        return gather(source, positions[rows], [column])

    absent = np.flatnonzero(~np.concatenate([chunk.present for chunk in chunks]))
    if len(absent):
        raise InputError(
            f"{name} has no id in {counted(len(absent), 'row')}, first at "
            f"{cells(absent[:1]).places(np.arange(1))}. Give every row an id, or leave --id out."
        )
    spellings = np.concatenate([chunk.spellings for chunk in chunks])
    if len(repeated := _shared(spellings)):
        first = cells(np.flatnonzero(spellings == spellings[repeated[0]]))
        raise InputError(
            f"{name} repeats ids in {counted(len(repeated), 'row')}: "
            f"{quoted(group_names(first, column)[0], 40)} stands at "
            f"{first.places(np.arange(first.n_rows))}. --id needs a different one for each row. "
            f"If rows with one id belong together, give {suggested('--groups', column)} instead."
        )
    keys = np.concatenate([chunk.keys for chunk in chunks])
    if len(alike := _shared(keys)):
        digests = b"".join(key_digest(text, 0) for text in group_names(cells(alike), column))
        # Only the low bits change, so a row keeps its place whether or not its namesake stays.
        keys[alike] ^= np.frombuffer(digests, "<u8") >> np.uint64(32)
    return keys


def _shared(values: Keys) -> Ints:
    """The places of the values that occur more than once."""
    ordered = np.sort(values)
    return np.flatnonzero(np.isin(values, ordered[1:][ordered[1:] == ordered[:-1]]))


def held_out_ids(source: Source, column: str | None, positions: Ints) -> list[pl.Series]:
    """The column of ids for `holdout.csv`, if there is one."""
    if column is None:
        return []
    taken = column.lower() in _TAKEN or column.startswith("probability_")
    names = group_names(gather(source, positions, [column]), column)
    return [names.alias("id" if taken else column)]
