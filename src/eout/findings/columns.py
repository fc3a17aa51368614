"""Which columns are fit to learn from, and why the others are not."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.features.inputs.date import cycles
from eout.findings.codes import missing_codes
from eout.findings.identifiers import numeric_roles, word_role
from eout.findings.leaks import Giveaway, class_giveaways, number_giveaways
from eout.findings.profiles import Block, blocks
from eout.findings.stored_ids import stored_roles
from eout.findings.strong_predictors import near_class_giveaways, near_number_giveaways
from eout.findings.target import rare_classes
from eout.results import Finding
from eout.table.typed.dates import order_unknown
from eout.table.typed.notices import about_columns, per_column
from eout.table.typed.types import ColumnType
from eout.text import percent, quoted, suggested

MOST_ROWS = 20_000
"""Ids, leaks and codes are judged on at most this many rows, spread over the table."""

# A reason to leave a column out: its code, and its messages for one column and for several.
_REASONS = {
    "row_number": ("id_column", "numbers the rows", "number the rows"),
    "id": ("id_column", "is an id, with nearly a value for each row", "are ids"),
    "repeating_id": ("id_column", "is an id that a few rows share", "are ids that rows share"),
    "index": ("id_column", "is the stored index of a data frame", "are stored indexes"),
    "query": ("id_column", "names the query of each row", "name queries"),
    "free_text": (
        "free_text",
        "is free text, which --models readable does not use",
        "are free text, which --models readable does not use",
    ),
    "ambiguous_date": (
        "date_column",
        "holds dates that do not show whether the day or the month comes first",
        "hold dates that need --date-order",
    ),
}
# How to use a column that is left out, where --keep is not the way.
_ADVICE = {
    "free_text": "Readable models can always be exported as SQL, which cannot read text. To use "
    "the words, name the learners instead, as in --models spline.",
    "ambiguous_date": "To use it, give --date-order dmy or --date-order mdy.",
}


@dataclass(frozen=True)
class Screening:
    """The columns to learn from, in the table's order, and what was noticed on the way.

    Those in `prose` are free text, to be read as words.
    """

    usable: tuple[str, ...]
    findings: tuple[Finding, ...]
    prose: frozenset[str]
    compared: tuple[str, ...]
    """Rows are duplicates if they agree in these: the usable columns, and all dates and text."""


@dataclass
class _Survey:
    roles: dict[str, str] = field(default_factory=dict)
    giveaways: dict[str, Giveaway] = field(default_factory=dict)
    codes: dict[float, list[str]] = field(default_factory=dict)
    mixed: dict[str, str] = field(default_factory=dict)


def screen_columns(
    frame: pl.DataFrame,
    types: Mapping[str, ColumnType],
    target: str | None,
    *,
    task: str | None,
    positions: Ints,
    keep: Collection[str] = (),
    groups: str | None = None,
    time: str | None = None,
    words: bool = True,
    marked: Mapping[str, str] | None = None,
) -> Screening:
    """Screen typed rows, which stand at `positions` in their file. `keep` overrules everything.

    Without `words`, free text is left out, or is a category if it is kept.
    """
    for name in keep if time is None else (*keep, time):
        if name in types and types[name].kind == "date" and types[name].guessed:
            raise order_unknown(f"column {quoted(name)}")
    # The column that orders the rows can teach only what comes round again, such as the weekday.
    cyclic = time in frame.columns and types[time].kind == "date" and cycles(frame[time])
    apart = (target, groups, None if cyclic else time)
    names = [name for name in frame.columns if name not in apart]
    survey = _survey(frame, types, names, target, task, np.asarray(positions))
    for name, role in stored_roles(frame, marked or {}):
        if role == "query" or survey.roles.get(name) not in ("row_number", "id"):
            survey.roles[name] = role
    roles = {name: survey.roles[name] for name in names if name in survey.roles}
    used = ("grouping", "date", "free_text") if words else ("grouping", "date")
    gone = {name: role for name, role in roles.items() if role not in used and name not in keep}
    giveaways = [survey.giveaways[n] for n in names if n in survey.giveaways and n not in gone]
    leaks = {g.column for g in giveaways if g.verdict == "leak" and g.column not in keep}
    usable = tuple(name for name in names if name not in gone and name not in leaks)
    dates = [name for name in usable if roles.get(name) == "date"]
    findings = [
        *_giveaway_findings(giveaways, keep),
        *_role_findings(gone),
        *(_date_findings(dates) if time is None else ()),
        *(_group_findings(roles) if groups is None else ()),
        *per_column("mixed_column", survey.mixed, "mix numbers with words, and are categories."),
        *_code_findings(survey.codes),
    ]
    if target is not None and task == "classification":
        findings += rare_classes(frame.get_column(target), target)
    prose = frozenset(name for name in usable if words and roles.get(name) == "free_text")
    telling = [name for name, role in gone.items() if role in ("ambiguous_date", "free_text")]
    telling += [time] if time in frame.columns and time != target else []
    return Screening(usable, tuple(findings), prose, tuple(dict.fromkeys([*usable, *telling])))


def _survey(
    frame: pl.DataFrame,
    types: Mapping[str, ColumnType],
    names: list[str],
    target: str | None,
    task: str | None,
    positions: Ints,
) -> _Survey:
    survey = _Survey()
    rows = np.argsort(positions, kind="stable")
    if target is not None:
        rows = rows[frame.get_column(target).is_not_null().to_numpy()[rows]]
    if len(rows) > MOST_ROWS:
        rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), MOST_ROWS, replace=False))]
    if not len(rows):
        return survey
    sample = frame[rows]
    answers = None if target is None else next(blocks([sample.get_column(target)]))
    for kinds in (("number",), ("date",), ("category", "text")):
        for block in blocks([sample.get_column(n) for n in names if types[n].kind in kinds]):
            if kinds == ("number",):
                survey.roles.update(numeric_roles(block, positions[rows]))
                _note_codes(survey, block)
            elif kinds == ("date",):
                for name in block.names:
                    survey.roles[name] = "ambiguous_date" if types[name].guessed else "date"
            else:
                _note_words(survey, block, sample, types)
            _note_idle(survey, block, frame)
            if answers is None:
                continue
            ordered = "text" not in kinds
            if task == "classification":
                near = near_class_giveaways(block, answers.ranks[0] - 1, ordered=ordered)
                found = class_giveaways(block, answers.ranks[0] - 1, len(names), ordered=ordered)
            else:
                near = near_number_giveaways(block, answers, ordered=ordered)
                found = number_giveaways(block, answers.values[0], len(names), ordered=ordered)
            survey.giveaways |= {giveaway.column: giveaway for giveaway in (*near, *found)}
    if answers is not None and task == "regression":
        _note_codes(survey, answers)
    return survey


def _note_codes(survey: _Survey, block: Block) -> None:
    for name, code in missing_codes(block):
        survey.codes.setdefault(code, []).append(name)


def _note_idle(survey: _Survey, block: Block, frame: pl.DataFrame) -> None:
    """Empty and constant columns, checked on all rows. One value among blanks is not constant."""
    sampled = block.values.shape[1]
    for index in np.flatnonzero((block.distinct <= 1) & (block.filled % sampled == 0)):
        column = frame.get_column(block.names[index])
        if column.null_count() == len(column):
            survey.roles[column.name] = "empty"
        elif sampled == len(column) or column.n_unique() == 1:
            survey.roles[column.name] = "constant"


def _note_words(
    survey: _Survey, block: Block, sample: pl.DataFrame, types: Mapping[str, ColumnType]
) -> None:
    for name, distinct, filled in zip(block.names, block.distinct, block.filled, strict=True):
        is_text = types[name].kind == "text"
        if distinct < 5 and not is_text:
            continue
        column = sample.get_column(name)
        if role := word_role(column, int(distinct), int(filled), is_text=is_text):
            survey.roles[name] = role
        if distinct > 10:
            words = column.filter(column.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            if 0 < len(words) <= filled / 2:
                survey.mixed[name] = (
                    f"{quoted(name)} is not read as numbers, since {percent(len(words) / filled)} "
                    f"of its cells are not, such as {quoted(words[0], 30)}. "
                    "If such a cell means a missing value, name it with --missing."
                )


def _giveaway_findings(giveaways: list[Giveaway], keep: Collection[str]) -> list[Finding]:
    leaks, perfect, near = dict[str, str](), dict[str, str](), dict[str, str]()
    for giveaway in giveaways:
        name, shown = giveaway.column, quoted(giveaway.column)
        if giveaway.verdict != "leak":
            is_near = giveaway.verdict == "near"
            does = "predicts the target very well" if is_near else "all but decides the target"
            (near if is_near else perfect)[name] = (
                f"{shown} alone {does}: {giveaway.how}. That may be real, so it stays in use. "
                "If it is known only after the outcome, it is a leak: give "
                f"{suggested('--drop', name)}."
            )
            continue
        kept = suggested("--keep", name)
        done = f"It is left out. If it really is known beforehand, give {kept}."
        if name in keep:
            done = "It is used, as --keep asks; the result holds only if it is known beforehand."
        leaks[name] = f"{shown} gives the target away: {giveaway.how}. {done}"
    return [
        *per_column("target_leak", leaks, "leak the target; only --keep keeps them in use."),
        *per_column("perfect_predictor", perfect, "each decide the target, and stay in use."),
        *per_column("strong_predictor", near, "each predict the target well, and stay in use."),
    ]


def _role_findings(gone: Mapping[str, str]) -> list[Finding]:
    findings = []
    for role, (code, one, several) in _REASONS.items():
        messages = {}
        for name in (name for name in gone if gone[name] == role):
            shown = quoted(name)
            advice = _ADVICE.get(role, f"To use it, give {suggested('--keep', name)}.")
            messages[name] = f"{shown} {one}, and is left out. {advice}"
        overruled = "" if role in _ADVICE else "; to use one, give --keep"
        findings += per_column(code, messages, f"{several}, and are left out{overruled}.")
    for role, what in (("constant", "one value throughout"), ("empty", "no values")):
        messages = {
            name: f"{quoted(name)} has {what}, and is left out."
            for name in gone
            if gone[name] == role
        }
        findings += per_column(f"{role}_column", messages, f"have {what}, and are left out.")
    return findings


def _date_findings(names: list[str]) -> list[Finding]:
    messages = {
        name: f"{quoted(name)} holds dates. If the model is to predict later rows, give "
        f"{suggested('--time', name)}."
        for name in names
    }
    return per_column("date_column", messages, "hold dates; to predict later rows, see --time.")


def _group_findings(roles: Mapping[str, str]) -> list[Finding]:
    grouping = ("repeating_id", "grouping", "query")
    return repeated_id_findings([name for name, role in roles.items() if role in grouping])


def repeated_id_findings(names: Collection[str]) -> list[Finding]:
    messages = {
        name: f"{quoted(name)} looks like an id that repeats. If rows with one id belong together, "
        f"and the model is meant for new ids, the result is too good unless you give "
        f"{suggested('--groups', name)}."
        for name in names
    }
    return per_column("repeated_id", messages, "look like ids that repeat; see --groups.")


def _code_findings(codes: Mapping[float, list[str]]) -> list[Finding]:
    findings = []
    for code, names in codes.items():
        message = (
            f"{code:.12g} lies far from the other numbers in {{}}, like a code for a missing "
            f"value. It is read as a number; if it is such a code, give --missing {code:.12g}."
        )
        findings += about_columns("missing_code", names, message)
    return findings
