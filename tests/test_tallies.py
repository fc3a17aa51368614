import numpy as np
import polars as pl
import pytest

from eout.results import Finding
from eout.table.reading import read_cells
from eout.table.trimming import SkippedRows
from eout.table.typed.types import ColumnType, convert, parse_cells
from eout.tallies import worded, worded_by_column


def test_tallies_of_one_subject_add_up_and_other_findings_stand_once():
    plain = Finding("header_guessed", None, "A guess.")
    skipped = [
        SkippedRows(None, count, (line,), file, "every cell is empty")
        for count, line, file in [(1, 5, "a.csv"), (1, 7, "b.csv"), (1200, 9, "a.csv")]
    ]
    assert [finding.message for finding in worded([plain, *skipped, plain])] == [
        "A guess.",
        "Skipped 1,201 rows of a.csv (line 5 is the first): every cell is empty.",
        "Skipped 1 row of b.csv (line 7): every cell is empty.",
    ]


@pytest.mark.parametrize("width", [1, 6, 12])
def test_stray_cells_are_reported_alike_however_the_rows_are_cut(width):
    rng = np.random.default_rng(width)
    text = rng.choice(["1", "oops", "huh"], (width, 200), p=[0.96, 0.02, 0.02])
    cells = read_cells(pl.DataFrame({f"x{j}": column for j, column in enumerate(text)}))
    types = {name: ColumnType(name, "number") for name in cells.columns}
    chunks = [cells.take(rows) for rows in np.array_split(rng.permutation(200), 7)]
    tallies = [one for chunk in chunks for one in parse_cells(chunk, types).tallies(cells.name)]
    whole = list(convert(cells, types).findings)
    assert len(whole) == min(width, 6)
    assert worded_by_column(tallies, types) == whole
