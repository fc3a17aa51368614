"""The sets of columns by which a table's rows are remembered.

A row's print changes with any of its cells. Prints are therefore taken of several sets of columns,
called views, so that some view survives when columns are dropped or rewritten.
"""

from collections.abc import Sequence

import polars as pl

MOST_VIEWS = 6
MOST_COLUMNS = 32
# Columns are ranked on this many rows, and in a wide table only this many are considered.
RANKING_ROWS, RANKED_COLUMNS = 2000, 200
# A view tells rows apart if it has this share of the distinct rows that all columns give.
DISTINCT_SHARE = 0.98

View = tuple[str, ...]


def choose_views(frame: pl.DataFrame, columns: Sequence[str]) -> list[View]:
    """Disjoint views that each tell the typed rows apart, or else views that each omit a few
    columns. Either way no column is in every view, unless the table has only two."""
    some = columns[:: -(-len(columns) // RANKED_COLUMNS)]
    sample = pl.DataFrame([frame.get_column(name).head(RANKING_ROWS) for name in some])
    ranked = sorted(some, key=lambda name: -sample.get_column(name).n_unique())[:MOST_COLUMNS]
    if len(ranked) <= 2:
        return [tuple(ranked)]

    def distinct(view: Sequence[str]) -> int:
        return pl.DataFrame([sample.get_column(name) for name in view]).hash_rows().n_unique()

    # One column may be a design, such as a grid of doses, that fresh rows follow too.
    fewest, enough = 2 if len(ranked) < 9 else 3, DISTINCT_SHARE * distinct(ranked)
    views: list[View] = []
    view: View = ()
    for name in ranked:
        view += (name,)
        if len(views) < MOST_VIEWS and len(view) >= fewest and distinct(view) >= enough:
            views.append(view)
            view = ()
    if len(views) >= 3:
        return views
    hands = min(len(ranked), MOST_VIEWS - len(views))
    views += [tuple(n for i, n in enumerate(ranked) if i % hands != hand) for hand in range(hands)]
    return list(dict.fromkeys(views))
