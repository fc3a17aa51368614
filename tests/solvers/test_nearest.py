"""The search for nearest rows, against sorting all distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eout.solvers.nearest import Space


@pytest.mark.parametrize(("n", "k"), [(12, 8), (300, 1), (300, 6), (700, 45)])
@pytest.mark.parametrize("squared", [True, False])
@pytest.mark.parametrize("adding", [True, False])
def test_the_nearest_rows_are_those_of_a_sort(n, k, squared, adding):
    rng = np.random.default_rng(n + k)
    table, marks = rng.normal(size=(5, n)), np.arange(n) % 3
    table[0], table[1], table[2] = 0.1, table[1].round(), table[2] + 1e6
    table[3, marks > 0] = table[4, rng.random(n) < 0.2] = np.nan
    fills, factors = rng.normal(size=(3, 5)), rng.uniform(0.5, 2, (3, 5))
    blocks, queries = [np.array(one) for one in ([0], [1], [2], [3, 4])], np.arange(12)
    asked = (blocks[:1], blocks[1:]) if adding else (blocks[:2], None)
    sets = [[0, 1], [0, 2], [0, 3, 4]] if adding else [[1], [0]]
    space = Space(table, fills, factors, squared)
    rows, found = space.nearest(queries, marks[queries], marks, k, *asked)
    for query, fold in enumerate(marks[queries]):
        cells = np.where(np.isnan(table.T), fills[fold], table.T)
        gaps = (cells - cells[query]) * factors[fold]
        for at, columns in enumerate(sets):
            plain = np.linalg.norm(gaps[:, columns], 2 if squared else 1, axis=1)
            plain[marks == fold] = np.inf
            assert len(set(rows[at, query])) == k
            assert_allclose(found[at, query], np.sort(plain)[:k], rtol=1e-12)
            assert_allclose(found[at, query], plain[rows[at, query]], rtol=1e-12)
