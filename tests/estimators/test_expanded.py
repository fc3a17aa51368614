"""Frames of text and numbers, and their statistics by fold, against pandas and NumPy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eout.estimators import column_statistics
from eout.estimators.candidates import Candidates
from eout.estimators.mixed_columns import MixedColumns, RawColumns

CELLS = {"town": ["b", None, "a", "b"], "age": [1.0, 2, None, 4], "size": [5.0, 6, 7, 8]}
FRAMES = {
    "strings": lambda cells: pd.DataFrame(cells).astype({"town": "string"}),
    "objects": lambda cells: pd.DataFrame(cells).astype({"town": object}),
    "categories": lambda cells: pd.DataFrame(cells).astype({"town": "category"}),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("frame", FRAMES)
def test_each_level_gets_a_column_in_order_of_appearance(frame):
    table = Candidates(FRAMES[frame](CELLS), None)
    numbers, blocks = table.numbers(code_text=True)
    assert_array_equal(numbers.T, [[1, 0, 0, 1], [0, 0, 1, 0], [1, 2, np.nan, 4], [5, 6, 7, 8]])
    assert [block.tolist() for block in blocks] == [[0, 1], [2], [3]]
    assert_array_equal(table.take((2, 0), code_text=True), numbers[:, [0, 1, 3]])
    matrix, layout = table.coded
    assert_array_equal(matrix.T[2:4], [[1, 2, 1, 4], [0, 0, 1, 0]])
    assert (layout.flag.tolist(), layout.levels.tolist()) == ([-1, -1, 3, -1, -1], [2, 2, 0, 0, 0])


@pytest.mark.parametrize("frame", FRAMES)
def test_new_levels_are_named_and_missing_cells_are_not(frame):
    known = MixedColumns.of(RawColumns.of(FRAMES[frame](CELLS)))
    later = FRAMES[frame](CELLS | {"town": ["c", "a", None, "b"]})
    _, levels, unseen = known.encode(RawColumns.of(later))
    assert (levels.ravel().tolist(), unseen) == ([-1, 1, -1, 0], {"town": ["c"]})


def test_only_text_that_is_no_number_counts_as_words():
    assert Candidates(pd.DataFrame(CELLS), None).has_words
    assert not Candidates(pd.DataFrame(CELLS | {"town": ["1", "2", None, "1"]}), None).has_words


@pytest.mark.parametrize("cached", [1, 2**16])
def test_each_folds_moments_are_those_of_its_own_cells(cached, monkeypatch):
    monkeypatch.setattr(column_statistics, "_CACHED_CELLS", cached)
    rng = np.random.default_rng(0)
    table = rng.normal(size=(19, 60))
    table[::3][rng.random((7, 60)) < 0.2] = np.nan
    table[1] += 1e8
    table[8], table[10], table[17, 20:], table[18, 0] = 0.1, table[10].round(), np.nan, 1e10
    trains = [np.delete(np.arange(60), slice(first, first + 20)) for first in (0, 20, 40)]
    counts, means, squares = column_statistics.ColumnStatistics(table, trains).moments
    for fold, rows in enumerate(trains):
        cells = np.ma.masked_invalid(table[:, rows])
        seen = cells.count(axis=1) > 0
        assert_array_equal(counts[fold], cells.count(axis=1))
        assert_allclose(means[fold, seen], cells.mean(axis=1)[seen], atol=1e-12)
        assert_allclose(squares[fold], cells.var(axis=1).filled(0) * counts[fold], atol=1e-12)
