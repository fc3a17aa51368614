"""Measures, subgroups, gates and guarantees as sentences, for the terminal and the page."""

from collections.abc import Iterator, Mapping, Sequence

from eout.measures.registry import MEASURES
from eout.report.units import cut
from eout.results import Details, Gap, Guarantee, Measured, Requirement
from eout.text import capitalised, counted, exact_percent, figure, listed, lowered, quoted

MOST_LEVELS = 12
# More subgroups than this are printed as a table, with one line for each.
MOST_SENTENCES = 5
# A subgroup is called small if a measure rests on fewer draws than this.
SMALL = 30


def measure_lines(
    measures: Sequence[Measured], positive: str | None, guarantee: Guarantee | None = None
) -> list[str]:
    """A line for each measure of all the rows. A reason that several share is given once."""
    whole = [one for one in measures if one.by is None]
    valued = [one for one in whole if one.observed is not None]
    reasons = {one.reason for one in valued}
    shared = valued[0].reason if len(valued) > 1 and len(reasons) == 1 else None
    lines = [
        _line(one, guarantee) + (f"; {one.reason}" if one.reason != shared else "")
        for one in valued
    ]
    sided = [i for i, one in enumerate(valued) if one.name not in ("coverage", "answered_error")]
    if sided and positive is not None:
        lines[sided[0]] = f"for {quoted(positive, 30)}: {lines[sided[0]]}"
    lines += [f"each is {shared}"] if shared else []
    absent = [one for one in whole if one.observed is None]
    for reason in dict.fromkeys(one.reason for one in absent):
        titles = [MEASURES[one.name].title for one in absent if one.reason == reason]
        lines.append(f"{listed(titles)} not measured: {reason}")
    return lines


def covers_classes(measures: Sequence[Measured], details: Details) -> bool:
    """Whether recall and specificity already say how often each of two classes is wrong."""
    names = {one.name for one in measures if one.by is None and one.observed is not None}
    return len(details.class_rates) == 2 and names >= {"recall", "specificity"}


def interval_text(one: Measured) -> str:
    measure = MEASURES[one.name]
    low, high = one.interval or (0.0, None)
    return f"{measure.amount(low, down=True)} to {measure.amount(high, up=True)}"


def _line(one: Measured, guarantee: Guarantee | None) -> str:
    measure = MEASURES[one.name]
    line = f"{measure.title} {measure.amount(one.observed)}"
    if guarantee is not None and guarantee.covers(one.name):
        return f"{line}, under the guarantee above"
    limit = "" if one.limit is None else f", {measure.bound(one.limit)}"
    return f"{line} (interval {interval_text(one)}){limit}"


def by_subgroup(measures: Sequence[Measured]) -> dict[str, dict[str, list[Measured]]]:
    """The measures within subgroups, by column and then by level."""
    columns: dict[str, dict[str, list[Measured]]] = {}
    for one in measures:
        if one.by is not None:
            columns.setdefault(one.by.column, {}).setdefault(one.by.level, []).append(one)
    return columns


def subgroup_lines(measures: Sequence[Measured], gaps: Sequence[Gap]) -> Iterator[list[str]]:
    """The lines of each --by column: one for each subgroup, and then the largest gaps."""
    for column, levels in by_subgroup(measures).items():
        shown = dict(list(levels.items())[:MOST_LEVELS])
        if len(shown) > MOST_SENTENCES:
            lines = _level_table(column, shown)
        else:
            lines = [_level(column, name, own) for name, own in shown.items()]
        if len(levels) > MOST_LEVELS:
            more = counted(len(levels) - MOST_LEVELS, "more subgroup")
            lines.append(f"and {more}, in the report and the JSON")
        if own_gaps := [gap_text(gap) for gap in gaps if gap.column == column]:
            lines.append(f"largest gaps: {', '.join(own_gaps)}")
        yield lines


def is_small(measures: Sequence[Measured]) -> bool:
    """Whether any measure of one subgroup rests on few draws."""
    return min(one.n for one in measures) < SMALL


