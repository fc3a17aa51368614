"""`--by`: each row's subgroup, which is a level of a category or a band of a number or a date."""

import math
import operator
from functools import reduce
from itertools import pairwise

import numpy as np
import polars as pl

from eout.arrays import Bools
from eout.errors import InputError
from eout.measures.draws import Draws
from eout.table.cells import Cells
from eout.table.labels import as_text, spellings
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import quoted

MISSING = "(missing)"
# Numbers and dates with more values than this are cut at their quartiles.
FEW_VALUES = 12
MOST_LEVELS = 200
# Without development rows, this share of the draws fixes the bands, up to this many.
CUTTING_SHARE, MOST_CUTTING_DRAWS = 0.1, 500


def subgroups(cells: Cells, reference: Cells) -> pl.DataFrame:
    """Each column as an Enum of its subgroups' names. Types and bands come from the `reference`,
    which holds development rows."""
    types = infer_types(reference)
    frame, known = convert(cells, types).frame, convert(reference, types).frame
    return pl.DataFrame(
        [_named(frame[name], known[name], cells.frame[name], types[name]) for name in cells.columns]
    )


def own_subgroups(cells: Cells, draws: Draws) -> tuple[pl.DataFrame, dict[str, Bools]]:
    """The same where there are no development rows. Bands are then cut on some random draws. Their
    rows are returned for each such column, since the limits within its bands must leave them out.
    """
    types, columns, cut_on = infer_types(cells), [], {}
    for values in convert(cells, types).frame:
        name, known = values.name, values
        if _is_banded(values):
            rows = _cutting_rows(values, draws)
            if _is_banded(known := values.filter(rows)):
                cut_on[name] = rows
        columns.append(_named(values, known, cells.frame[name], types[name]))
    return pl.DataFrame(columns), cut_on


def _is_banded(values: pl.Series) -> bool:
    return values.dtype != pl.String and values.drop_nulls().n_unique() > FEW_VALUES


def _cutting_rows(values: pl.Series, draws: Draws) -> Bools:
    """The first draws of a random order: a fixed share, or more until they show so many values
    that the column is banded. They alone settle both that there are bands and where those end, so
    the other draws are a plain sample of each band.

    The search ends at half of the draws, or one rare value could use up nearly all of them. The
    column then keeps its levels, whose limits hold whatever values it has.
    """
    ranks = values.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    turns = draws.random(ranks).permutation(draws.n)
    turns = turns if draws.group is None else turns[draws.group]
    first_seen = np.full(ranks.max() + 1, draws.n)
    np.minimum.at(first_seen, ranks, turns)
    banded_at = np.partition(first_seen[1:], FEW_VALUES)[FEW_VALUES]
    banded_at = min(banded_at, max(draws.n // 2, 2 * FEW_VALUES))
    share = min(CUTTING_SHARE * draws.n, MOST_CUTTING_DRAWS)
    return np.asarray((turns < share) | (turns <= banded_at))


def _named(values: pl.Series, known: pl.Series, written: pl.Series, type_: ColumnType) -> pl.Series:
    """The subgroup of each of the `values`, where the `known` values fix any bands."""
    if _is_banded(known):
        names, codes = _bands(values, known.drop_nulls())
    elif (distinct := known.drop_nulls().n_unique()) > MOST_LEVELS:
        raise InputError(
            f"--by {quoted(values.name)} would make {distinct:,} subgroups, too many to say "
            f"anything of each. Name a column of at most {MOST_LEVELS} levels, or one of numbers."
        )
    else:
        names, codes = _levels(values, written, type_)
    labels = pl.Series(values.name, [*names, MISSING])
    labels = labels.cast(pl.Enum(labels.unique(maintain_order=True)))
    return labels.gather(codes.fill_null(len(names)))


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
