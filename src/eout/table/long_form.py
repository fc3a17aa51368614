"""Many columns as one long series, so that a wide table costs few Polars calls."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

STACK_CELLS = 1_000_000


def stacks(columns: Sequence[pl.Series]) -> Iterator[tuple[list[str], pl.Series]]:
    """Columns of one dtype and length, a batch at a time: their names, and their cells in turn."""
    step = max(1, STACK_CELLS // max(1, len(columns[0]))) if columns else 1
    for start in range(0, len(columns), step):
        batch = columns[start : start + step]
        yield [column.name for column in batch], pl.concat(batch, rechunk=len(batch) > 1)


def unstack(names: Sequence[str], cells: pl.Series) -> list[pl.Series]:
    """The columns of a stack."""
    rows = len(cells) // len(names)
    return [cells.slice(i * rows, rows).alias(name) for i, name in enumerate(names)]


def by_distinct(cells: pl.Series, work: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`work(cells)` for a cell-by-cell `work`, which sees each distinct cell once."""
    distinct = cells.drop_nulls().unique()
    results = work(distinct)
    if distinct.is_empty():
        return results.clear(len(cells)).alias(cells.name)
    if results.dtype == cells.dtype and results.equals(distinct):
        return cells
    return cells.replace_strict(distinct, results, default=None, return_dtype=results.dtype)
