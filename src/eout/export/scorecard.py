"""A scorecard as CSV, with a line for each case of each column."""

import polars as pl

from eout.model.card import Card
from eout.results import Finding
from eout.table.csv.writer import to_csv
from eout.tallies import worded


def to_scorecard(card: Card) -> tuple[bytes, list[Finding]]:
    """The first line holds the points that every row starts with, and states the scale."""
    lines = [("(start)", f"Every row. {card.scale} {card.decision}", card.start)]
    for one in card.characteristics:
        lines += [(one.column, *line) for line in zip(one.cases, one.points, strict=True)]
    text, formulas = to_csv(pl.DataFrame(lines, ["column", "case", "points"], orient="row"))
    return text, worded(formulas)
