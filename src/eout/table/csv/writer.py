"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from eout.results import Finding
from eout.text import counted, quoted

_FORMULA = r"^(?:\s*[-+=@＝＋－＠]|[\t\r])"
# Numbers, and signs with nothing to work on, are not run.
_HARMLESS = r"^ *(?:[-+]+|[-+](?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?%?) *$"


def to_csv(frame: pl.DataFrame) -> tuple[bytes, list[Finding]]:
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
    findings = []
    if len(changed):
        message = (
            f"{counted(len(changed), 'cell')} that a spreadsheet would run as a formula, such as "
            f"{quoted(changed[0], 40)}, got an apostrophe in front. Parquet output has none."
        )
        findings.append(Finding("formula_neutralised", None, message))
    return pl.DataFrame(columns).write_csv().encode(), findings


def _neutralised(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The safe cells, and those that were not."""
    runs = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(runs, text) if runs.any() else text, text.filter(runs)
