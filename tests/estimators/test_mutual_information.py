import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import SelectKBest, mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

from eout import InputError, mutual_information

X = np.random.default_rng(0).normal(size=(30, 3))
c = X[:, 2] > 0


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int64, np.uint8, bool])
@pytest.mark.parametrize("discrete", ["auto", True, False])
def test_a_constant_gives_zero_equal_columns_tie_and_nothing_exceeds_the_entropy(dtype, discrete):
    x = 40 * X[:, 2] + 120
    table = np.column_stack([np.ones(30), x, x, x, c]).astype(dtype)
    constant, first, second, third, leak = mutual_information(table, c, discrete)
    assert constant == 0
    assert first == second == third
    assert 0 <= first <= mutual_info_score(c, c) + 1e-15
    assert leak == pytest.approx(mutual_info_score(c, c), abs=0.02)
    assert leak <= mutual_info_score(c, c) + 1e-15


def test_auto_counts_few_whole_numbers_and_measures_the_rest():
    rng = np.random.default_rng(1)
    table = np.column_stack([rng.normal(size=200), 1000 * rng.integers(4, size=200)])
    y = table @ [1, 0.001] + rng.normal(size=200)
    options = {"discrete_features": [1], "random_state": 0}
    assert_allclose(mutual_information(table, y), mutual_info_regression(table, y, **options))
    assert_allclose(mutual_information(table, y > 1), mutual_info_classif(table, y > 1, **options))
    prices = (1000 * table[:, :1]).astype(int)
    assert mutual_information(prices, y > 1) == mutual_information(prices, y > 1, False)
    assert mutual_information(prices, y > 1) < mutual_information(prices, y > 1, True)


def test_task_overrules_the_guess_about_the_target():
    y = np.arange(30) // 2
    counted = mutual_information(c[:, None], y, task="classification")
    assert counted == pytest.approx(mutual_info_score(c, y))
    assert mutual_information(c[:, None], y) == mutual_information(c[:, None], y, task="regression")
    assert mutual_information(c[:, None], y) != counted


def frame_cells():
    day = datetime.datetime(2020, 1, 1)
    return {
        "town": [None if i % 5 == 0 else "ab"[int(k)] for i, k in enumerate(c)],
        "size": [None if i % 7 == 0 else x for i, x in enumerate(X[:, 2].tolist())],
        "rooms": [None if i % 4 == 0 else i % 3 for i in range(30)],
        "sold": [None if i % 6 == 0 else bool(k) for i, k in enumerate(c)],
        "day": [
            None if i == 3 else day + datetime.timedelta(int(50 * x)) for i, x in enumerate(X[:, 2])
        ],
        "empty": [None] * 30,
    }


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame,
        lambda cells: pl.DataFrame(cells).cast({"town": pl.Categorical, "day": pl.Date}),
        pd.DataFrame,
        lambda cells: pd.DataFrame(cells).convert_dtypes(),
        lambda cells: pd.DataFrame(cells).astype({"town": "category", "rooms": "category"}),
        lambda cells: list(zip(*cells.values(), strict=True)),
    ],
)
def test_frames_with_text_dates_and_missing_cells_equal_their_numbers(frame):
    cells = frame_cells()
    numbers = cells | {
        "town": [{"a": 0, "b": 1}.get(town) for town in cells["town"]],
        "day": [day and day.toordinal() for day in cells["day"]],
    }
    expected = mutual_information(np.array(list(numbers.values()), float).T, c, [0, 2, 3])
    labels = np.where(c, "yes", "no")
    for y in (labels, labels.tolist(), pl.Series(labels), pd.DataFrame({"y": labels})):
        assert_allclose(mutual_information(frame(cells), y), expected, atol=1e-12)


def test_columns_are_chosen_by_name_position_or_mask():
    frame = pl.DataFrame(X.round(1), schema=["a", "b", "c"])
    expected = mutual_information(frame, c, [False, True, False])
    assert expected[1] == mutual_information(frame, c, True)[1] != mutual_information(frame, c)[1]
    for discrete in (["b"], [1], np.array([-2])):
        assert_array_equal(mutual_information(frame, c, discrete), expected)


def test_sparse_counts_work_as_a_score_function():
    counts = sparse.csr_array((X > 0.2).astype(int))
    selector = SelectKBest(mutual_information, k=1).fit(counts, c)
    assert_allclose(selector.scores_, mutual_info_classif(counts, c))


def test_scikit_learn_is_not_imported():
    script = (
        "import sys, eout; eout.mutual_information([['a'], ['b']], [0, 1]);"
        "print({'sklearn', 'scipy.stats', 'pandas', 'polars', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": c[:5]}, "30 rows but y has 5"),
        ({"X": X[:, 0]}, r"use X.reshape\(-1, 1\)"),
        ({"X": X[:0], "y": []}, "at least one row"),
        ({"X": pl.DataFrame({"tags": [[1]] * 30})}, '"tags" holds List'),
        ({"X": X * 1j}, "complex"),
        ({"y": X}, "Give one column"),
        ({"y": ["a", None] * 15}, "missing or infinite in row 1"),
        ({"y": ["a", "b"] * 15, "task": "regression"}, "labels, not numbers"),
        ({"task": "regresion"}, 'Did you mean "regression"'),
        ({"discrete": "yes"}, "is not understood"),
        ({"discrete": [True]}, "1 flag for 3 columns"),
        ({"discrete": [3]}, "positions from 0 to 2"),
        ({"X": pl.DataFrame({"town": c}), "discrete": ["twon"]}, 'Did you mean "town"'),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        mutual_information(**{"X": X, "y": c, **arguments})


@pytest.mark.parametrize("copies", [1, 2, 4])
@pytest.mark.parametrize("classes", [True, False])
def test_an_identifier_ranks_below_a_column_that_helps(copies, classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = x + rng.normal(size=400)
    cells = [[f"row {i // copies}", value] for i, value in enumerate(x)]
    found = mutual_information(cells, y > 0 if classes else y)
    assert found[0] < found[1] / 2
    assert copies > 1 or found[0] == 0


def test_text_of_many_levels_keeps_what_it_tells_beyond_chance():
    levels = np.arange(400) // 8
    y = levels % 3
    chance = expected_mutual_information(contingency_matrix(levels, y, sparse=True), 400)
    found = mutual_information([[f"town {level}"] for level in levels], y)
    assert found[0] == pytest.approx(mutual_info_score(levels, y) - chance)
