"""What a model remembers of its table, and reading new rows in any form to match."""

from collections.abc import Mapping, Sequence

import msgspec

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import FALSE_KEYS, PADDED, TRUE_KEYS, as_text, canonical
from eout.table.layout import Expected
from eout.table.missing import MISSING_AMONG_NUMBERS
from eout.table.names import match_names, name_key
from eout.table.options import TableSource
from eout.table.reading import read_cells, renamed
from eout.table.trimming import blank
from eout.table.typed.clues import Clues
from eout.table.typed.dates import order_unknown
from eout.table.typed.inference import Styles
from eout.table.typed.notices import about_columns
from eout.table.typed.types import ColumnType, Typed, clues_of, guess_findings, parse_cells
from eout.table.typed.units import unit_forms
from eout.tallies import worded
from eout.text import did_you_mean, listed, quoted


class Schema(msgspec.Struct, frozen=True, omit_defaults=True):
    """The columns that a model needs, its target, and where they stood in the training table."""

    columns: tuple[ColumnType, ...]
    target: ColumnType
    has_header: bool = True
    width: int = 0
    positions: tuple[int, ...] = ()
    """Where each of `columns`, and then the target, stood among `width` columns, from 0."""


def make_schema(
    cells: Cells, types: Mapping[str, ColumnType], features: Sequence[str], target: str
) -> Schema:
    """The schema of a model of `target` on `features`. `cells` has all the table's columns."""
    position = {name: index for index, name in enumerate(cells.columns)}
    return Schema(
        tuple(types[name] for name in features),
        types[target],
        cells.has_header,
        len(position),
        tuple(position[name] for name in (*features, target)),
    )


def read_with_schema(
    source: TableSource | Cells,
    schema: Schema,
    *,
    with_target: bool = False,
) -> Typed:
    """New rows under a model's names and kinds, however their numbers and dates are written."""
    wanted = (*schema.columns, schema.target) if with_target else schema.columns
    cells = (
        source if isinstance(source, Cells) else read_cells(source, expected=expected_by(schema))
    )
    found, notes = locate_columns(cells, schema, [type_.name for type_ in wanted])
    types, warnings = restyled_types(cells, wanted, found)
    parsed = parse_cells(renamed(cells, found), types)
    strays = worded(parsed.tallies(cells.name))
    findings = (*cells.findings, *notes, *warnings, *strays, *guess_findings(types))
    return Typed(parsed.frame, findings)


def restyled_types(
    cells: Cells, trained: Sequence[ColumnType], found: Mapping[str, str]
) -> tuple[dict[str, ColumnType], list[Finding]]:
    """The `trained` types as these cells write them, and a finding for each unit that changed.

    `found` maps each trained name to its column in `cells`.
    """
    # Other columns may show the file's decimal mark; a hundred of them are enough.
    clues = clues_of(cells.select([*found.values(), *cells.columns[:100]]))
    styles = Styles(cells, clues)
    types = {
        one.name: _restyled(one, found[one.name], cells, styles, clues.get(found[one.name]))
        for one in trained
    }
    notes = [n for one in trained for n in _check_style(one, types[one.name], cells)]
    return types, [*notes, *_lost_zeros(cells, trained, found)]


def expected_by(schema: Schema) -> Expected:
    """What a schema tells a reader about the form of new rows."""
    names = frozenset(name_key(type_.name) for type_ in schema.columns or (schema.target,))
    comma = any(type_.decimal == "," for type_ in (*schema.columns, schema.target))
    codes = (name_key(type_.name) for type_ in (*schema.columns, schema.target) if type_.codes)
    return Expected(names, schema.has_header, schema.width, comma, frozenset(codes))


