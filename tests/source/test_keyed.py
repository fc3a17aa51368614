import numpy as np
import pytest

from eout.keys import row_keys
from eout.source import keyed
from eout.source.keyed import KeyedRows, in_key_order


def by_argsort(positions, seed):
    return positions[row_keys(positions, seed).argsort()]


def test_sorting_packed_keys_gives_key_order_even_where_their_high_bits_tie():
    # Positions of 55 bits leave 9 to the key, so nearly all tie.
    for most in (5000, 2**55):
        positions = np.unique(np.random.default_rng(0).integers(most, size=3000))
        np.testing.assert_array_equal(in_key_order(positions, 7), by_argsort(positions, 7))


@pytest.mark.parametrize("seed", range(20))
def test_the_first_rows_and_the_rest_are_those_of_a_sort_of_all_keys(seed, monkeypatch):
    monkeypatch.setattr(keyed, "BLOCK", 64)
    rng = np.random.default_rng(seed)
    labelled = rng.random(500) > rng.choice([0, 0.1, 0.9])
    expected = by_argsort(np.flatnonzero(labelled), seed)
    rows = KeyedRows(range(500), seed, np.flatnonzero(~labelled))
    for count in (0, 1, rng.integers(len(expected)), len(expected)):
        first = rows.first(count)
        np.testing.assert_array_equal(first, expected[:count])
        np.testing.assert_array_equal(rows.after(first).positions(), expected[count:])


def test_the_first_rows_are_found_even_if_all_small_keys_are_skipped():
    skipped, expected = np.split(by_argsort(np.arange(2000), 0), [1000])
    rows = KeyedRows(range(2000), 0, np.sort(skipped))
    np.testing.assert_array_equal(rows.first(10), expected[:10])
