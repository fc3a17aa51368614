"""Pieces of SQL text that every database reads alike, laid out for a person to read."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eout.errors import InputError
from eout.text import printable, quoted

SOURCE = "eout_row"
"""What the query calls a row of the user's table."""

WIDTH = 88
# A sum is as deep as it is long, and SQLite and DuckDB stop at a depth of 1,000.
TERMS_IN_A_BRACKET = 60
_NAME_PART = r'"(?:[^"]|"")+"|[^".]+'


@dataclass(frozen=True)
class Subquery:
    """One part of a WITH clause: `columns` maps names to expressions of the step before."""

    name: str
    purpose: str
    columns: Mapping[str, str]

    @property
    def comment(self) -> str:
        return comment(self.purpose)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_name(given: str) -> str:
    """A table, or schema.table. A part in double quotes may hold dots.

    >>> print(table_name("sales.new loans"), table_name('"loans.csv"'), table_name('a"b'))
    "sales"."new loans" "loans.csv" "a""b"
    """
    if not given.strip() or "\0" in given or given != given.encode(errors="replace").decode():
        raise InputError(f"--table takes the name of a table or view, not {quoted(given)}.")
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", given):
        return identifier(given)
    parts = re.findall(_NAME_PART, given)
    return ".".join(part if part.startswith('"') else identifier(part) for part in parts)


def comment(text: str) -> str:
    """Comment lines, which nothing in `text` can break out of."""
    lines = textwrap.wrap(printable(text), WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"-- {line}" for line in lines) or "--"


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def select(items: Sequence[str], source: str | None, *, indent: bool = False) -> str:
    """A SELECT. `source` is never indented inside, since a name may hold a line break."""
    head = "SELECT\n" + indented(",\n".join(items)) + ("\nFROM " if source else "")
    return (indented(head) if indent else head) + (source or "")


def case(branches: Sequence[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    """A CASE, on one line if it fits."""
    if not branches:
        return otherwise
    lines = [*(f"WHEN {test} THEN {result}" for test, result in branches), f"ELSE {otherwise}"]
    head = f"CASE {subject}".rstrip()
    short = f"{head} {' '.join(lines)} END"
    if len(short) <= WIDTH and "\n" not in short:
        return short
    return head + "\n" + indented("\n".join(lines)) + "\nEND"


def among(item: str, literals: Sequence[str], *, negated: bool = False) -> str:
    """The test that `item` is one of `literals`."""
    if len(literals) == 1:
        return f"{item} {'<>' if negated else '='} {literals[0]}"
    lines = [f"{item} {'NOT IN' if negated else 'IN'} ({literals[0]}"]
    for literal in literals[1:]:
        if len(lines[-1]) + len(literal) > WIDTH - 10:
            lines[-1] += ","
            lines.append(f"  {literal}")
        else:
            lines[-1] += f", {literal}"
    return "\n".join(lines) + ")"


def total(terms: Sequence[str]) -> str:
    """A sum, in brackets where it is long."""
    if len(terms) > TERMS_IN_A_BRACKET:
        groups = chunks(terms, TERMS_IN_A_BRACKET)
        return total([f"(\n{indented(total(group))}\n)" for group in groups])
    short = " + ".join(terms)
    return short if len(short) <= WIDTH and "\n" not in short else "\n+ ".join(terms)


def chunks(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[first : first + size] for first in range(0, len(items), size))
