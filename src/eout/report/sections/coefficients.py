"""A linear model's coefficients, as a table for a paper."""

import polars as pl

from eout.diagnose.coefficients import Coefficients, Effect
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.units import cut
from eout.table.csv.writer import to_csv
from eout.text import counted, exact_percent, figure, quoted

SHOWN_ROWS = 40
LISTED_ROWS = 600
_PROBLEMS = {
    "separation": "separates the classes",
    "collinear": "collinear with other terms",
    "held": "held at 0 by --monotone",
}


def coefficients_panel(coefficients: Coefficients, target: str) -> Panel:
    effects, base = coefficients.effects, coefficients.reference_label
    labels = list(dict.fromkeys(one.label for one in effects))
    kind = "credible interval" if coefficients.intervals == "credible" else "interval"
    figures = {
        "Odds ratio" if base else "Effect": _main,
        f"{exact_percent(coefficients.confidence)} {kind}": _interval,
        "Log-odds": lambda one: _number(one.estimate) if base else "",
        "Standard error": lambda one: _number(one.standard_error),
        "p-value": _p_value,
    }
    figures = {
        name: word
        for i, (name, word) in enumerate(figures.items())
        if i == 0 or any(map(word, effects))
    }
    tables: list[Table] = []
    for label in labels[: max(LISTED_ROWS * len(labels) // len(effects), 1)]:
        own, rows, last = [one for one in effects if one.label == label][:LISTED_ROWS], [], ""
        for one in own:
            name, case = cut(one.column or "Intercept"), cut(one.term, 60) if one.column else ""
            again, last = one.column == last, one.column or ""
            said = Cell(case, _PROBLEMS[one.problem] if one.problem else "")
            cells = [word(one) for word in figures.values()]
            rows.append(Row(["" if again else name, said, *cells], joined=again))
        folded = counted(len(rows), "term") if len(effects) > SHOWN_ROWS else ""
        first = "Column"
        if len(labels) > 1:
            contrast = f"{quoted(label, 30)} against {quoted(base, 30)}"
            first, folded = (first, contrast) if folded else (contrast, "")
        saved = b"" if tables else _csv(effects)
        tables.append(Table([first, "Term", *figures], rows, 2, folded, saved))
    rows_used = counted(coefficients.rows, "training row")
    sentence = f"What each term adds to {quoted(target)}"
    if base is not None:
        whose = quoted(labels[0], 40) if len(labels) == 1 else "each class"
        sentence = f"How each term multiplies the odds of {whose} against {quoted(base, 40)}"
    notes = [*coefficients.notes, "The intercept is for a row of zeros and reference levels."]
    if sum(len(table.rows) for table in tables) < len(effects):
        notes.append("The other terms are in result.json.")
    return Panel(
        "Odds ratios" if base else "Effects",
        f"{sentence}, with the other columns held fixed, from {rows_used}.",
        tables=tables,
        note=" ".join(notes),
    )


def _number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else figure(value, digits).replace("-", "−")


def _ratio(value: float | None) -> str:
    """With the digits that it takes to show a ratio near 1, as for each dollar of an income.

    >>> _ratio(2.3456), _ratio(1.0000231)
    ('2.35', '1.000023')
    """
    gap = abs((value or 0) - 1)
    return _number(value, 3 + sum(0 < gap < 10.0**-power for power in range(1, 12)))


def _main(effect: Effect) -> str:
    if effect.kind == "reference":
        return "reference"
    return _number(effect.estimate) if effect.label is None else _ratio(effect.odds_ratio)


def _interval(effect: Effect) -> str:
    if effect.label is None:
        return " to ".join(map(_number, effect.interval or ()))
    return " to ".join(map(_ratio, effect.odds_ratio_interval or ()))


def _p_value(effect: Effect) -> str:
    p = effect.p_value
    return "" if p is None else "< 0.001" if p < 0.001 else figure(p, 2)


def _csv(effects: tuple[Effect, ...]) -> bytes:
    def flat(one: Effect) -> dict[str, object]:
        cells = vars(one).copy()
        for name, prefix in (("interval", ""), ("odds_ratio_interval", "odds_ratio_")):
            cells[f"{prefix}lower"], cells[f"{prefix}upper"] = cells.pop(name) or (None, None)
        return cells

    frame = pl.DataFrame(list(map(flat, effects)), infer_schema_length=None)
    return to_csv(frame.select(name for name, kind in frame.schema.items() if kind != pl.Null))[0]
