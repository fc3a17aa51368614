"""The ROC and precision-recall curves."""

from collections.abc import Callable

import numpy as np

from eout.arrays import Floats
from eout.measures.curves import Curve
from eout.measures.outcomes import Outcomes
from eout.palette import GREY, INK, PALETTE
from eout.report.blocks import Chart, Panel
from eout.report.evaluation import Evaluation
from eout.report.svg.charts import chart, share_scale, thinned
from eout.report.svg.plot import Series
from eout.report.units import cut
from eout.text import figure, percent

MOST_POINTS = 240


def in_use(outcomes: Outcomes) -> Curve | None:
    """A curve whose second point is the model's own decisions. None if it flags nothing."""
    if not outcomes.decides or outcomes.positive is None or not outcomes.flagged.any():
        return None
    return Curve.of(1.0 * outcomes.flagged, outcomes.is_positive, outcomes.draws.weights)


def roc_panel(tested: Evaluation) -> Panel | None:
    if not (curves := tested.curves):
        return None
    code = min(curves, key=lambda code: curves[code].auc)
    label, area = tested.label(code), curves[code].auc
    sentence = (
        f"AUC {figure(area)}: a random {label} row outranks a random other row {percent(area)} of "
        "the time. Chance gives 0.5."
    )
    if len(curves) > 1:
        sentence = f"{label} is the hardest class to tell from the rest: its AUC is {figure(area)}."
    chance = Series([0, 1], [0, 1], GREY, "dashed", "chance")
    axes = {"false positive rate": lambda c: c.false_positive_rate, "recall": lambda c: c.recall}
    drawn = _curves_chart(tested, axes, lambda curve: curve.auc, [chance], sentence)
    return Panel("ROC curve", sentence, [drawn], note=_note(tested, "AUC"), wide=False)


def precision_recall_panel(tested: Evaluation) -> Panel | None:
    if not (curves := tested.curves):
        return None
    code = min(_drawn(tested), key=lambda code: curves[code].average_precision)
    label, curve = tested.label(code), curves[code]
    lead = "The lowest average precision here" if len(curves) > 1 else "The average precision"
    sentence = (
        f"{lead} is {figure(curve.average_precision)}, for {label}. Chance gives that class's "
        f"share of the rows, {figure(curve.prevalence)}."
    )
    chance = [Series([0, 1], [curve.prevalence] * 2, GREY, "dashed", "chance")]
    axes = {"recall": lambda c: c.recall, "precision": lambda c: c.precision}
    guides = chance if len(curves) == 1 else []
    drawn = _curves_chart(tested, axes, lambda curve: curve.average_precision, guides, sentence)
    note = _note(tested, "average precision")
    return Panel("Precision-recall curve", sentence, [drawn], note=note, wide=False)


def _drawn(tested: Evaluation) -> list[int]:
    """The classes of least AUC, as many as there are colours."""
    return sorted(sorted(tested.curves, key=lambda code: tested.curves[code].auc)[: len(PALETTE)])


def _note(tested: Evaluation, summary: str) -> str:
    if len(tested.curves) == 1:
        return ""
    some = f"The {len(PALETTE)} classes with the lowest AUC are drawn, each"
    lead = some if len(tested.curves) > len(PALETTE) else "Each class is drawn"
    return f"{lead} against all the others, with its {summary} in brackets."


def _curves_chart(
    tested: Evaluation,
    axes: dict[str, Callable[[Curve], Floats]],
    summary: Callable[[Curve], float],
    guides: list[Series],
    about: str,
) -> Chart:
    """`axes` names the two coordinates of a curve, across and up."""
    series, codes, labels = [*guides], _drawn(tested), tested.outcomes.labels
    numbers: dict[str, list[object]] = {name: [] for name in ("class", "threshold", *axes)}
    for code, colour in zip(codes, PALETTE, strict=False):
        curve = tested.curves[code]
        x, y = (coordinate(curve) for coordinate in axes.values())
        kept = thinned(x, y, MOST_POINTS // min(len(codes), 2))
        name = f"{cut(labels[code], 24)} ({summary(curve):.2f})" if len(codes) > 1 else "model"
        series.append(Series(x[kept], y[kept], colour, "line", name))
        columns = np.full(len(x), labels[code], object), curve.thresholds, x, y
        for values, column in zip(numbers.values(), columns, strict=True):
            values += column[kept].tolist()
    if (point := in_use(tested.outcomes)) is not None:
        x, y = (coordinate(point)[1:2] for coordinate in axes.values())
        series.append(Series(x, y, INK, "ring", "decisions in use"))
    across, up = map(share_scale, axes)
    return chart(series, across, up, about, numbers=numbers)
