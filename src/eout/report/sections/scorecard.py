"""A scorecard, with the evidence for each of its lines."""

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.model.card import Characteristic, card_of
from eout.model.model import Model
from eout.model.points import log_odds
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.units import cut, signed
from eout.text import figure, percent, quoted

LONGEST_CASE = 160
SHOWN_SCORES = 9


def weights_of_evidence(others: Ints, events: Ints) -> tuple[Floats, float]:
    """Each bin's log of its share of the `others` over its share of the `events`, and the
    information value. A bin that lacks either gets half a row more of both.

    >>> weights, value = weights_of_evidence(np.array([30, 10]), np.array([10, 30]))
    >>> weights.round(2), round(value, 2)
    (array([ 1.1, -1.1]), 1.1)
    """
    extra = 0.5 * ((others == 0) != (events == 0))
    good, bad = ((own + extra) / max(own.sum(), 1) for own in (others, events))
    weights = np.log(np.divide(good, bad, out=np.ones(len(bad)), where=bad > 0))
    return weights, float((good - bad) @ weights)


def scorecard_panel(model: Model, frame: pl.DataFrame) -> Panel:
    """`frame` holds typed development rows."""
    card = card_of(model)
    event = (frame.get_column(model.target) == model.positive).to_numpy()
    counted = []
    for one in card.characteristics:
        lines, size = one.lines(frame.get_column(one.column)), len(one.cases)
        others, events = (np.bincount(lines[own], minlength=size) for own in (~event, event))
        counted.append((one, others, events, *weights_of_evidence(others, events)))
    counted.sort(key=lambda own: -own[-1])
    most = max((own[-1] for own in counted), default=0) or 1.0
    every = [str(card.start), f"{len(event):,}", percent(float(event.mean())), "", ""]
    rows = [Row(["Every row", "starts at", *every], marked=True)]
    for one, others, events, weights, value in counted:
        rows += _rows(one, others, events, weights, Cell(figure(value, 2), bar=value / most))
    positive = quoted(card.positive, 30)
    head = ["Column", "Case", "Points", "Rows", f"Rate of {positive}", "Weight of evidence"]
    scores = np.unique(np.linspace(card.start, card.highest, SHOWN_SCORES).round().astype(int))
    chances = [Row([str(x), percent(1 / (1 + np.exp(-log_odds(x))))]) for x in scores.tolist()]
    return Panel(
        sentence=(
            f"Begin at {card.start}, and add the points of one line for each column. "
            f"{card.scale} {card.decision}"
        ),
        tables=[
            Table([*head, "Information value"], rows, 2),
            Table(
                ["Score", f"Probability of {positive}"],
                chances,
                folded="Probabilities of some scores",
            ),
        ],
        note=(
            f"The counts are of {len(event):,} development rows. A line's weight of evidence is "
            f"the logarithm of its share of the other rows over its share of the {positive} rows. "
            "It and the information value describe a column alone, and flatter it a little, since "
            "these rows chose the bins. Points allow for the other columns, so their order "
            "can differ. To get the card as a file, run eout export --to scorecard."
        ),
    )


def _rows(one: Characteristic, others: Ints, events: Ints, weights: Floats, bar: Cell) -> list[Row]:
    rows = []
    for i, (case, points) in enumerate(zip(one.cases, one.points, strict=True)):
        n, evidence = int(others[i] + events[i]), ["", ""]
        if n:
            evidence = [percent(events[i] / n), signed(round(float(weights[i]), 2))]
        cells = [cut(case, LONGEST_CASE), str(points), f"{n:,}", *evidence]
        rows.append(Row(["" if i else cut(one.column), *cells, "" if i else bar], joined=i > 0))
    return rows
