"""The decision curve: what acting on the probabilities is worth, at each threshold."""

import numpy as np

from eout.arrays import Bools, Floats
from eout.palette import BLUE, GREY, ORANGE
from eout.report.blocks import Panel, Row, Table
from eout.report.evaluation import Evaluation
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart, in_percent, share_scale
from eout.report.svg.plot import Series
from eout.text import figure

STEPS = 100
# The places of the thresholds that the table lists.
LISTED = (4, 9, 19, 29, 49, 69)


def net_benefit_panels(tested: Evaluation) -> list[Panel]:
    outcomes = tested.outcomes
    curve = None if outcomes.positive is None else tested.curves.get(outcomes.positive)
    if curve is None or outcomes.probabilities is None:
        return []
    # No row is flagged above the highest probability, so a rare outcome gets a closer view.
    top = next((end for end in (0.01, 0.1, 0.2, 0.5) if curve.thresholds[1] <= end), 1.0)
    cuts = np.round(top * np.arange(1, STEPS) / STEPS, 6)
    share, model = curve.prevalence, curve.net_benefit(cuts)
    everyone = share - (1 - share) * cuts / (1 - cuts)
    sentence = _sentence(cuts, model > np.maximum(everyone, 0) + 1e-12)
    y = Scale.linear("net benefit per row", [-share / 5, share])
    x = share_scale("threshold probability", top)
    series = [
        Series([0, top], [0, 0], GREY, "dashed", "flag no row"),
        Series(cuts, np.where(everyone < y.low, np.nan, everyone), ORANGE, "dashed", "flag all"),
        Series(cuts, np.where(model < y.low, np.nan, model), BLUE, "line", "model"),
    ]
    numbers = {"threshold": cuts, "model": model, "flag all": everyone}
    note = (
        "An estimate. Net benefit is the true positives per row, less the false positives weighted "
        "by the odds of the threshold. A threshold of 20% suits you if finding one "
        f"{tested.label()} row is worth four false alarms."
    )
    drawn = chart(series, x, y, sentence, numbers=numbers)
    rows = [
        Row(
            [
                in_percent(cuts[i]),
                *(figure(round(100 * own[i], 9) + 0.0) for own in (model, everyone)),
            ]
        )
        for i in LISTED
    ]
    table = Table(["Threshold", "Model", "Flag all"], rows)
    return [
        Panel("Net benefit", sentence, [drawn], wide=False),
        Panel("Net benefit per 100 rows", tables=[table], note=note, wide=False),
    ]


def _sentence(cuts: Floats, better: Bools) -> str:
    """Names the longest run of thresholds at which the model is `better`."""
    if not better.any():
        return "At no threshold does the model beat both flagging all rows and flagging none."
    starts, ends = np.flatnonzero(np.diff(better, prepend=False, append=False)).reshape(-1, 2).T
    longest = int(np.argmax(ends - starts))
    low, high = in_percent(cuts[starts[longest]]), in_percent(cuts[ends[longest] - 1])
    span = f"a threshold of {low}" if low == high else f"thresholds from {low} to {high}"
    return f"The model beats both flagging all rows and flagging none at {span}."