def _level(column: str, name: str, measures: Sequence[Measured]) -> str:
    figures = []
    for one in measures:
        measure = MEASURES[one.name]
        limit = "" if one.limit is None else f" ({measure.bound(one.limit)})"
        value = "none" if one.observed is None else measure.amount(one.observed)
        figures.append(f"{measure.title} {value}{limit}")
    fewest = min(one.n for one in measures)
    small = f" (small: n = {fewest:,} for one measure)" if is_small(measures) else ""
    return f"{column} {quoted(name, 40)}{small}: {', '.join(figures)}"


def _level_table(column: str, levels: Mapping[str, Sequence[Measured]]) -> list[str]:
    every = [one for own in levels.values() for one in own]
    kinds = [MEASURES[one.name] for one in next(iter(levels.values()))]
    rows = [[cut(column, 18), *(kind.title for kind in kinds)]]
    for name, own in levels.items():
        rows.append([cut(name, 18) + ("*" if is_small(own) else ""), *map(_figures, own)])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = []
    if any(one.limit is not None for one in every):
        notes.append("limits are in brackets")
        notes += [f"that on {kind.title} holds{kind.qualifier}" for kind in kinds if kind.qualifier]
    if is_small(every):
        notes.append(f"* marks a small subgroup, where a measure has n below {SMALL}")
    return [*lines, "; ".join(notes)] if notes else lines


def _figures(one: Measured) -> str:
    measure, lower = MEASURES[one.name], one.side == "lower"
    if one.observed is None:
        return "none"
    if one.limit is None:
        return measure.amount(one.observed)
    limit = measure.amount(one.limit, up=not lower, down=lower)
    return f"{measure.amount(one.observed)} ({'>=' if lower else '<='}{limit})"


def gap_amounts(gap: Gap) -> tuple[str, str | None]:
    """The observed gap with its unit, and its limit."""
    scale, unit = (100, " points") if MEASURES[gap.name].is_share else (1, "")
    limit = None if gap.limit is None else figure(scale * gap.limit, up=True)
    observed = figure(scale * gap.observed, 2)
    return observed + (unit.removesuffix("s") if observed == "1" else unit), limit


def gap_text(gap: Gap) -> str:
    observed, limit = gap_amounts(gap)
    measure = MEASURES[gap.name]
    bound = f" (at most {limit}{measure.qualifier})" if limit else ""
    return f"{measure.title} {observed}{bound}"


def gate_lines(requirements: Sequence[Requirement]) -> list[str]:
    """Whether a gate is met. Its limits are tested one by one, and so are a little tighter."""
    if not requirements:
        return []
    outcome = "met" if all(one.met for one in requirements) else "not met"
    tested = sum(one.limit is not None for one in requirements)
    how = ("", ", tested on its own", ", each tested on its own")[min(tested, 2)]
    return [f"{outcome}: {', '.join(map(_condition, requirements))}{how}"]


def required_amount(condition: Requirement) -> str:
    """The value that the user gave for a gate, with none of its digits lost."""
    is_share = MEASURES[condition.name].is_share
    return exact_percent(condition.value) if is_share else f"{condition.value:.15g}"


def _condition(one: Requirement) -> str:
    measure = MEASURES[one.name]
    limit = "has no certified limit" if one.limit is None else measure.bound(one.limit)
    return f"{measure.title} {limit} ({required_amount(one)} required)"


def guarantee_headline(guarantee: Guarantee) -> str:
    statement = guarantee.statement
    if guarantee.certified:
        statement = f"Guaranteed: {lowered(statement)}"
    return statement + (f" {capitalised(guarantee.price)}." if guarantee.price else "")


def ranking_statement(model: str) -> str:
    return (
        f"{quoted(model)} holds scores and no decisions, so only its ranking is measured. To "
        "certify decisions, give --pred or, for two classes, --threshold or --guarantee."
    )
