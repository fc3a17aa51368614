"""Findings about columns, limited to a few however wide the table is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from eout.arrays import Ints
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.tallies import Tally
from eout.text import counted, listed, quoted

SHOWN_STRAYS = 5
MOST_ALIKE = 5
"""This many columns get a finding each, and the rest share one."""


def per_column(code: str, messages: Mapping[str, str], rest: str) -> list[Finding]:
    """A finding for each of the first few columns, then one that says `rest` of the others."""
    names = list(messages)
    own = names if len(names) <= MOST_ALIKE + 1 else names[:MOST_ALIKE]
    findings = [Finding(code, name, messages[name]) for name in own]
    if others := names[len(own) :]:
        shown = listed([quoted(name) for name in others])
        findings.append(Finding(code, None, f"{len(others):,} more columns ({shown}) {rest}"))
    return findings


def about_columns(code: str, names: Sequence[str], message: str) -> list[Finding]:
    """One finding about all of `names`, if any; they take the place of `{}` in `message`."""
    if not names:
        return []
    shown = listed([quoted(name) for name in names])
    return [Finding(code, names[0] if len(names) == 1 else None, message.replace("{}", shown, 1))]


@dataclass(frozen=True)
class StrayCells(Tally[tuple[int, str, str]]):
    """Cells that did not fit their column. Each example is a line, its place in words, and text."""

    code = "stray_cells"
    kind: str
    line_word: str

    def message(self) -> str:
        first = sorted(self.examples, key=lambda example: example[0])[:SHOWN_STRAYS]
        places = listed([place for _, place, _ in first], SHOWN_STRAYS, self.count)
        lines = self.line_word + ("s" if self.count > 1 else "")
        texts = ", ".join(quoted(text, 30) for text in dict.fromkeys(text for *_, text in first))
        return (
            f"{quoted(self.column)} holds {self.kind}s, except in {counted(self.count, 'cell')} "
            f"({lines} {places}: {texts}). Such cells are read as missing. "
            "Correct the file, or name a word for a missing value with --missing."
        )

    @classmethod
    def findings(cls, totals: Sequence[Self]) -> list[Finding]:
        messages = {str(total.column): total.message() for total in totals}
        return per_column(cls.code, messages, "have odd cells that are read as missing.")


def stray_cells(
    cells: Cells, strays: Iterable[tuple[str, str, Ints]], table: str
) -> list[StrayCells]:
    """Tally `strays`, each a column's name, kind and rows. `cells` may be one file of `table`."""
    tallies: list[StrayCells] = []
    for name, kind, rows in strays:
        examples = []
        # Later columns share one finding, which shows no examples.
        if len(tallies) <= MOST_ALIKE:
            first = rows[cells.lines[rows].argsort(kind="stable")[:SHOWN_STRAYS]]
            texts = as_text(cells.frame.get_column(name).gather(first))
            for row, text in zip(first, texts, strict=True):
                examples.append((int(cells.lines[row]), cells.place(row, table), text))
        tallies.append(StrayCells(name, len(rows), tuple(examples), kind, cells.line_word))
    return tallies
