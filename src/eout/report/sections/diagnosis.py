"""The diagnosis: a panel for each of its parts, with a sentence on what it shows for this table."""

from collections.abc import Collection, Sequence

import numpy as np

from eout.diagnose.decomposition import BiasVariance
from eout.diagnose.diagnosis import CONDITIONAL, Diagnosis
from eout.diagnose.stability import Stability
from eout.diagnose.sweeps import Sweep
from eout.diagnose.yardstick import is_share, title_of, worded
from eout.palette import BLUE, GREY, INK, ORANGE
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart, in_percent
from eout.report.svg.plot import Series
from eout.report.units import cut
from eout.text import capitalised, counted, figure, percent

MOST_COLUMNS = 15
# Half of the models vote on each row, and a majority takes several votes.
FEWEST_VOTES = 10
PARAMETERS = {
    "alpha": "penalty",
    "shrinkage": "shrinkage",
    "rounds": "boosting rounds",
    "leaves": "leaves",
    "features": "columns",
}
ORDERS = {
    "search": "in the order of the search",
    "reliance": "by how much the full model relies on them, ranked again in each resample",
    "importance": "by their importance in a forest, ranked again in each resample",
    "information": "by mutual information, ranked again in each resample",
    "correlation": "by correlation with the target, ranked again in each resample",
}
PROCEDURES = {
    "forward": "Forward search, to the same number of columns,",
    "backward": "Backward search, to the same number of columns,",
    "importance": "The ranking by importance in a forest",
    "information": "The ranking by mutual information",
    "learner": "The learner, which leaves columns out by itself,",
}


def diagnosis_section(diagnosis: Diagnosis, features: Collection[str], rows: int) -> Section:
    """For a model of these features, chosen on this many development rows."""
    recommendation = diagnosis.recommendation
    advice = recommendation.advice.split(":")[0]
    lead, headline = recommendation.reason, f"{capitalised(advice)}."
    if (needed := diagnosis.rows_needed) is not None:
        lead += f" {needed.statement}"
        if needed.upper is not None:
            lead += " To certify that, the true error must be somewhat lower still."
    panels = [
        _curve(diagnosis),
        _bias_variance(diagnosis.bias_variance, diagnosis.conditional),
        _sweep(diagnosis.against_penalty),
        _sweep(diagnosis.against_features),
        _stability(diagnosis, features, rows) if features else None,
    ]
    return Section("What would improve it", list(filter(None, panels)), lead, headline)


def _error_scale(name: str, errors: Sequence[float]) -> Scale:
    """From 0, so that a small difference looks small. One wild error does not flatten the rest."""
    top = min(float(np.max(errors)), 8 * float(np.quantile(errors, 0.75)) or np.inf)
    return Scale.linear(title_of(name), [0, top or 0.1], in_percent if is_share(name) else None)


def _curve(diagnosis: Diagnosis) -> Panel:
    curve, title = diagnosis.learning_curve, "Learning curve"
    if len(curve.sizes) < 2:
        return Panel(title, "There are too few rows to draw one.", wide=False)
    name, sizes = curve.loss, curve.sizes
    series = [
        Series(sizes, curve.validation, BLUE, "marked", "validation"),
        Series(sizes, curve.training, ORANGE, "marked", "training"),
    ]
    sentence = (
        f"From {sizes[0]:,} to {sizes[-1]:,} training rows the {title_of(name)} goes from "
        f"{worded(curve.validation[0], name)} to {worded(curve.validation[-1], name)}"
    )
    errors, last, tables = [*curve.validation, *curve.training], sizes[-1], []
    if curve.forecasts:
        factors = np.geomspace(sizes[-1] / curve.rows, curve.forecasts[-1].factor, 12)
        ahead = list(filter(None, map(curve.forecast, factors.tolist())))
        rows, upper = [one.rows for one in ahead], [one.upper for one in ahead]
        band = [*upper, *(one.lower for one in reversed(ahead))]
        series += [
            Series(rows, [one.error for one in ahead], BLUE, "dashed", "forecast"),
            Series([*rows, *rows[::-1]], band, BLUE, "area", "likely range"),
        ]
        errors, last = [*errors, *upper[:1]], rows[-1]
        body = [
            Row(
                [
                    f"{one.rows:,} ({one.factor:g}×)",
                    worded(one.error, name),
                    f"{worded(one.lower, name)} to {worded(one.upper, name)}",
                ]
            )
            for one in curve.forecasts
        ]
        tables = [Table(["Training rows", "Forecast", "Likely range"], body)]
        sentence += "." if diagnosis.signal else ", not clearly below a constant answer's."
    else:
        sentence += "; that is too short a range to forecast from."
    if (constant := diagnosis.constant_error) <= 1.5 * max(errors):
        series.append(Series([sizes[0], last], [constant] * 2, GREY, "dashed", "constant answer"))
        errors.append(constant)
    x = Scale.logarithmic("training rows", [sizes[0], last])
    drawn = chart(series, x, _error_scale(name, errors), sentence)
    return Panel(title, sentence, [drawn], tables, note=diagnosis.method, wide=False)


