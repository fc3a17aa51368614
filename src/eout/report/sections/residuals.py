"""A regression's predictions against the truth, and its residuals."""

import numpy as np

from eout.arrays import Floats
from eout.palette import BLUE, GREY
from eout.report.blocks import Panel
from eout.report.evaluation import Evaluation
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart
from eout.report.svg.plot import Series
from eout.report.units import cut
from eout.text import figure

MOST_POINTS = 400


def residual_panels(tested: Evaluation) -> list[Panel]:
    outcomes = tested.outcomes
    known = np.isfinite(outcomes.truth) & np.isfinite(outcomes.predicted)
    truth, predicted = outcomes.truth[known], outcomes.predicted[known]
    if not len(truth):
        return []
    misses, name = truth - predicted, cut(tested.target, 28)
    some = np.unique(np.linspace(0, len(truth) - 1, MOST_POINTS).round().astype(int))
    weights, drawn = outcomes.draws.weights[known], len(truth[some])
    note = f"{drawn:,} of the {len(truth):,} rows are drawn." if drawn < len(truth) else ""
    typical, most = np.quantile(np.abs(misses), [0.5, 0.9], method="inverted_cdf", weights=weights)
    ends = [
        min(truth[some].min(), predicted[some].min()),
        max(truth[some].max(), predicted[some].max()),
    ]
    first = (
        f"Half of the predictions are within {figure(typical)} of the truth, and nine in ten "
        f"within {figure(most)}."
    )
    scatter = chart(
        [
            Series(ends, ends, GREY, "dashed", "perfect"),
            Series(predicted[some], truth[some], BLUE, "dots"),
        ],
        Scale.linear(f"predicted {name}", ends),
        Scale.linear("actual", ends),
        first,
        numbers={"predicted": predicted[some], "actual": truth[some]},
    )
    second = _describe_residuals(predicted, misses, weights)
    across = [predicted[some].min(), predicted[some].max()]
    residuals = chart(
        [
            Series(across, [0, 0], GREY, "dashed"),
            Series(predicted[some], misses[some], BLUE, "dots"),
        ],
        Scale.linear(f"predicted {name}", across),
        Scale.linear("actual − predicted", np.append(misses[some], 0)),
        second,
        numbers={"predicted": predicted[some], "residual": misses[some]},
    )
    return [
        Panel("Predicted and actual", first, [scatter], note=note, wide=False),
        Panel("Residuals", second, [residuals], note=note, wide=False),
    ]


def _describe_residuals(predicted: Floats, misses: Floats, weights: Floats) -> str:
    mean = float(np.average(misses, weights=weights))
    sentence = (
        f"Predictions are {figure(abs(mean), 2)} too {'low' if mean > 0 else 'high'} on average"
    )
    if len(misses) < 30 or predicted.min() == predicted.max():
        return f"{sentence}."
    thirds = np.array_split(np.argsort(predicted, kind="stable"), 3)
    low, _, high = (np.average(np.abs(misses[own]), weights=weights[own]) for own in thirds)
    return (
        f"{sentence}. The mean absolute error is {figure(low)} for the lowest third of "
        f"predictions, and {figure(high)} for the highest."
    )
