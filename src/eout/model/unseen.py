"""Levels in new rows that training never saw."""

from collections.abc import Iterable, Sequence

import polars as pl

from eout.features.inputs import Input, LevelInput
from eout.results import Finding
from eout.text import counted, listed, quoted

Unseen = dict[str, tuple[pl.Series, int]]
"""For each column, the levels that training never saw, and how many rows have one."""


def unseen_levels(inputs: Iterable[Input], frame: pl.DataFrame) -> Unseen:
    """Those of some typed rows."""
    categories = {entry.column: entry for entry in inputs if isinstance(entry, LevelInput)}
    unseen = {}
    for name, known in categories.items():
        cells = frame.get_column(name).drop_nulls()
        new = cells.filter(~cells.is_in([*known.levels, *known.rare]))
        if len(new):
            # Adding "" makes a copy, which does not keep the whole column's text in memory.
            unseen[name] = new.unique() + "", len(new)
    return unseen


def unseen_findings(features: Sequence[str], chunks: Sequence[Unseen]) -> list[Finding]:
    """A finding for each feature that has such levels in any chunk of a table."""
    findings = []
    for name in features:
        if found := [chunk[name] for chunk in chunks if name in chunk]:
            levels = pl.concat([own for own, _ in found]).unique().sort()
            shown = listed([quoted(level) for level in levels], most=3)
            rows = counted(sum(count for _, count in found), "row")
            message = (
                f"Column {quoted(name)} holds {shown} in {rows}, which training never saw. "
                "The model takes that as no evidence; fit again with such rows to teach it."
            )
            findings.append(Finding("unseen_level", name, message))
    return findings
