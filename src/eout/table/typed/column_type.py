"""What a column holds and how its cells are written, as a model file stores it."""

from typing import Literal

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.table.labels import FALSE_KEYS, TRUE_KEYS, Codes, code_keys
from eout.table.missing import MISSING, MISSING_AMONG_NUMBERS
from eout.table.options import DateOrder
from eout.table.typed.clocks import Clock, parse_seconds
from eout.table.typed.numbers import parse_numbers
from eout.table.typed.units import Size

Kind = Literal["number", "category", "date", "text"]


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a column holds, and how its cells are written."""

    name: str
    kind: Kind
    decimal: Literal[".", ","] = "."
    unit: str = ""
    """What follows the numbers, such as `kg` or `%`."""
    order: DateOrder | None = None
    guessed: bool = False
    """Whether the cells left open the decimal mark, the date order, or that they are codes."""
    missing: tuple[str, ...] = ()
    """Keys that mean no value here, besides the usual ones."""
    levels: tuple[str, ...] = ()
    """Keys that usually mean no value, but are levels here."""
    truth: tuple[str, ...] = ()
    """In a yes-or-no column, the keys for false and true, which all their spellings become."""
    codes: Codes = ""
    """Among categories, which numbers are compared by their spelling and not by their value."""
    digits: int = 0
    """The width of every code, if they are padded to one. A shorter code has lost its zeros."""
    notation: Literal["", Clock, Size] = ""
    """How numbers are written, if as times, durations or sizes such as 19M."""

    @property
    def is_clock(self) -> bool:
        """Whether the cells are times of day or durations, which are read as seconds."""
        return self.notation in ("time", "duration", "minutes")

    @property
    def looks_numeric(self) -> bool:
        """Whether the cells are numbers, or were taken for codes only by their looks."""
        return self.kind == "number" or (self.kind != "date" and self.guessed)

    @property
    def missing_keys(self) -> frozenset[str]:
        """Every key that means no value in this column."""
        usual = MISSING if self.kind in ("category", "text") else MISSING_AMONG_NUMBERS
        return usual.difference(self.levels).union(self.missing)

    @property
    def missing_numbers(self) -> Floats:
        """The numbers, such as -999, that mean no value in this column."""
        words = pl.Series(self.missing, dtype=pl.String)
        codes = parse_numbers(words, ".")
        if self.is_clock:
            codes = np.append(codes, parse_seconds(words, self.notation))
        return codes[~np.isnan(codes)]

    @property
    def synonyms(self) -> dict[str, str]:
        """In a yes-or-no column, the key that each word for false or true becomes."""
        answers = zip(self.truth, (FALSE_KEYS, TRUE_KEYS), strict=False)
        return {word: key for key, words in answers for word in sorted(words)}

    def keys(self, cells: pl.Series) -> pl.Series:
        """The key of each cell, before missing values and `synonyms` are looked for."""
        return code_keys(cells, self.codes, self.digits)

    def label_key(self, label: object) -> str:
        """The key that a label would have as a cell of this column."""
        key = str(self.keys(pl.Series([str(label).encode(errors="replace").decode()]))[0])
        return self.synonyms.get(key, key)
