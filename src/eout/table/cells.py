"""A table that has been read, but whose columns have no kinds yet."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from eout.arrays import Bools, Ints
from eout.errors import InputError
from eout.results import Finding
from eout.table.labels import as_text, canonical, canonical_series
from eout.table.missing import MISSING, word_rules
from eout.table.names import match_names
from eout.table.options import ReadOptions
from eout.tallies import Note, worded
from eout.text import did_you_mean, listed, quoted


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns are String, or else Float64, Int64 or Datetime where that loses nothing."""

    name: str
    frame: pl.DataFrame
    lines: Ints
    """Where each row stands in its file, counted from 1."""
    has_header: bool = True
    notes: tuple[Note, ...] = ()
    """What was guessed or skipped in reading. `findings` puts these into words."""
    options: ReadOptions = field(default_factory=ReadOptions)
    form: dict[str, str] = field(default_factory=dict)
    """How the file was read: its `format`, and any `encoding`, `separator` and `sheet`."""
    declared: frozenset[str] = frozenset()
    """The columns that the source itself calls categories."""
    roles: Mapping[str, Literal["index", "query"]] = field(default_factory=dict)
    """The columns that the source marks as the labels of its rows, or of its groups of rows."""
    line_word: str = "line"
    files: tuple[str, ...] = ()
    origins: Ints | None = None
    """For rows from several files: the position in `files` of each row's own."""
    durations: frozenset[str] = frozenset()
    """The columns that the source itself calls durations. They hold seconds."""

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(worded(self.notes))

    @property
    def categorical(self) -> set[str]:
        """The columns that the user calls categories."""
        return set(match_names(self.options.categorical, self.columns).values())

    @property
    def numeric(self) -> set[str]:
        """The columns that the user calls numbers."""
        return set(match_names(self.options.numeric, self.columns).values())

    def take(self, positions: Ints | Sequence[int]) -> "Cells":
        """The rows at these positions, in this order."""
        rows = np.asarray(positions, dtype=np.int64)
        origins = None if self.origins is None else self.origins[rows]
        frame = self.frame[rows] if self.frame.width else self.frame
        return replace(self, frame=frame, lines=self.lines[rows], origins=origins)

    def select(self, names: Sequence[str]) -> "Cells":
        """These columns, in this order."""
        columns = [self.frame.get_column(name) for name in dict.fromkeys(names)]
        return replace(self, frame=pl.DataFrame(columns))

    def detached(self) -> "Cells":
        """A copy to keep, whose text no longer holds on to the memory of the chunk it came from."""
        texts = [column + "" for column in self.frame.get_columns() if column.dtype == pl.String]
        return replace(self, frame=self.frame.with_columns(texts)) if texts else self

    def column(self, name: str) -> str:
        """The column that a user means by a header, in any case and spacing, or by `last`."""
        name, columns = str(name), self.columns
        if found := match_names([name], columns):
            return found[name]
        if name == "last":
            return columns[-1]
        in_memory = self.form.get("format") == "frame"
        if in_memory and not self.has_header and name in map(str, range(len(columns))):
            return columns[int(name)]  # as pandas labels columns that have no names
        for finding in self.findings:
            if finding.code == "unusable_column" and match_names([name], [finding.column or ""]):
                raise InputError(f"{self.name}: {finding.message}")
        advice = did_you_mean(name, columns)
        if not self.has_header:
            advice = f"It has no header, so its columns are {columns[0]} to {columns[-1]}, or last."
            if not in_memory:
                advice += " If its first row is a header, give --header."
        raise InputError(f"{self.name} has no column {quoted(name)}. {advice}")

    def present(self, name: str) -> Bools:
        """Whether each cell of a column holds a value."""
        column = self.frame.get_column(name)
        missing = {canonical(token) for token in self.options.missing}
        if column.dtype == pl.Float64 and not missing:
            return np.asarray(np.isfinite(column.to_numpy()))
        keys = canonical_series(column)
        distinct = keys.drop_nulls().unique().to_list()
        more, levels = word_rules(distinct, declared=name in self.categorical)
        missing |= MISSING.union(more, ("inf", "-inf")).difference(levels)
        return np.asarray((~keys.is_in(list(missing))).fill_null(False).to_numpy())

    def places(self, positions: Ints, most: int = 3) -> str:
        """Where some rows stand, as in `lines 4, 9, 12 and 2 more`."""
        first = positions[np.argsort(self.lines[positions], kind="stable")[:most]]
        shown = [str(self.lines[row]) for row in first]
        if self.origins is not None:
            shown = [f"{self.lines[row]} of {self.files[self.origins[row]]}" for row in first]
        word = self.line_word + ("s" if len(positions) > 1 else "")
        return f"{word} {listed(shown, most, len(positions))}"

    def place(self, row: int, table: str) -> str:
        """A row's line number, with its file if that is only a part of `table`."""
        file = self.name if self.origins is None else self.files[self.origins[row]]
        return str(self.lines[row]) + ("" if file == table else f" of {file}")

    def digest(self) -> str:
        """A SHA-256 of the names and the cells, which no library's version can change."""
        digest = hashlib.sha256(str(self.n_rows).encode())
        for column in self.frame.get_columns():
            digest.update(b"\x1e" + column.name.encode() + b"\x1e")
            if column.dtype.is_numeric():
                values = column.to_numpy().astype("<f8")
                values[np.isnan(values)] = np.nan
                digest.update(values.tobytes())
            else:
                digest.update("\x1f".join(as_text(column).fill_null("").to_list()).encode())
        return digest.hexdigest()

    @staticmethod
    def concat(parts: Sequence["Cells"]) -> "Cells":
        """The rows of several parts, which have the same columns in the same order."""
        if len(parts) == 1:
            return parts[0]
        # A part with no rows has dtypes that say nothing.
        frames = [part.frame for part in parts if part.n_rows] or [parts[0].frame]
        dtypes = [set(seen) for seen in zip(*(frame.dtypes for frame in frames), strict=True)]
        if any(len(seen) > 1 for seen in dtypes):
            frames = [
                pl.DataFrame(list(map(_widened, frame.get_columns(), dtypes))) for frame in frames
            ]
        files: dict[str, int] = {}
        origins = []
        for part in parts:
            own = [files.setdefault(file, len(files)) for file in part.files or (part.name,)]
            within = np.zeros(part.n_rows, np.int32) if part.origins is None else part.origins
            origins.append(np.array(own, np.int32)[within])
        return replace(
            parts[0],
            frame=pl.concat(frames, rechunk=True),
            lines=np.concatenate([part.lines for part in parts]),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            files=tuple(files) if len(files) > 1 else (),
            origins=np.concatenate(origins) if len(files) > 1 else None,
        )


def _widened(column: pl.Series, dtypes: set[pl.DataType]) -> pl.Series:
    """A column in the one dtype that can hold what every part has there."""
    if len(dtypes) == 1:
        return column
    if all(dtype.is_numeric() for dtype in dtypes):
        return column.cast(pl.Float64)
    return as_text(column)
