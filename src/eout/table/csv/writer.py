"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from eout.tallies import Tally
from eout.text import counted, quoted

_FORMULA = r"^(?:\s*[-+=@＝＋－＠]|[\t\r])"
# Numbers, and signs with nothing to work on, are not run.
_HARMLESS = r"^ *(?:[-+]+|[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?%?) *$"


class Formulas(Tally[str]):
    """Cells that were written with an apostrophe in front."""

    code = "formula_neutralised"

    def message(self) -> str:
        return (
            f"{counted(self.count, 'cell')} that a spreadsheet would run as a formula, such as "
            f"{quoted(self.examples[0], 40)}, got an apostrophe in front. Parquet needs none."
        )


def to_csv(frame: pl.DataFrame) -> tuple[bytes, list[Formulas]]:
    """UTF-8 CSV in which an apostrophe stands before each cell that would run as a formula.

    >>> to_csv(pl.DataFrame({"y": ["=1+1", "<=50K", "-1", "+"]}))[0].decode().split()
    ['y', "'=1+1", '<=50K', '-1', '+']
    """
    header, changed = _neutralised(pl.Series(frame.columns, dtype=pl.String))
    columns = []
    for name, column in zip(header, frame.get_columns(), strict=True):
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            column, more = _neutralised(column.cast(pl.String))
            changed = pl.concat([changed, more.alias("")])
        columns.append(column.alias(name))
    tallies = [Formulas(None, len(changed), (changed[0],))] if len(changed) else []
    return pl.DataFrame(columns).write_csv().encode(), tallies


def _neutralised(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The cells made safe, and the original text of those that had to change."""
    runs = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(runs, text) if runs.any() else text, text.filter(runs)
