from datetime import date

import polars as pl
import pytest
from numpy.testing import assert_array_equal

from eout.source.digest import cell_bits, column_bits
from eout.table import long_form


@pytest.mark.parametrize("rows", [0, 1, 4])
@pytest.mark.parametrize("stack_cells", [8, 1000])
def test_stacked_columns_get_the_bits_that_they_get_alone(rows, stack_cells, monkeypatch):
    monkeypatch.setattr(long_form, "STACK_CELLS", stack_cells)
    cells = {
        "word": ["a", None, "NA", "a"],
        "number": [1.5, None, 0.0, 2.0],
        "both": ["1.5", "a", "", "b"],
        "flag": [True, False, None, True],
        "day": [date(2020, 1, 2), None, date(2021, 3, 4), None],
        "empty": [None] * 4,
        "level": pl.Series(["x", "a", None, "x"], dtype=pl.Categorical),
    }
    frame = pl.DataFrame(cells).head(rows)
    found = dict(column_bits(frame.get_columns()))
    assert found.keys() == cells.keys()
    for name, bits in found.items():
        assert_array_equal(bits, cell_bits(frame[name]))