def locate_columns(
    cells: Cells, schema: Schema, wanted: Sequence[str]
) -> tuple[dict[str, str], list[Finding]]:
    """The new table's column for each wanted name."""
    columns = cells.columns
    found = match_names(wanted, columns)
    if not wanted or (cells.has_header and len(found) == len(wanted)):
        return found, []
    names = [type_.name for type_ in (*schema.columns, schema.target)]
    stood = dict(zip(names, schema.positions, strict=False))
    by_position = len(stood) == len(names) and not (
        cells.has_header and (schema.has_header or found)
    )
    if not by_position:
        lacking = [name for name in wanted if name not in found]
        if not lacking:
            return found, []
        spare = [column for column in columns if column not in found.values()]
        advice = did_you_mean(lacking[0], spare) if spare else ""
        raise InputError(
            f"{cells.name} has no column {listed([quoted(name) for name in lacking])}, which the "
            f"model needs. {advice if advice.startswith('Did') else 'Add it, or check the header.'}"
        )
    target = stood[schema.target.name]
    if len(columns) == schema.width - 1 and schema.target.name not in wanted:
        stood = {name: position - (position > target) for name, position in stood.items()}
    elif len(columns) != schema.width:
        other = (
            "" if schema.target.name in wanted else f", or {schema.width - 1:,} without the target"
        )
        raise InputError(
            f"{cells.name} has {len(columns):,} columns and no names that the model knows, so it "
            f"needs the training table's {schema.width:,} in their order{other}. "
            f"Or add a header that names {listed([quoted(name) for name in wanted])}."
        )
    elif target < schema.width - 1 and schema.target.name not in wanted and _ends_blank(cells):
        raise InputError(
            f"{cells.name} has no header and its last column is empty, so it is not clear whether "
            f"it holds the target. Add a header that names {listed(list(map(quoted, wanted)))}."
        )
    if any(not 0 <= stood[name] < len(columns) for name in wanted):
        raise InputError("the model file is damaged: its column positions do not fit its table.")
    notes = []
    if cells.has_header != schema.has_header:
        message = (
            f"Only one of {cells.name} and the training table has a header, "
            "so columns were matched by their position."
        )
        notes.append(Finding("matched_by_position", None, message))
    return {name: columns[stood[name]] for name in wanted}, notes


def _ends_blank(cells: Cells) -> bool:
    """Whether the last column may be no more than a separator at the end of each line."""
    return "separator" in cells.form and bool(blank(cells.frame.to_series(-1)).all())


def _restyled(
    trained: ColumnType, name: str, cells: Cells, styles: Styles, seen: Clues | None
) -> ColumnType:
    """The trained kind, with the new column's way of writing it."""
    tokens = dict.fromkeys((*trained.missing, *map(canonical, cells.options.missing)))
    type_ = msgspec.structs.replace(trained, missing=tuple(tokens))
    if trained.kind == "date":
        return msgspec.structs.replace(type_, **styles.date(name, trained.order))
    if trained.kind != "number":
        return type_
    type_ = msgspec.structs.replace(type_, **_notation(trained, name, cells, seen))
    words = set(seen.keys if seen else ()) - MISSING_AMONG_NUMBERS
    yes_or_no = words - {"0", "1"} and words <= FALSE_KEYS | TRUE_KEYS
    truth = ("0", "1") if yes_or_no else ()
    return msgspec.structs.replace(type_, truth=truth, **styles.number(name, trained.decimal))


def _notation(trained: ColumnType, name: str, cells: Cells, seen: Clues | None) -> dict[str, str]:
    """The unit and the notation of a new column. The trained ones hold wherever they can."""
    seen = seen or Clues()
    if trained.is_clock:
        # A column of plain numbers holds seconds, as `read_table` gives them.
        plain = seen.numbers and not seen.clocks and name not in cells.durations
        return {"notation": "", "unit": ""} if plain else {}
    if trained.notation:
        return {}
    same = any(form in seen.suffixes for form in unit_forms(trained.unit))
    return {
        "unit": trained.unit if same and seen.unit in ("", *unit_forms(trained.unit)) else seen.unit
    }


def _lost_zeros(
    cells: Cells, trained: Sequence[ColumnType], found: Mapping[str, str]
) -> list[Finding]:
    """A finding about the columns whose codes are shorter than those of training."""
    short = []
    for type_ in (type_ for type_ in trained if type_.digits):
        text = as_text(cells.frame.get_column(found[type_.name]).unique()).str.strip_chars()
        if (type_.keys(text).str.contains(PADDED) & ~text.str.contains(PADDED)).any():
            short.append(type_.name)
    message = (
        "Some codes in {} are shorter than those in training. They were taken to have lost their "
        "leading zeros, as happens when codes are stored as numbers, and got them back."
    )
    return about_columns("zeros_restored", short, message)


def _check_style(trained: ColumnType, new: ColumnType, cells: Cells) -> list[Finding]:
    if new.kind == "date" and new.guessed and trained.order is None:
        raise order_unknown(f"{cells.name}, column {quoted(new.name)}")
    if trained.is_clock and not new.is_clock:
        message = (
            f"{quoted(new.name)} holds plain numbers in {cells.name}, but held times or durations "
            "in training. They are read as seconds; check that they are."
        )
        return [Finding("unit_changed", new.name, message)]
    if new.unit == trained.unit or not (
        (new.unit and trained.unit) or "%" in new.unit + trained.unit
    ):
        return []
    now, before = (quoted(unit) if unit else "no unit" for unit in (new.unit, trained.unit))
    message = (
        f"{quoted(new.name)} has {now} in {cells.name}, but had {before} in training. Check that "
        "the numbers are on the same scale; 5% is read as 0.05, and other units are not converted."
    )
    return [Finding("unit_changed", new.name, message)]
