import itertools

import pytest

from eout.parallel.runner import Threads


@pytest.mark.parametrize("jobs", [1, 3])
def test_map_and_stream_keep_the_order_of_the_items(jobs):
    runner, expected = Threads(jobs), [2**i for i in range(20)]
    assert runner.map(pow, 2, range(20)) == list(runner.stream(pow, 2, range(20))) == expected


def test_stream_stays_only_a_few_items_ahead():
    items = itertools.count()
    assert next(Threads(2).stream(pow, 2, items)) == 1
    assert next(items) == 5
