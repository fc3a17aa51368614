"""`--by`: each row's subgroup, which is a level of a category or a band of a number or a date."""

import math
import operator
from functools import reduce
from itertools import pairwise

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.labels import as_text, spellings
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import quoted

MISSING = "(missing)"
# Numbers and dates with more values than this are cut at their quartiles.
FEW_VALUES = 12
MOST_LEVELS = 200


def subgroups(cells: Cells, reference: Cells | None = None) -> pl.DataFrame:
    """Each column as an Enum of its subgroups' names. Types and bands come from the `reference`
    rows, which are development rows where there are any, and otherwise from the rows themselves."""
    types = infer_types(reference or cells)
    frame = convert(cells, types).frame
    known = frame if reference is None else convert(reference, types).frame
    columns = []
    for name in cells.columns:
        values, distinct = frame.get_column(name), known.get_column(name).drop_nulls().n_unique()
        if values.dtype != pl.String and distinct > FEW_VALUES:
            names, codes = _bands(values, known.get_column(name).drop_nulls())
        elif distinct > MOST_LEVELS:
            raise InputError(
                f"--by {quoted(name)} would make {distinct:,} subgroups, too many to say anything "
                f"of each. Name a column of at most {MOST_LEVELS} levels, or one of numbers."
            )
        else:
            names, codes = _levels(values, cells.frame.get_column(name), types[name])
        labels = pl.Series(name, [*names, MISSING])
        labels = labels.cast(pl.Enum(labels.unique(maintain_order=True)))
        columns.append(labels.gather(codes.fill_null(len(names))))
    return pl.DataFrame(columns)


def _levels(
    values: pl.Series, written: pl.Series, type_: ColumnType
) -> tuple[list[str], pl.Series]:
    levels = values.drop_nulls().unique().sort()
    spelled = spellings(written, type_.keys) if values.dtype == pl.String else {}
    codes = values.replace_strict(
        levels, np.arange(len(levels)), default=None, return_dtype=pl.Int64
    )
    return [spelled.get(key, key) for key in as_text(levels)], codes


def _bands(values: pl.Series, known: pl.Series) -> tuple[list[str], pl.Series]:
    """Up to four bands, cut at the quartiles rounded to about a hundredth of their spread."""
    ordered = known.sort()
    cuts = ordered.gather([len(known) * quarter // 4 for quarter in (1, 2, 3)])
    if values.dtype.is_numeric():
        spread = (cuts[2] - cuts[0]) or (ordered[-1] - ordered[0])
        places = 1 - math.floor(math.log10(spread))
        cuts = pl.Series([round(cut, places) for cut in cuts])
    cuts = cuts.unique().sort()
    ends = as_text(cuts).to_list()
    between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    codes = reduce(operator.add, ((values > cut).cast(pl.Int64) for cut in cuts))
    return [f"up to {ends[0]}", *between, f"over {ends[-1]}"], codes
