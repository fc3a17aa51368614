"""The data rows of delimited text: by Polars where it is regular, else record by record."""

import io
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.errors import InputError
from eout.table.csv.dialect import CsvDialect, line_offset, long_cells, records, spaces_to_tabs
from eout.table.labels import EXACT_BELOW
from eout.table.layout import Record
from eout.table.long_form import stacks
from eout.table.missing import MISSING
from eout.table.names import numbered_names
from eout.table.options import SEPARATORS, SPACES
from eout.table.size_checks import MAX_CELL_LENGTH
from eout.table.trimming import Gaps
from eout.table.typed.codes import spelling_matters
from eout.tallies import Tally
from eout.text import counted, quoted

BATCH_CELLS = 500_000
_END = "\x1e\x1e"
_SHORTEST = re.compile(r"0|-?[1-9][0-9]{0,14}|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")
_PADDED = re.compile(r"0[0-9]")
_CODE = r"^[0a-zA-Z][0-9]"
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class SkippedLines(Tally[tuple[int, str]]):
    """A file's comments and footnotes. Each example is a line number and that line's text."""

    code = "skipped_rows"
    file: str

    @property
    def subject(self) -> Hashable:
        return self.file

    def message(self) -> str:
        line, text = self.examples[0]
        return (
            f"Skipped {counted(self.count, 'line')} of comments or notes in {self.file}, "
            f"starting with line {line}: {quoted(text, 40)}."
        )


@dataclass(frozen=True)
class Body:
    """Data rows under numbered names, and the line of each."""

    frame: pl.DataFrame
    lines: Ints
    skipped: tuple[SkippedLines | Gaps, ...] = ()


def read_body(
    data: bytes, dialect: CsvDialect, name: str, *, skip: int, first_line: int, native: bool
) -> Body:
    """The rows after `skip` lines, of which the first is `first_line` of its file.

    With `native`, plain numbers may be parsed at once where their text says nothing more.
    """
    separator, offset = dialect.separator, line_offset(data, skip + 1)
    if separator == SPACES:
        data, separator, offset = spaces_to_tabs(data[offset:]), "\t", 0
    text = _Text(data, offset, separator, dialect.width, first_line, name)
    if offset >= len(data):
        return text.lenient(dialect)
    numbers, widths = text.plain_numbers(dialect.verbatim) if native else ({}, {})
    body = text.regular(numbers) if numbers else None
    # Where numbers of one width give way to smaller ones, those may have leading zeros.
    narrower = {n for n, w in widths.items() if body and (body.frame[n] < 10 ** (w - 1)).any()}
    if narrower:
        body = text.regular({name: word for name, word in numbers.items() if name not in narrower})
    return body or text.regular({}) or text.lenient(dialect)


def with_code_columns(dialect: CsvDialect, start: Body) -> CsvDialect:
    """The dialect for the rest of a file, whose `start` shows which columns may hold codes.

    A later stretch of such a column may look like plain numbers.
    """
    found = set(dialect.verbatim)
    for batch, cells in stacks(start.frame.get_columns()):
        odd = cells.str.contains(_CODE).fill_null(False).to_numpy().reshape(len(batch), -1)
        found |= {start.frame.get_column_index(batch[i]) for i in np.flatnonzero(odd.any(axis=1))}
    return replace(dialect, verbatim=frozenset(found))


