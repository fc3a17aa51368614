"""Cumulative gains, and the Kolmogorov-Smirnov (KS) distance between the classes' scores."""

import numpy as np

from eout.measures.curves import Curve
from eout.palette import BLUE, GREY, INK, ORANGE
from eout.report.blocks import Panel, Row, Table
from eout.report.evaluation import Evaluation
from eout.report.svg.charts import chart, share_scale, thinned
from eout.report.svg.plot import Series
from eout.text import figure, percent

MOST_POINTS = 160


def _curve(tested: Evaluation) -> Curve | None:
    positive = tested.outcomes.positive
    return None if positive is None else tested.curves.get(positive)


def _outputs(tested: Evaluation) -> str:
    """Probabilities are not called scores, since a scorecard's score falls as they rise."""
    return "scores" if tested.outcomes.probabilities is None else "probabilities"


def _top(tested: Evaluation) -> str:
    return f"share of rows, highest {_outputs(tested)} first"


def gains_panel(tested: Evaluation) -> Panel | None:
    if (curve := _curve(tested)) is None:
        return None
    label, top = tested.label(), curve.gain(0.1)
    sentence = (
        f"The tenth of the rows with the highest {_outputs(tested)} holds {percent(top)} of the "
        f"{label} rows, a lift of {figure(top / 0.1, 2)}."
    )
    kept = thinned(curve.flagged, curve.recall, MOST_POINTS)
    x, y = curve.flagged[kept], curve.recall[kept]
    series = [
        Series([0, 1], [0, 1], GREY, "dashed", "chance"),
        Series([0, curve.prevalence, 1], [0, 1, 1], ORANGE, "dashed", "perfect"),
        Series(x, y, BLUE, "line", "model"),
    ]
    numbers = {"threshold": curve.thresholds[kept], "share flagged": x, "recall": y}
    across = share_scale(_top(tested))
    drawn = chart(series, across, share_scale("recall"), sentence, numbers=numbers)
    rows = [
        Row([percent(share), percent(curve.gain(share)), figure(curve.gain(share) / share, 2)])
        for share in np.arange(1, 10) / 10
    ]
    table = Table(["Top rows", "Recall", "Lift"], rows, folded="Gains by decile")
    return Panel("Cumulative gains", sentence, [drawn], [table], wide=False)


def ks_panel(tested: Evaluation) -> Panel | None:
    if (curve := _curve(tested)) is None:
        return None
    label, at = tested.label(), int(curve.separation.argmax())
    x, own, others = curve.flagged, curve.recall, curve.false_positive_rate
    sentence = "KS 0: the two classes have the same scores."
    if at and np.isinf(curve.thresholds[at]):
        sentence = (
            f"KS {figure(curve.separation[at])}. This gap comes from the rows without a finite "
            "score, and says nothing of the others."
        )
    elif at:
        sentence = (
            f"KS {figure(curve.separation[at])}: {percent(own[at])} of the {label} rows have "
            f"{_outputs(tested)} of {figure(curve.thresholds[at])} or more, against "
            f"{percent(others[at])} of the others."
        )
    kept = np.union1d(thinned(others, own, MOST_POINTS), [at])
    series = [
        Series(x[kept], own[kept], BLUE, "line", f"{label} rows"),
        Series(x[kept], others[kept], ORANGE, "line", "other rows"),
        Series([x[at]] * 2, [others[at], own[at]], INK, "whiskers", "largest gap"),
    ]
    numbers = {
        "threshold": curve.thresholds[kept],
        "share flagged": x[kept],
        "recall": own[kept],
        "false positive rate": others[kept],
    }
    up = share_scale("share of the class reached")
    drawn = chart(series, share_scale(_top(tested)), up, sentence, numbers=numbers)
    return Panel("Kolmogorov-Smirnov distance", sentence, [drawn], wide=False)
