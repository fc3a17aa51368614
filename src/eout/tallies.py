"""Findings that add up over the chunks of a table. They stay numbers until `worded` is called.

To add a kind, subclass `Tally` with a `code` and a `message`, and count it in each chunk.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Generic, Self, TypeVar

from eout.results import Finding

Example = TypeVar("Example")


@dataclass(frozen=True)
class Tally(ABC, Generic[Example]):
    """How often something was seen, with a few examples from each chunk in turn."""

    code: ClassVar[str]
    column: str | None
    count: int
    examples: tuple[Example, ...]

    def __add__(self, other: Self) -> Self:
        count, examples = self.count + other.count, self.examples + other.examples
        return replace(self, count=count, examples=examples)

    @property
    def subject(self) -> Hashable:
        """Tallies of one kind add up if their subjects are equal."""
        return self.column

    @abstractmethod
    def message(self) -> str: ...

    @classmethod
    def findings(cls, totals: Sequence[Self]) -> list[Finding]:
        """One finding for each total. A kind may override this to put many columns in one."""
        return [Finding(cls.code, total.column, total.message()) for total in totals]


Note = Finding | Tally[Any]


def added_up(notes: Iterable[Note]) -> list[Any]:
    """The notes in order of first appearance, with tallies added up and no repeats."""
    totals: dict[Hashable, Any] = {}
    for note in notes:
        if isinstance(note, Tally):
            key = type(note), note.subject
            totals[key] = totals[key] + note if key in totals else note
        else:
            totals[note] = note
    return list(totals.values())


def worded(notes: Iterable[Note]) -> list[Finding]:
    """The notes, added up, as findings."""
    findings: list[Finding] = []
    for kind, run in groupby(added_up(notes), type):
        alike = list(run)
        findings += kind.findings(alike) if issubclass(kind, Tally) else alike
    return findings


def worded_by_column(tallies: Iterable[Tally[Any]], columns: Iterable[str]) -> list[Finding]:
    """Like `worded`, but sorted by code and then in the order of `columns`."""
    position: dict[str | None, int] = {name: index for index, name in enumerate(columns)}
    return worded(sorted(tallies, key=lambda tally: (tally.code, position[tally.column])))
