import hashlib

import numpy as np
import polars as pl
import pytest
from scipy import stats

from eout import InputError
from eout.holdout.split import group_keys, holdout_size, split_rows
from eout.keys import row_keys


def digest(text):
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def splitmix(position, seed):
    z = (position * 0x9E3779B97F4A7C15 + digest(f"{seed}:")) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


@pytest.mark.parametrize("seed", [0, 1, -3, 2**70, np.int64(5)])
def test_keys_follow_their_definitions_in_every_version(seed):
    positions = [0, 1, 65_535, 65_536, 99_999]
    keys = row_keys(np.arange(100_000), seed)
    assert keys[positions].tolist() == [splitmix(position, seed) for position in positions]
    names = ["é", "b", "é"]
    assert group_keys(pl.Series(names), seed).tolist() == [digest(f"{seed}:{n}") for n in names]


def test_spaces_do_not_part_a_group_and_unnamed_rows_stay_together():
    keys = group_keys(pl.Series(["a", " a ", None, "", "b"]), 0)
    assert keys[0] == keys[1] != keys[2] == keys[3] != keys[4]
    assert len(group_keys(pl.Series([], dtype=pl.String), 0)) == 0


def test_spellings_do_not_part_a_group_and_long_numbers_stay_apart():
    names = ["P7", "p7", "007", "7.0", "12345678901234567890", "12345678901234567891"]
    keys = group_keys(pl.Series(names), 0)
    assert keys[0] == keys[1] != keys[2] == keys[3] != keys[4] != keys[5]


@pytest.mark.parametrize(
    ("n", "size"), [(0, 0), (2, 0), (5, 2), (690, 276), (25_001, 10_000), (100_019, 10_001)]
)
def test_the_rows_with_the_smallest_keys_are_held_out(n, size):
    keys = row_keys(np.arange(n), 0)
    split = split_rows(keys)
    assert len(split.holdout) == size
    np.testing.assert_array_equal(keys[np.r_[split.holdout, split.development]], np.sort(keys))


def test_every_row_is_as_likely_to_be_held_out():
    counts = np.zeros(50)
    for seed in range(1000):
        counts[split_rows(row_keys(np.arange(50), seed)).holdout] += 1
    assert stats.chisquare(counts).pvalue > 0.01


def test_groups_are_counted_and_stay_whole_in_file_order():
    names = np.random.default_rng(0).permutation(np.repeat(np.arange(20), np.arange(1, 21)))
    split = split_rows(group_keys(pl.Series(names), 0))
    held = names[split.holdout]
    assert len(set(held)) == 8
    assert not set(held) & set(names[split.development])
    assert np.count_nonzero(np.diff(held)) == 7
    assert np.all(np.diff(split.holdout)[np.diff(held) == 0] > 0)


@pytest.mark.parametrize("times", [None, np.arange(9)])
def test_a_share_of_zero_holds_nothing_out(times):
    split = split_rows(row_keys(np.arange(9), 0), 0, times=times)
    assert (len(split.development), len(split.holdout)) == (9, 0)


@pytest.mark.parametrize("share", [1, -0.1, 30, float("nan"), "0.3"])
def test_a_share_outside_zero_to_one_is_refused(share):
    with pytest.raises(InputError, match="--holdout"):
        holdout_size(100, share)


@pytest.mark.parametrize("dtype", [float, "datetime64[D]"])
def test_the_latest_rows_are_held_out_and_equal_times_never_straddle(dtype):
    times = np.random.default_rng(0).permutation(np.arange(100) // 7).astype(dtype)
    split = split_rows(row_keys(np.arange(100), 0), times=times)
    assert len(split.holdout) == 37
    assert times[split.development].max() < times[split.holdout].min()
    np.testing.assert_array_equal(times[np.r_[split.development, split.holdout]], np.sort(times))


def test_groups_in_time_go_by_their_last_row():
    keys = np.array([7, 8, 9, 7, 8, 9, 5, 6], dtype=np.uint64)
    split = split_rows(keys, times=np.array([0, 1, 2, 9, 3, 4, 5, 8]))
    assert (split.development.tolist(), split.holdout.tolist()) == ([1, 4, 2, 5, 6], [7, 0, 3])


@pytest.mark.parametrize(
    ("times", "cause"), [(np.ones(9), "same time"), (np.r_[np.arange(8), np.nan], "1 row")]
)
def test_times_that_give_no_order_are_refused(times, cause):
    with pytest.raises(InputError, match=cause):
        split_rows(row_keys(np.arange(9), 0), times=times)
