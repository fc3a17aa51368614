"""Where a model errs: confusion matrix, ROC and calibration, or residuals."""

from collections.abc import Sequence

import numpy as np

from eout.arrays import Bools, Floats
from eout.measures.outcomes import Outcomes
from eout.model.model import rule_of
from eout.palette import BLUE, GREY, INK, PALETTE
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.run import Background, FitRun
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart, share_scale
from eout.report.svg.plot import Series
from eout.report.units import cut
from eout.results import ClassRate
from eout.text import counted, figure, percent, quoted

MOST_MATRIX_CLASSES = 12
MOST_LISTED_CLASSES = 30
MOST_POINTS = 400
DIAGONAL = ([0, 1], [0, 1])


def performance_section(run: FitRun, background: Background) -> Section:
    model, held = background.tested, background.held
    truth, outputs, fair = background.diagnosis.out_of_fold()
    predicted = rule_of(model).decide(outputs) if model.classes else outputs[:, 0]
    folded = Outcomes.of(truth, predicted, labels=model.classes)
    caveat = "The learner was" if fair else "The learner and its columns were"
    where = in_folds = (
        f"On {len(truth):,} development rows, each predicted out of fold. {caveat} chosen on these "
        "rows, so this is optimistic."
    )
    if held is not None:
        before = ", by the model before its refit" if run.refitted else ""
        where = f"On the {len(held.truth):,} held-out rows{before}."
    panels: list[Panel | None]
    if not model.classes:
        panels = [*residual_panels(held or folded, model.target, where)]
    else:
        rates = () if run.assessment is None else run.assessment.class_rates
        panels = [confusion_panel(held or folded, rates, where)]
        if model.has_probabilities and model.features:
            panels.append(roc_panel(folded, outputs, in_folds))
            panels.append(calibration_panel(folded, outputs, in_folds))
    return Section("Where it errs", list(filter(None, panels)))


def confusion_panel(outcomes: Outcomes, rates: Sequence[ClassRate], where: str) -> Panel:
    names = [cut(label, 40) for label in (*outcomes.labels, *outcomes.unseen)]
    k = len(names)
    cells = outcomes.truth.astype(np.intp) * k + outcomes.predicted.astype(np.intp)
    counts = np.bincount(cells, minlength=k * k).reshape(k, k)
    sizes, mistakes = counts.sum(axis=1), counts - np.diag(counts.diagonal())
    true, said = divmod(int(mistakes.argmax()), k)
    sentence = f"The model made no mistake on these {len(cells):,} rows."
    if mistakes.any():
        sentence = (
            f"The commonest mistake is to answer {quoted(names[said])} where the truth is "
            f"{quoted(names[true])}: {mistakes[true, said]:,} of "
            f"{counted(int(mistakes.sum()), 'mistake')} in {len(cells):,} rows."
        )
    limits = any(rate.upper is not None for rate in rates)

    def rate(code: int) -> list[Cell | str]:
        wrong = percent(mistakes[code].sum() / sizes[code]) if sizes[code] else "no rows"
        # A class that only the hold-out has gets no limit.
        upper = rates[code].upper if code < len(rates) else None
        return [wrong, *["" if upper is None else percent(upper, up=True)] * limits]

    def cell(code: int, other: int) -> Cell:
        count = int(counts[code, other])
        if not count:
            return Cell("0", tone="faint")
        shade = (count / sizes[code]) ** 0.5
        return Cell(f"{count:,}", shade=shade, tone="good" if code == other else "bad")

    note, tail = where, ["Wrong", *["At most"] * limits]
    if k <= MOST_MATRIX_CLASSES:
        head = ["Truth ↓ answer →", *(cut(name, 16) for name in names), *tail]
        rows = [Row([names[i], *(cell(i, j) for j in range(k)), *rate(i)]) for i in range(k)]
        table = Table(head, rows)
    else:
        worst = np.argsort(-mistakes.sum(axis=1), kind="stable")[:MOST_LISTED_CLASSES].tolist()
        usual = [names[row.argmax()] if row.any() else "" for row in mistakes]
        rows = [Row([names[i], usual[i], f"{sizes[i]:,}", *rate(i)]) for i in worst]
        table = Table(["Truth", "Most often mistaken for", "Rows", *tail], rows, 2)
        note += f" The {len(worst)} of {k:,} classes with most mistakes." * (k > len(worst))
    if limits:
        note += (
            " The limits of all classes hold at once, as a statement apart from the certificate."
        )
        if outcomes.draws.unit == "groups":
            note += " In them each group counts once, however many rows it has."
    return Panel("Confusion matrix", sentence, tables=[table], note=note)


