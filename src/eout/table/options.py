"""What a user may say about a table's form. None of it is needed for an ordinary file."""

import codecs
import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Protocol, TypeAlias

from eout.errors import InputError
from eout.options import option
from eout.text import quoted


class Shaped(Protocol):
    """A pandas or Polars frame, or a NumPy array of rows."""

    @property
    def shape(self) -> tuple[Any, ...]: ...


class Lazy(Protocol):
    """A Polars `LazyFrame`."""

    def collect_schema(self) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | Shaped | Lazy
DateOrder: TypeAlias = Literal["dmy", "mdy"]

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": SPACES}
_ALIASES = {"\\t": "\t", "pipe": "|", "spaces": SPACES, "whitespace": SPACES, "point": "."}


def as_strings(given: Any) -> tuple[str, ...]:
    """An option that takes one word or number, or several.

    >>> as_strings("age"), as_strings(-999), as_strings(["?", 0]), as_strings(None)
    (('age',), ('-999',), ('?', '0'), ())
    """
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given if several else [given]))


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is left at its default is worked out from the table."""

    encoding: str | None = option(None, "Text encoding, such as utf-8, cp1252 or gbk.", "NAME")
    separator: str | None = option(
        None, "One character, or comma, semicolon, tab, bar or space.", "MARK"
    )
    decimal: str | None = option(None, 'The decimal mark: "." or ",".', "MARK")
    header: bool | None = option(None, "Whether the first row names the columns.")
    skip_rows: int | None = option(None, "The number of lines to skip above the table.")
    sheet: str | int | None = option(
        None, "A spreadsheet's sheet, by name or number from 1.", "NAME", typed=str | None
    )
    missing: tuple[str, ...] = option(
        (), "A cell that means a missing value, such as -999. Repeatable.", "TOKEN", hyphen=True
    )
    categorical: tuple[str, ...] = option(
        (), "A column to read as categories, whatever it holds. Repeatable.", "COL"
    )
    date_order: DateOrder | None = option(
        None, "Whether 01/02/2024 has the day or the month first."
    )
    numeric: tuple[str, ...] = option(
        (), "A column to read as numbers, even if they look like codes. Repeatable.", "COL"
    )

    def __post_init__(self) -> None:
        for field in ("separator", "decimal"):
            mark = getattr(self, field)
            object.__setattr__(self, field, (SEPARATORS | _ALIASES).get(mark, mark))
        for field in ("missing", "categorical", "numeric"):
            object.__setattr__(self, field, as_strings(getattr(self, field)))
        self._check()

    def _check(self) -> None:
        mark = self.separator
        if mark is not None and not (
            isinstance(mark, str) and len(mark) == 1 == len(mark.encode(errors="replace"))
        ):
            raise InputError(
                f"--separator takes one ASCII character or one of {', '.join(SEPARATORS)}, "
                f"not {quoted(mark)}."
            )
        if mark in ('"', "\n", "\r"):
            raise InputError(f"--separator cannot be {quoted(mark)}. Try comma, semicolon or tab.")
        if both := set(self.categorical).intersection(self.numeric):
            raise InputError(
                f"{quoted(min(both))} is both --categorical and --numeric. Leave one of them out."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f'--decimal takes "." or ",", not {quoted(self.decimal)}.')
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order takes dmy or mdy, not {quoted(self.date_order)}.")
        if not isinstance(self.header, bool | None):
            raise InputError(f"header takes True, False or None, not {quoted(self.header)}.")
        skipped = self.skip_rows
        if skipped is not None and not (isinstance(skipped, Integral) and skipped >= 0):
            raise InputError(f"--skip-rows takes 0 or more, not {skipped!r}.")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"--encoding {quoted(self.encoding)} is not a known text encoding. "
                    "Try utf-8, utf-16, cp1252, gbk or big5."
                ) from None
