"""The options that every command which reads a table shares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from eout.table.options import DateOrder, ReadOptions

_GROUP = Group("Reading the table (an ordinary file needs none of these)", sort_key=100)


def _flag(text: str, **settings: Any) -> Parameter:
    return Parameter(help=text, show_default=False, group=_GROUP, **settings)


@dataclass(frozen=True)
class _Flags(ReadOptions):
    encoding: Annotated[str | None, _flag("Text encoding, such as utf-8, cp1252 or gbk.")] = None
    separator: Annotated[
        str | None, _flag("One character, or comma, semicolon, tab, bar or space.")
    ] = None
    decimal: Annotated[str | None, _flag('The decimal mark: "." or ",".')] = None
    header: Annotated[
        bool | None, _flag("Whether the first row names the columns.", negative="--no-header")
    ] = None
    skip_rows: Annotated[int | None, _flag("Lines to skip above the table.")] = None
    sheet: Annotated[str | None, _flag("A spreadsheet's sheet, by name or number from 1.")] = None
    missing: Annotated[
        tuple[str, ...],
        _flag("A cell that means no value, such as -999. Repeatable.", allow_leading_hyphen=True),
    ] = ()
    categorical: Annotated[
        tuple[str, ...], _flag("A column to read as categories, whatever it holds. Repeatable.")
    ] = ()
    date_order: Annotated[
        DateOrder | None, _flag("Whether 01/02/2024 has the day or the month first.")
    ] = None


if TYPE_CHECKING:
    Reading = ReadOptions
else:
    Reading = Annotated[_Flags, Parameter(name="*")]