def roc(positive: Bools, scores: Floats) -> tuple[Floats, Floats, float]:
    """False and true positive rates at every threshold, and the area under their curve.

    >>> roc(np.array([False, True, False, True]), np.array([0.1, 0.4, 0.4, 0.9]))[2]
    0.875
    """
    order = np.argsort(-scores, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    hits = np.append(0, np.cumsum(positive[order])[ends])
    alarms = np.append(0, ends + 1) - hits
    false, true = alarms / alarms[-1], hits / hits[-1]
    return false, true, float(np.trapezoid(true, false))


def roc_panel(outcomes: Outcomes, probabilities: Floats, where: str) -> Panel | None:
    truth, k = outcomes.truth, probabilities.shape[1]
    sizes = np.bincount(truth, minlength=k)
    codes = [code for code in range(int(k == 2), k) if 0 < sizes[code] < len(truth)]
    if not codes:
        return None
    curves = {code: roc(truth == code, probabilities[:, code]) for code in codes}
    hardest = sorted(codes, key=lambda code: curves[code][2])
    series = [Series(*DIAGONAL, GREY, "dashed", "chance")]
    for code, colour in zip(sorted(hardest[: len(PALETTE)]), PALETTE, strict=False):
        false, true, area = curves[code]
        name = f"{cut(outcomes.labels[code], 24)} ({area:.2f})" if k > 2 else "model"
        kept = np.unique(np.linspace(0, len(false) - 1, MOST_POINTS).astype(int))
        series.append(Series(false[kept], true[kept], colour, "line", name))
    label, area = quoted(outcomes.labels[hardest[0]], 40), curves[hardest[0]][2]
    note = where
    if k == 2:
        said = outcomes.predicted == 1
        point = [said[truth == 0].mean()], [said[truth == 1].mean()]
        series.append(Series(*point, INK, "ring", "threshold in use"))
        sentence = (
            f"The area under the curve is {area:.3f}: that often, a {label} row gets a higher "
            "probability than another row. Chance gives 0.5."
        )
    else:
        sentence = f"{label} is the hardest to tell from the rest, with an area of {area:.3f}."
        note += f" The {len(PALETTE)} hardest classes are drawn." * (len(codes) > len(PALETTE))
    x, y = share_scale("false positive rate"), share_scale("true positive rate")
    return Panel("ROC curve", sentence, [chart(series, x, y, sentence)], note=note, wide=False)


def calibration_panel(outcomes: Outcomes, probabilities: Floats, where: str) -> Panel:
    """For more than two classes, of the probability of the likeliest."""
    two = probabilities.shape[1] == 2
    said = probabilities[:, 1] if two else probabilities.max(axis=1)
    happened = outcomes.truth == (1 if two else probabilities.argmax(axis=1))
    count = int(np.clip(len(said) ** 0.5 / 3, 3, 10))
    bins = np.unique(np.minimum(said * count, count - 1).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins)
    stated, seen = np.bincount(bins, said) / sizes, np.bincount(bins, happened) / sizes
    gap = float(np.abs(stated - seen) @ sizes / len(said))
    # The mean absolute value of a normal gap, for probabilities that are exactly right.
    chance = float(np.sqrt(np.bincount(bins, said * (1 - said)) * 2 / np.pi).sum() / len(said))
    verdict = "about what chance alone gives" if gap <= 2 * chance else "more than chance explains"
    sentence = (
        f"Stated probabilities miss the observed rates by {figure(100 * gap, 2)} points on "
        f"average, {verdict} on this many rows."
    )
    drawn = sizes >= min(5, sizes.max())
    series = [
        Series(*DIAGONAL, GREY, "dashed", "perfect"),
        Series(stated[drawn], seen[drawn], BLUE, "marked", "model"),
    ]
    of = quoted(outcomes.labels[1], 24) if two else "the likeliest class"
    x, y = share_scale(f"stated probability of {of}"), share_scale("observed rate")
    note = f"{where} In {count} equal bands; those of under 5 rows are not drawn."
    return Panel("Calibration", sentence, [chart(series, x, y, sentence)], note=note, wide=False)


def residual_panels(outcomes: Outcomes, target: str, where: str) -> list[Panel]:
    known = np.isfinite(outcomes.truth) & np.isfinite(outcomes.predicted)
    truth, predicted = outcomes.truth[known], outcomes.predicted[known]
    if not len(truth):
        return []
    misses, name = truth - predicted, cut(target, 28)
    some = slice(None, None, -(-len(truth) // MOST_POINTS))
    sampled = f" {len(truth[some]):,} of {len(truth):,} are drawn." * (len(truth) > MOST_POINTS)
    typical, most = np.quantile(np.abs(misses), [0.5, 0.9], method="inverted_cdf")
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
    )
    second = _describe_residuals(predicted, misses)
    across = [predicted[some].min(), predicted[some].max()]
    residuals = chart(
        [
            Series(across, [0, 0], GREY, "dashed"),
            Series(predicted[some], misses[some], BLUE, "dots"),
        ],
        Scale.linear(f"predicted {name}", across),
        Scale.linear("actual − predicted", np.append(misses[some], 0)),
        second,
    )
    note = where + sampled
    return [
        Panel("Predicted and actual", first, [scatter], note=note, wide=False),
        Panel("Residuals", second, [residuals], note=note, wide=False),
    ]


def _describe_residuals(predicted: Floats, misses: Floats) -> str:
    mean = float(misses.mean())
    sentence = (
        f"Predictions are {figure(abs(mean), 2)} too {'low' if mean > 0 else 'high'} on average"
    )
    if len(misses) < 30 or predicted.min() == predicted.max():
        return f"{sentence}."
    thirds = np.array_split(np.abs(misses)[np.argsort(predicted, kind="stable")], 3)
    return (
        f"{sentence}. They miss by {figure(thirds[0].mean())} in the lowest third, and by "
        f"{figure(thirds[2].mean())} in the highest."
    )
