"""What the panels of linear and additive models share: both are a sum of one part a column."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from scipy.special import logit

from eout.arrays import Floats
from eout.model.model import Model, positive_code
from eout.report.blocks import Chart
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart
from eout.report.svg.plot import Series
from eout.report.units import cut
from eout.text import figure, percent, quoted

INFLUENCE_ROWS = 2000
# The characters that fit under a small chart.
TICK_CHARACTERS = 28


def influence_sample(frame: pl.DataFrame) -> pl.DataFrame:
    """The development rows on which a column's influence is measured."""
    return frame.gather_every(-(-frame.height // INFLUENCE_ROWS))


def curve_chart(
    name: str,
    series: Sequence[Series],
    grid: Floats,
    y: Scale,
    worded: Callable[[float], str] | None,
    places: Sequence[float] | None,
) -> Chart:
    """What one column adds over its `grid` of values. The ticks stand at round numbers unless
    `places` are given, and are labelled as plain numbers unless they are to be `worded`."""
    x = Scale.linear("", grid, worded)
    ticks = (
        list(x.ticks.items())
        if places is None or worded is None
        else [(at, worded(at)) for at in places]
    )
    ticks = ticks[:: -(-sum(len(words) + 2 for _, words in ticks) // TICK_CHARACTERS)]
    name, x = cut(name, 60), Scale("", x.low, x.high, dict(ticks))
    return chart(series, x, y, f"What {name} adds to the score", name)


def how_to_read(model: Model) -> str:
    """How to get from the sum to the model's answer."""
    (part,) = model.parts
    adding = "Begin at the starting value, and add each column's part."
    if not model.classes:
        clipped = "" if model.range is None else ", kept within {:g} to {:g}".format(*model.range)
        total = "the predicted"
        if part.predictor.link == "log":
            total = "the natural logarithm of the predicted"
        elif model.never_negative:
            clipped = f", or 0 if it is negative{clipped}"
        return f"{adding} The total is {total} {quoted(model.target)}{clipped}."
    costs = model.class_costs if model.has_probabilities else None
    if len(model.classes) > 2:
        weighed = ", after its probability is multiplied by its cost" if costs else ""
        return f"{adding} Each class has a total, and the highest is the answer{weighed}."
    no, yes = (quoted(label, 40) for label in model.classes)
    if part.predictor.link == "sign":
        return f"{adding} The answer is {yes} if the total is above 0, and otherwise {no}."
    if model.decision is not None and model.decision.kind == "threshold":
        chance, positive = model.decision.threshold, positive_code(model)
        total, side = (logit(chance), "least") if positive else (-logit(chance), "most")
        flag, other = (yes, no) if positive else (no, yes)
        if not 0 < chance < 1:
            rows = "every row" if chance <= 0 else "no row whose probability is below 100%"
            return (
                f"{adding} The total is the log-odds of {yes}. The threshold gives the answer "
                f"{flag} to {rows}."
            )
        return (
            f"{adding} The total is the log-odds of {yes}. The answer is {flag} if that is at "
            f"{side} {figure(float(total) + 0.0, 4)} (the threshold, a probability of "
            f"{percent(chance)} for {flag}), and otherwise {other}."
        )
    first, second = costs.stakes() if costs else (1.0, 1.0)
    return (
        f"{adding} The total is the log-odds of {yes}. The answer is {yes} if that is above "
        f"{figure(float(np.log(first / second)))} (a probability of "
        f"{percent(first / (first + second))}{', set by the costs' if costs else ''}), and "
        f"otherwise {no}."
    )