def _bias_variance(parts: BiasVariance | None, conditional: bool) -> Panel | None:
    if parts is None:
        return None
    classes, most = is_share(parts.loss), max(parts.error, parts.bias) or 1.0

    combined = "majority vote" if classes else "mean prediction"

    def row(name: str, note: str, value: float, sign: str = "", marked: bool = False) -> Row:
        amount = Cell(sign + worded(value, parts.loss), bar=value / most)
        return Row([Cell(name, note), amount], marked)

    rows = [row("Bias and noise", f"the error of the models' {combined}", parts.bias)]
    if classes:
        rows += [
            row("Harmful variance", "single fits err where the vote is right", parts.harmful, "+"),
            row(
                "Helpful variance", "single fits are right where the vote errs", parts.helpful, "−"
            ),
        ]
    else:
        rows += [row("Variance", "the spread of single fits around that mean", parts.variance, "+")]
    rows += [row("Error rate" if classes else "Mean squared error", "", parts.error, marked=True)]
    net = max(parts.error - parts.bias, 0) / (parts.error or 1)
    if not parts.error:
        sentence = "These models made no mistakes, so there is nothing to split."
    elif classes and parts.rounds < FEWEST_VOTES:
        sentence = (
            f"Models trained on different rows disagree with their majority vote on "
            f"{worded(parts.variance, parts.loss)} of rows. There are too few models to say how "
            "much of that is harmful, and the bias is overstated."
        )
    elif net >= 0.25:
        sentence = f"{net:.0%} of the error is variance: it depends on which rows train the model."
    else:
        sentence = (
            f"{1 - net:.0%} of the error is bias or noise, which averaging models trained on "
            "different rows would not remove."
        )
    note = (
        f"From {parts.rounds} models of {parts.rows:,} rows each, on rows that they did not train "
        "on. With fewer rows than the saved model, they err more than it does. On real data, bias "
        "cannot be told from noise." + (CONDITIONAL if conditional else "")
    )
    table = Table(["Part", "Size"], rows)
    return Panel("Bias and variance", sentence, tables=[table], note=note, wide=False)


