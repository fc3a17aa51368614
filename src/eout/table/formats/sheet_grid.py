"""One sheet's cells as text and numbers, which the spreadsheet library gives in separate views."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from eout.table.labels import as_text

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

DAY_MS = 86_400_000
LONGEST_CLOCK_DAYS = 3650

# A sheet stores a time or a duration as a day count, which the library writes as an early date.
_TIME = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?$"
_EARLY = r"^(?:18|19[0-2])"


@dataclass(frozen=True)
class Sheet:
    book: "ExcelReader"
    title: str

    def _view(self, skip: int = 0, **how: Any) -> "ExcelSheet":
        view: ExcelSheet = self.book.load_sheet(self.title, header_row=None, skip_rows=skip, **how)
        return view

    def texts(self) -> pl.DataFrame:
        """Every cell from the first row on, as text that loses no digit."""
        texts = self._view(dtypes="string").to_polars()
        numbers = self._view(dtypes="float").to_polars()
        columns = []
        for text, number in zip(texts.get_columns(), numbers.get_columns(), strict=True):
            # The library rounds a number that it writes as text.
            rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
            columns.append(as_text(number).zip_with(rounded, text) if rounded.any() else text)
        return pl.DataFrame(columns)

    def typed(self, body: pl.DataFrame, skip: int) -> pl.DataFrame:
        """The `texts` below `skip` rows, with clock times as such and true numbers as numbers.

        No decimal comma elsewhere in the sheet can then recast those numbers.
        """
        columns = body.get_columns()
        numbers, clocks = dict[int, pl.Series](), []
        for index, text in enumerate(columns):
            number = text.cast(pl.Float64, strict=False)
            if number.null_count() == text.null_count():
                numbers |= {index: number} if number.null_count() < len(number) else {}
                continue
            words = text.filter(number.is_null()).drop_nulls()
            if len(times := words.filter(words.str.contains(_TIME))):
                clocks += [index] if times.str.contains(_EARLY).all() else []
            elif number.count() and not words.is_in(["true", "false"]).any():
                numbers[index] = number
        if numbers:
            infos = self._guessed(body, skip, list(numbers))
            for index in (i for i in numbers if infos[i] in ("float", "int")):
                columns[index] = numbers[index]
        if clocks:
            spans = self._view(skip, n_rows=body.height, dtypes="duration").to_polars()
            for index in clocks:
                milliseconds = spans.to_series(index).dt.total_milliseconds()
                if self._is_clock(milliseconds, body, skip, index):
                    columns[index] = _as_clock(columns[index], milliseconds)
        return pl.DataFrame(columns)

    def _guessed(self, body: pl.DataFrame, skip: int, wanted: list[int]) -> dict[int, str]:
        """The library's dtypes. It fails at some mixtures, so it is asked about no other column."""
        others = dict.fromkeys(set(range(body.width)).difference(wanted), "string")
        view = self._view(skip, n_rows=body.height, schema_sample_rows=None, dtypes=others or None)
        return {info.index: info.dtype for info in view.selected_columns}

    def _is_clock(self, milliseconds: pl.Series, body: pl.DataFrame, skip: int, index: int) -> bool:
        """Whether early dates are times of day or durations, rather than dates in history."""
        from fastexcel import UnsupportedColumnTypeCombinationError

        days = milliseconds.drop_nulls().to_numpy() / DAY_MS
        if len(days) == 0 or (days.min() < 1 and days.max() < LONGEST_CLOCK_DAYS):
            return len(days) > 0
        try:
            return self._guessed(body, skip, [index])[index] == "duration"
        except UnsupportedColumnTypeCombinationError as mixture:
            return "Duration" in str(mixture)


def _as_clock(text: pl.Series, milliseconds: pl.Series) -> pl.Series:
    """Times as in `27:10:05`. A plain 0 among them is no time at all, in any unit."""
    span = pl.when(pl.col("text") == "0").then(0).otherwise(pl.col("span"))
    size = span.abs()
    hours, minutes, seconds, rest = (
        part.cast(pl.String).str.zfill(digits)
        for part, digits in [
            (size // 3_600_000, 2),
            (size // 60_000 % 60, 2),
            (size // 1000 % 60, 2),
            (size % 1000, 3),
        ]
    )
    sign = pl.when(span < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    clock = pl.format("{}{}:{}:{}.{}", sign, hours, minutes, seconds, rest).str.strip_suffix(".000")
    frame = pl.DataFrame({"text": text, "span": milliseconds})
    return frame.select(clock.fill_null(pl.col("text")).alias(text.name)).to_series()
