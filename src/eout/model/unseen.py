"""Levels in new rows that training never saw."""

from collections.abc import Iterable

import polars as pl

from eout.features.inputs import Input
from eout.tallies import Tally
from eout.text import counted, listed, quoted


class UnseenLevels(Tally[pl.Series]):
    """Rows whose level is new. Each example holds the distinct new levels of one chunk."""

    code = "unseen_level"

    def message(self) -> str:
        levels = pl.concat(self.examples).unique().sort()
        shown = listed([quoted(level) for level in levels], most=3)
        return (
            f"Column {quoted(self.column)} holds {shown} in {counted(self.count, 'row')}, which "
            "training never saw. The model treats an unseen level as an average one. To learn "
            "from it, fit again with such rows."
        )


def unseen_levels(inputs: Iterable[Input], frame: pl.DataFrame) -> list[UnseenLevels]:
    """A tally for each column of these typed rows that has a new level."""
    categories = {entry.column: entry.known for entry in inputs if entry.known is not None}
    unseen = []
    for name, known in categories.items():
        cells = frame.get_column(name).drop_nulls()
        new = cells.filter(~cells.is_in(list(known)))
        if len(new):
            # Adding "" makes a copy, which does not keep the whole column's text in memory.
            unseen.append(UnseenLevels(name, len(new), (new.unique() + "",)))
    return unseen
