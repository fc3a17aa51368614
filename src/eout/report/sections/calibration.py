"""Calibration: the event rate in each bin of predicted probability, with its limits."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from eout.holdout.calibration import Bin, calibration_bins
from eout.measures.calibration import FIXED_EDGES, calibration_slope, forecasts
from eout.measures.outcomes import Outcomes
from eout.palette import BLUE, GREY
from eout.report.blocks import Chart, Panel, Row, Table
from eout.report.evaluation import Evaluation
from eout.report.svg.charts import chart, share_scale
from eout.report.svg.plot import Series
from eout.text import counted, figure, percent

ALMOST_IMPOSSIBLE = 1e-4


def calibration_panels(tested: Evaluation) -> list[Panel]:
    outcomes = tested.outcomes
    if outcomes.probabilities is None or not tested.curves:
        return []
    bins = calibration_bins(outcomes, tested.edges, tested.claims.confidence, models=tested.models)
    sentence = _agreement(tested, bins)
    rows = [
        Row(
            [
                f"{100 * one.high:.10g}%",
                f"{one.rows:,}",
                percent(one.stated),
                percent(one.observed),
                f"{percent(one.lower, down=True)} to {percent(one.upper, up=True)}",
            ][: 5 if tested.held_out else 4]
        )
        for one in bins
    ]
    head = ["Up to", "Rows", "Predicted", "Observed", _bars(tested).capitalize()]
    table = Table(head[: len(rows[0].cells)], rows, words=0)
    drawn = _chart(tested, bins, sentence)
    return [
        Panel("Calibration", sentence, [drawn], note=" ".join(_summaries(outcomes)), wide=False),
        Panel("Event rate in each bin", tables=[table], note=_note(tested), wide=False),
    ]


def _summaries(outcomes: Outcomes) -> Iterator[str]:
    """The two figures that a validation study reports beside the plot."""
    (stated, happened), weights = forecasts(outcomes), outcomes.draws.weights
    if expected := weights @ stated:
        ratio = weights @ happened / expected
        yield f"The ratio of observed to expected events is an estimated {ratio:.2f}."
    if (slope := calibration_slope(stated, happened, weights)) is None:
        return
    yield (
        f"The calibration slope is an estimated {slope:.2f}. For both, 1 is ideal. A slope below 1 "
        "means that the probabilities are too extreme."
    )
    sure = np.minimum(stated, 1 - stated) < ALMOST_IMPOSSIBLE
    if wrong := np.count_nonzero(sure & (happened != (stated > 0.5))):
        rest = calibration_slope(stated[~sure], happened[~sure], weights[~sure])
        if rest is not None and rest > slope + 0.1:
            yield (
                f"The model is almost certain, and wrong, on {counted(int(wrong), 'row')}. Without "
                f"its almost certain rows, the slope is {rest:.2f}."
            )


def _bars(tested: Evaluation) -> str:
    return "limits" if tested.certified else "intervals"


def _agreement(tested: Evaluation, bins: Sequence[Bin]) -> str:
    if not tested.held_out:
        gap = np.average(
            [abs(one.stated - one.observed) for one in bins], weights=[one.rows for one in bins]
        )
        return f"Predicted and observed rates differ by {figure(100 * gap, 2)} points on average."
    off = sum(not one.lower <= one.stated <= one.upper for one in bins)
    rate = f"the {_bars(tested)} on the event rate"
    if not off:
        return f"In every bin, the predicted probability lies within {rate}."
    return (
        f"In {off} of {counted(len(bins), 'bin')}, the predicted probability lies outside {rate}."
    )


def _chart(tested: Evaluation, bins: Sequence[Bin], about: str) -> Chart:
    names = list(asdict(bins[0]))[: None if tested.held_out else -2]
    numbers = {name: [getattr(one, name) for one in bins] for name in names}
    stated, observed = numbers["stated"], numbers["observed"]
    top = max(*stated, *numbers.get("upper", observed))
    series = [Series([0, top], [0, top], GREY, "dashed", "perfect")]
    if tested.held_out:
        ends = np.ravel([(one.lower, one.upper, np.nan) for one in bins])
        series.append(Series(np.repeat(stated, 3), ends, BLUE, "whiskers", _bars(tested)))
    series.append(Series(stated, observed, BLUE, "marked", "model"))
    of = "the likeliest class" if tested.outcomes.positive is None else tested.label()
    x, y = share_scale(f"predicted probability of {of}", top), share_scale("observed rate", top)
    return chart(series, x, y, about, numbers=numbers)


def _note(tested: Evaluation) -> str:
    notes = ["The bins hold equal counts of development rows."]
    if tested.edges == FIXED_EDGES:
        notes = ["The bins are the same for every table."]
    if tested.certified:
        notes.append(f"The limits of all bins hold together with {tested.sure}.")
    else:
        notes.append("These are estimates.")
    return " ".join(notes)
