"""The measures within each subgroup of a `--by` column, and the largest gaps between them."""

from collections.abc import Mapping, Sequence

from eout.measures.registry import MEASURES
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.downloads import measured_columns, numbers_csv
from eout.report.evaluation import Evaluation
from eout.report.measures import SMALL, by_subgroup, gap_amounts, is_small
from eout.report.units import cut
from eout.results import Gap, Measured
from eout.text import capitalised, counted, quoted


def subgroups_section(tested: Evaluation) -> Section | None:
    columns = by_subgroup(tested.measures)
    if not columns:
        return None
    claim = "These figures are estimates."
    if tested.certified:
        claim = f"The limits for one column, with its gaps, hold together with {tested.sure}."
    panels = [_panel(tested, column, levels) for column, levels in columns.items()]
    return Section("Subgroups", panels, f"{tested.where} {claim}")


def _panel(tested: Evaluation, column: str, levels: Mapping[str, Sequence[Measured]]) -> Panel:
    sizes = dict(tested.outcomes.columns.get_column(column).alias("level").value_counts().rows())
    rows = [
        Row([Cell(cut(name, 60), _smallness(own)), f"{sizes[name]:,}", *map(_cell, own)])
        for name, own in levels.items()
    ]
    titles = [capitalised(MEASURES[one.name].title) for one in next(iter(levels.values()))]
    every = [one for own in levels.values() for one in own]
    numbers = {
        "subgroup": [name for name, own in levels.items() for _ in own],
        **measured_columns(every),
    }
    tables = [Table(["Subgroup", "Rows", *titles], rows, numbers=numbers_csv(numbers))]
    if gaps := [gap for gap in tested.gaps if gap.column == column]:
        head = ["Largest gap in", "Highest", "Lowest", "Gap", "At most"]
        width = len(head) if tested.certified else len(head) - 1
        tables.append(Table(head[:width], [Row(_gap_cells(gap)[:width]) for gap in gaps], 3))
    small, sentence = sum(map(is_small, levels.values())), ""
    if small:
        sentence = (
            f"{small:,} of {counted(len(levels), 'subgroup')} {'is' if small == 1 else 'are'} "
            f"small: a measure rests on fewer than {SMALL} {tested.outcomes.draws.unit} there, so "
            "its value, and any gap to it, may be far from the truth."
        )
    note = ""
    if (aside := tested.outcomes.cut_on.get(column)) is not None:
        rows_aside = counted(int(aside.sum()), "random row")
        note = f"The bands were cut on {rows_aside}, which the limits leave out."
    return Panel(f"By {quoted(column, 60)}", sentence, tables=tables, note=note)


def _smallness(measures: Sequence[Measured]) -> str:
    return (
        f"small: n = {min(one.n for one in measures)} for one measure" if is_small(measures) else ""
    )


def _cell(one: Measured) -> Cell:
    measure = MEASURES[one.name]
    if one.observed is None:
        return Cell("none", tone="faint")
    limit = "" if one.limit is None else measure.bound(one.limit)
    return Cell(measure.amount(one.observed), limit, tone="faint" if one.n < SMALL else "")


def _gap_cells(gap: Gap) -> list[str]:
    observed, limit = gap_amounts(gap)
    measure = MEASURES[gap.name]
    bound = limit + measure.qualifier if limit else "no limit"
    return [capitalised(measure.title), cut(gap.highest), cut(gap.lowest), observed, bound]