def _sweep(sweep: Sweep | None) -> Panel | None:
    if sweep is None:
        return None
    name, chosen, values = sweep.loss, sweep.chosen, sweep.values
    parameter, errors = PARAMETERS.get(sweep.parameter, sweep.parameter), sweep.validation

    def at(i: int) -> str:
        if sweep.parameter == "features":
            return counted(int(values[i]), "column")
        value = figure(values[i])
        return f"a {parameter} of {value}" if values[0] > values[-1] else f"{value} {parameter}"

    best = int(np.argmin(errors))
    given = f"up to {at(chosen)}" if sweep.parameter == "features" else at(chosen)
    sentence = f"With {given}, as chosen, the {title_of(name)} is {worded(errors[chosen], name)}"
    # The best of several choices needs a wider margin than one fixed beforehand.
    if errors[chosen] - errors[best] > 3 * sweep.margins[best]:
        sentence += f"; {at(best)} did better on these resamples ({worded(errors[best], name)})."
    elif errors[0] - errors[chosen] > 2 * sweep.margins[0]:
        sentence += f", against {worded(errors[0], name)} with {at(0)}"
        sentence += "; no other choice does clearly better."
    else:
        sentence += "; no other choice does clearly better."
    series = [
        Series(values, errors, BLUE, "marked", "validation"),
        Series(values, sweep.training, ORANGE, "marked", "training"),
        Series([values[chosen]], [errors[chosen]], INK, "ring", "chosen"),
    ]
    falling = values[0] > values[-1]
    x = Scale.logarithmic(f"{parameter} (simpler to richer)" if falling else parameter, values)
    drawn = chart(series, x, _error_scale(name, [*errors, *sweep.training]), sentence)
    resamples = counted(sweep.rounds, "resample")
    note = f"The {sweep.learner.replace('_', ' ')} learner, on {resamples} of {sweep.rows:,} rows."
    if sweep.order is not None:
        note += f" Columns are added {ORDERS[sweep.order]}."
    title = f"Error against the {'' if falling else 'number of '}{parameter}"
    note += CONDITIONAL if sweep.conditional else ""
    return Panel(title, sentence, [drawn], note=note, wide=False)


def _stability(diagnosis: Diagnosis, features: Collection[str], development: int) -> Panel:
    title, found = "How often each column is chosen", diagnosis.stability
    if found is None:
        return Panel(
            title, "Not measured: no columns were chosen, or repeating that takes too long."
        )
    if found.procedure == "correlation":
        return _strongest(title, found)
    own = set(features)
    shares = found.shares | {name: 0.0 for name in features if name not in found.shares}
    steady = sum(shares[name] > 0.5 for name in own)
    sentence = (
        f"{steady or 'None'} of the model's {counted(len(own), 'column')} "
        f"{'was' if steady <= 1 else 'were'} chosen again in most resamples"
    )
    if steady < len(own) and found.rows < development / 4:
        sentence += (
            f". To save time, each resample had only {found.rows:,} of the {development:,} rows. "
            "With so few the choice varies more, and columns of many levels are passed over"
        )
    elif steady < len(own) / 2:
        sentence += ": other rows would give a different list, so do not read much into this one"
    rows = [
        Row(
            [
                cut(name),
                "yes" if name in own else Cell("no", tone="faint"),
                Cell(percent(round(share, 2)), bar=share, tone="" if name in own else "faint"),
            ]
        )
        for place, (name, share) in enumerate(shares.items())
        if name in own or place < MOST_COLUMNS
    ]
    head = ["Column", "In the model", "Chosen in"]
    tables = [Table(head, rows[:MOST_COLUMNS], 2)]
    if rest := rows[MOST_COLUMNS : 10 * MOST_COLUMNS]:
        tables.append(Table(head, rest, 2, f"{len(rest):,} more of the model's columns"))
    note = (
        f"{PROCEDURES[found.procedure]} was repeated on {found.rounds} resamples of "
        f"{found.rows:,} rows; {counted(len(found.shares), 'column')} came up at least once. "
        "Correlated columns can replace one another."
    )
    return Panel(title, f"{sentence}.", tables=tables, note=note)


def _strongest(title: str, found: Stability) -> Panel:
    count = round(sum(found.shares.values()))
    sentence = (
        "The model uses every usable column. The table shows how often each is among the "
        f"{count:,} that are most correlated with the target."
    )
    rows = [
        Row([cut(name), Cell(percent(round(share, 2)), bar=share)])
        for name, share in list(found.shares.items())[:MOST_COLUMNS]
    ]
    note = (
        f"Each column is judged alone, by its correlation with the target, on {found.rounds} "
        f"resamples of {found.rows:,} rows. With --max-features the model itself must choose."
    )
    return Panel(title, sentence, tables=[Table(["Column", "Share of resamples"], rows)], note=note)
