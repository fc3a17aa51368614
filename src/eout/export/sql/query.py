"""A model as one SELECT, with what its user should know before running it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eout.errors import InputError
from eout.export.sql.cells import Levels, levels_of, reading_steps, used_columns
from eout.export.sql.decisions import answer, class_key, constant_answer
from eout.export.sql.dialects import DIALECTS, Dialect
from eout.export.sql.distances import staged
from eout.export.sql.layout import SOURCE, Subquery, comment, identifier, table_name
from eout.export.sql.pieces import pieces_of
from eout.export.sql.scores import refusal, size
from eout.features.inputs import Input
from eout.model.model import Model, output_rule
from eout.results import Finding
from eout.table.typed.notices import about_columns
from eout.text import counted, did_you_mean, listed, quoted

MOST_TERMS = 100_000
_REMEDY = "Fit again with --models readable, or use eout predict."


@dataclass(frozen=True)
class Query:
    """`findings` say where the SQL may read a cell differently from eout."""

    text: str
    findings: tuple[Finding, ...]


def to_sql(model: Model, dialect: str = "sqlite", table: str = "data") -> Query:
    """A SELECT of every row of `table`, with `prediction` and any `probability_<label>`."""
    if dialect not in DIALECTS:
        raise InputError(
            f"--dialect cannot be {quoted(dialect)}. {did_you_mean(dialect, DIALECTS)}"
        )
    sql, source = DIALECTS[dialect](), table_name(table)
    names = ["prediction", *output_rule(model).columns(np.empty((0, len(model.classes) or 1)))]
    names += [f"probability_{label}" for label in model.classes if model.has_probabilities]
    levels = levels_of(model)
    pieces = pieces_of(model, levels, sql)
    _check_parts(model)
    _check_names([*(column.name for column in used_columns(model)), *pieces.new], names, sql)
    try:
        with np.errstate(all="ignore"):
            if used_columns(model):
                kept = [*(column.name for column in used_columns(model)), *pieces.new]
                before, written = _scored(model, pieces.inputs, kept, levels, sql)
                steps, answers, shares = answer(model, written, sql)
                steps = reading_steps(model, levels, sql) + pieces.steps(model) + before + steps
            else:
                steps, answers, shares = constant_answer(model, sql)
    except OverflowError:
        raise InputError(
            "this model holds numbers too large for SQL. Rescale its columns or costs and fit "
            "again, or use eout predict."
        ) from None
    widest = max(len(used_columns(model)) + len(names), *(len(step.columns) for step in steps))
    if widest > sql.most_columns:
        raise InputError(
            f"this model needs {widest:,} columns, and {sql.title} allows {sql.most_columns:,}. "
            "Use --dialect duckdb, or fit again with --models readable and --max-features."
        )
    findings = (*_reading_findings(model, levels, sql), *_name_findings(model, names, sql))
    outputs = dict(zip(map(identifier, names), [*answers.values(), *shares], strict=True))
    text = f"{_heading(model, sql, findings)}\n{sql.query(source, steps, outputs)}\n"
    return Query(text, findings)


def _scored(
    model: Model,
    inputs: Sequence[Sequence[Input]],
    kept: Sequence[str],
    levels: Mapping[str, Levels],
    sql: Dialect,
) -> tuple[list[Subquery], list[list[str]]]:
    """The steps that some parts need, and then each part's scores. Every step passes on the `kept`
    columns, and the scores of the parts before it."""
    steps, written, carried = list[Subquery](), [], {x: x for x in map(identifier, kept)}
    for number, (part, own) in enumerate(zip(model.parts, inputs, strict=True), 1):
        prefix = f"eout{number}_"
        stages, scores = staged(part.predictor, own, levels, sql, prefix)
        if stages:
            named = {f"{prefix}score{k}": item for k, item in enumerate(scores)}
            for i, (purpose, columns) in enumerate([*stages, ("Its scores.", named)], 1):
                steps.append(Subquery(f"{prefix}step{i}", purpose, carried | columns))
            carried, scores = carried | {name: name for name in named}, list(named)
        written.append(scores)
    return steps, written


def _check_parts(model: Model) -> None:
    terms = 0.0
    for part in model.parts:
        if reason := refusal(part):
            whose = f"the {part.learner} part of this average" if model.parts[1:] else ""
            raise InputError(f"{whose or f'this {part.learner} model'} {reason}. {_REMEDY}")
        terms += size(part.predictor)
    if terms > MOST_TERMS:
        raise InputError(
            f"this {model.learner} model is too large for SQL: it has {terms:,.0f} weights and "
            f"leaves, and the limit is {MOST_TERMS:,}. {_REMEDY}"
        )


def _check_names(features: Sequence[str], outputs: Sequence[str], sql: Dialect) -> None:
    for name in (*features, *outputs):
        if not name or "\0" in name or name.lower() == SOURCE:
            raise InputError(
                f"the query cannot have a column {quoted(name)}. Rename it and fit again."
            )
    for names in (features, outputs):
        stored = [_as_stored(name, sql) for name in names]
        key, count = max(Counter(stored).items(), key=lambda pair: pair[1], default=(b"", 0))
        if count > 1:
            alike = [quoted(name) for name, own in zip(names, stored, strict=True) if own == key]
            raise InputError(
                f"{sql.title} cannot tell the names {listed(alike)} apart. Rename one and fit "
                "again, or use another --dialect."
            )


def _as_stored(name: str, sql: Dialect) -> bytes:
    stored = name.encode()[: sql.longest_name].decode(errors="ignore").encode()
    return stored if sql.names_keep_case else stored.lower()


def _reading_findings(model: Model, levels: Mapping[str, Levels], sql: Dialect) -> list[Finding]:
    columns = used_columns(model)
    doubts = (
        (
            "sql_dates",
            [column.name for column in columns if column.kind == "date"],
            "Store {} as dates, timestamps or text like 2024-03-15: the SQL takes any other way "
            "of writing a date as missing.",
        ),
        (
            "sql_decimal_comma",
            [
                column.name
                for column in columns
                if column.kind == "number" and column.decimal == ","
            ],
            "Store {} as numbers. The training table had decimal commas there. The SQL reads the "
            "text 1.234,5 as eout does, but in 1.234 it takes the point for a decimal point.",
        ),
        (
            "sql_percent",
            [column.name for column in columns if column.unit == "%"],
            "Store {} as text like 5%, or as shares like 0.05: the SQL takes a plain 5 as 500%.",
        ),
        (
            "sql_codes",
            [column.name for column in columns if column.codes and not column.digits],
            "Store {} as text: a column of numbers cannot tell 007 from 7, or 250.10 from 250.1.",
        ),
        (
            "sql_seconds",
            [column.name for column in columns if column.is_clock],
            "Store {} as times, intervals or text like 13:05:00: the SQL takes a plain number as "
            "seconds.",
        ),
        (
            "sql_unicode",
            [name for name, known in levels.items() if not "".join(known.states).isascii()],
            "The levels of {} go beyond ASCII. The SQL matches their ordinary capitals, but not "
            f"every Unicode variant that eout does, so in {sql.title} a rarer spelling may count "
            "as unseen. Compare with eout predict on a sample.",
        ),
    )
    return [finding for doubt in doubts for finding in about_columns(*doubt)]


def _name_findings(model: Model, outputs: Sequence[str], sql: Dialect) -> list[Finding]:
    findings = []
    long = [quoted(x) for x in outputs if len(_as_stored(x, sql)) < len(x.encode())]
    if long:
        message = f"{sql.title} cuts {listed(long)} to the first {sql.longest_name} bytes."
        findings.append(Finding("sql_long_name", None, message))
    taken = {_as_stored(name, sql) for name in outputs}
    for name in (*model.features, model.target):
        if _as_stored(name, sql) in taken:
            message = (
                f"If the table has a column {quoted(name)}, the result has two of that name; the "
                "model's is the later one. Give --table a view that renames or omits the other."
            )
            findings.append(Finding("sql_repeated_name", name, message))
    return findings


def _heading(model: Model, sql: Dialect, findings: Sequence[Finding]) -> str:
    features = counted(len(used_columns(model)), "column")
    lines = [
        f"Predicts {quoted(model.target)} from {features} with eout's {model.learner} model.",
        f"For {sql.title}. Gives every row and column of the table, then prediction"
        + (" and each class's probability." if model.has_probabilities else "."),
    ]
    lines += [f"Model file SHA-256: {model.digest}"] if model.digest else []
    lines += [class_key(model)] if model.classes else []
    lines += filter(None, [output_rule(model).note(model.classes)])
    if any(column.kind == "number" for column in used_columns(model)):
        lines.append("Text with a currency sign or thousands marks counts as a missing number.")
    return "\n".join(map(comment, [*lines, *(finding.message for finding in findings)]))