@dataclass(frozen=True)
class _Text:
    data: bytes
    offset: int
    separator: str
    width: int
    first_line: int
    name: str

    def _records(self) -> Iterator[Record]:
        stream = io.BytesIO(self.data)
        stream.seek(self.offset)
        lines = chain(map(bytes.decode, stream), [_END])
        return records(lines, self.separator, self.first_line, self.name)

    def plain_numbers(self, verbatim: frozenset[int]) -> tuple[dict[str, str], dict[str, int]]:
        """The columns that start as plain numbers, each with its word for a missing one.

        Also the number of digits in those whose numbers all have the same, as postcodes do.
        """
        with long_cells():
            first = islice(self._records(), max(12, min(100, 20_000 // self.width)))
            rows = [row.cells for row in first if len(row.cells) == self.width]
        found, widths, codes, starts = {}, {}, set[str](), {}
        columns = zip(numbered_names(self.width), zip(*rows, strict=True), strict=False)
        for position, (name, cells) in enumerate(columns):
            distinct = set(cells) - {""}
            words = [cell for cell in distinct if not _FLOAT.fullmatch(cell)]
            if words and len(words) < len(distinct) and spelling_matters(map(str.lower, distinct)):
                codes |= distinct
            if (
                position in verbatim
                or len(words) > 1
                or len(words) == len(distinct)
                or not MISSING.issuperset(word.lower() for word in words)
            ):
                continue
            # Labels such as +1 or 01 are to be shown as they were written.
            numbers = distinct.difference(words)
            varied = 2 * len(numbers) > len(cells) >= 12 and not any(map(_PADDED.match, numbers))
            if (varied and not _mixes_decimals(numbers)) or all(map(_SHORTEST.fullmatch, numbers)):
                found[name], starts[name] = words[0] if words else "", numbers
                if 2 < (width := len(min(numbers))) < 16 and all(
                    len(cell) == width and cell.isdigit() for cell in numbers
                ):
                    widths[name] = width
        # Predictions of codes may happen to hold none with a letter.
        for name in [name for name in found if codes and len(starts[name] & codes) > 1]:
            del found[name]
        return found, {name: width for name, width in widths.items() if name in found}

    def regular(self, numbers: dict[str, str]) -> Body | None:
        """The rows, if every line is a well-formed record of the right width."""
        names = numbered_names(self.width)
        try:
            frame = pl.read_csv(
                self.data,
                has_header=False,
                separator=self.separator,
                skip_lines=self.data.count(b"\n", 0, self.offset),
                schema={name: pl.Float64 if name in numbers else pl.String for name in names},
                null_values={name: word for name, word in numbers.items() if word} or None,
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        end = len(self.data)
        while end > self.offset and self.data[end - 1] in b"\r\n":
            end -= 1
        frame = frame.head(frame.height - max(0, self.data.count(b"\n", end) - 1))
        texts = [column for column in frame.get_columns() if column.name not in numbers]
        has_quotes = self.data.find(b'"', self.offset) >= 0
        breaks, inner = np.zeros(frame.height, np.int64), 0
        for batch, cells in stacks(texts):
            if _needs_another_reading(cells, bool(numbers), has_quotes):
                return None
            if has_quotes:
                inner += int(cells.str.count_matches(self.separator, literal=True).sum())
                counts = cells.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
                breaks += counts.reshape(len(batch), -1).sum(axis=0, dtype=np.int64)
        # Polars fills a short row with nulls in silence, so count the separators.
        if frame.get_column(names[-1]).has_nulls():
            separators = self.data.count(self.separator.encode(), self.offset) - inner
            if separators != frame.height * (self.width - 1):
                return None
        if not all(_is_exact(frame.get_column(name)) for name in numbers):
            return None
        return Body(frame, self.first_line + np.arange(frame.height) + np.cumsum(breaks) - breaks)

    def lenient(self, dialect: CsvDialect) -> Body:
        """The rows of text that has comments, blank lines, loose quotes or a fault."""
        schema = dict.fromkeys(numbered_names(self.width), pl.String)
        frames, lines, notes = [pl.DataFrame(schema=schema)], [], list[Record]()
        ends: list[int] = []
        with long_cells():
            rows = self._fitted(dialect, notes)
            while batch := list(islice(rows, max(200, BATCH_CELLS // self.width))):
                frames.append(pl.DataFrame([row.cells for row in batch], schema, orient="row"))
                lines += [row.line for row in batch]
                ends += [row.end for row in batch]
        skipped = (
            (
                SkippedLines(
                    None, len(notes), ((notes[0].line, " ".join(notes[0].cells)),), self.name
                ),
            )
            if notes
            else ()
        )
        gaps = Gaps.between(lines, ends, self.name)
        return Body(pl.concat(frames, rechunk=True), np.array(lines, np.int64), (*skipped, *gaps))

    def _fitted(self, dialect: CsvDialect, notes: list[Record]) -> Iterator[Record]:
        """The data rows, each of the table's width. Other lines that do no harm go to `notes`."""
        width = self.width
        named = Record(0, 0, dialect.header).reach if dialect.header else width
        footer: list[Record] = []
        blanks: list[int] = []
        for row in self._records():
            cells = row.cells
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise InputError(
                        f"{self.name}, line {row.line}: a quote opens here and never closes. "
                        "Close it, or check whether the file was cut short."
                    )
            elif len(cells) == width and not footer:
                # In a table of one column, a blank line is a missing value.
                yield from (Record(line, line, [""]) for line in blanks if width == 1)
                blanks = []
                yield row
            elif not "".join(cells).strip():
                blanks.append(row.line)
            elif row.is_comment:
                notes.append(row)
            elif footer and len(cells) == width:
                raise self._ragged(footer[0], dialect)
            elif named <= len(cells) and not "".join(cells[width:]).strip():
                yield Record(row.line, row.end, (cells + [""] * width)[:width])
            elif len(footer) < 20 and (footer or _starts_a_footer(row, bool(blanks))):
                footer.append(row)
            else:
                raise self._ragged(footer[0] if footer else row, dialect)
        notes += footer

    def _ragged(self, row: Record, dialect: CsvDialect) -> InputError:
        mark = dialect.separator
        word = next((word for word, known in SEPARATORS.items() if known == mark), "separator")
        rule = "the header has" if dialect.header else "the other rows have"
        last = self.first_line + self.data.rstrip().count(b"\n", self.offset)
        if row.end > row.line:
            advice = f"A quote here runs on to line {row.end}; is it left open?"
        elif len(row.cells) > self.width:
            advice = f"Is there an unquoted {word} in {quoted(mark.join(row.cells), 60)}?"
        elif row.end >= last:
            advice = "Was the file cut short? Complete or remove this last line."
        else:
            advice = f"Give the line a {word} for each empty cell, or check --separator."
        return InputError(
            f"{self.name}, line {row.line}: {counted(len(row.cells), 'cell')}, "
            f"but {rule} {self.width:,}. {advice}"
        )


def _mixes_decimals(numbers: set[str]) -> bool:
    """Whether cells such as 250.10 stand beside 401.9: no program writes amounts like that."""
    ending = [cell for cell in numbers if cell[-1] == "0" and "." in cell[-4:-2]]
    return bool(ending) and len({len(cell.partition(".")[2]) for cell in numbers}) > 1


def _starts_a_footer(row: Record, after_gap: bool) -> bool:
    text = " ".join(row.cells)
    counts_rows = re.fullmatch(r"\(\d+ rows?( affected)?\)\s*", text)
    return bool(counts_rows or (after_gap and re.match(r"[*(]*[^\W\d]+:? \w", text)))


def _needs_another_reading(cells: pl.Series, native: bool, has_quotes: bool) -> bool:
    """Whether text cells show that Polars' reading, or native numbers beside them, may mislead."""
    if (cells.str.len_bytes() > MAX_CELL_LENGTH).any():
        return True
    # Polars takes a quote after a space for text.
    if has_quotes and cells.str.contains(r'^ +"').any():
        return True
    # Beside decimal commas, 1.234 may be a thousand and more.
    return native and cells.str.contains(r"^\W*\w{0,3}\W*[\d.\s'’]*,\d+\s*\S*\s*$").any()


def _is_exact(column: pl.Series) -> bool:
    """Whether no cell was a code too long for a float to hold."""
    values = column.to_numpy()
    return (
        not len(values) or not max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= EXACT_BELOW
    )
