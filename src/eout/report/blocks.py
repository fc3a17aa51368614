"""What a report is made of. Every string is plain text, except a chart's `svg`."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """Text, perhaps with a `note` under it, a `bar` of length 0 to 1 or a `shade` of that depth.

    `tone` is "good" or "bad" for a shade, and "faint" for a bar or for text.
    """

    text: str
    note: str = ""
    bar: float | None = None
    shade: float | None = None
    tone: str = ""


@dataclass(frozen=True)
class Row:
    """A `marked` row stands out, and one that is `joined` continues the row above."""

    cells: Sequence[Cell | str]
    marked: bool = False
    joined: bool = False


@dataclass(frozen=True)
class Table:
    """The first `words` columns hold words, and the others figures. A table with a `folded`
    label is shown only when that is clicked. Any `numbers` (CSV) and `picture` (SVG) are files
    to save."""

    head: Sequence[str]
    rows: Sequence[Row]
    words: int = 1
    folded: str = ""
    numbers: bytes = b""
    picture: str = ""


@dataclass(frozen=True)
class Chart:
    """`legend` holds (name, colour, style), and `numbers` what is drawn, as a CSV file to save."""

    svg: str
    legend: Sequence[tuple[str, str, str]] = ()
    title: str = ""
    numbers: bytes = b""


@dataclass(frozen=True)
class Panel:
    """A `sentence` on what this shows for this table, the evidence, and a `note` on its method.

    Panels that are not `wide` stand side by side where there is room.
    """

    title: str = ""
    sentence: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    items: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    code: str = ""
    note: str = ""
    wide: bool = True


@dataclass(frozen=True)
class Section:
    """With a `headline`, the `lead` stands out in a box."""

    title: str
    panels: Sequence[Panel]
    lead: str = ""
    headline: str = ""


@dataclass(frozen=True)
class Callout:
    """A box like the verdict's. Its `tone` is a verdict, "signal" or "failed"."""

    tone: str
    word: str
    statement: str
    reason: str = ""


@dataclass(frozen=True)
class Page:
    """`figures` are (label, value, note) for the few numbers that a reader should leave with.
    A `callout` stands above the verdict."""

    title: str
    subtitle: str
    verdict: str
    verdict_words: str
    statement: str
    reason: str
    warnings: Sequence[str]
    figures: Sequence[tuple[str, str, str]]
    facts: Sequence[tuple[str, str]]
    assumptions: Sequence[str] = ()
    sections: Sequence[Section] = ()
    callout: Callout | None = None
