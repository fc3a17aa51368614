import itertools
import threading

import pytest

from eout.parallel.runner import Threads, together


@pytest.mark.parametrize("jobs", [1, 3])
def test_map_and_stream_keep_the_order_of_the_items(jobs):
    runner, expected = Threads(jobs), [2**i for i in range(20)]
    assert runner.map(pow, 2, range(20)) == list(runner.stream(pow, 2, range(20))) == expected


def test_stream_stays_only_a_few_items_ahead():
    items = itertools.count()
    assert next(Threads(2).stream(pow, 2, items)) == 1
    assert next(items) == 5


@pytest.mark.parametrize("jobs", [1, 2])
def test_steps_that_run_together_give_their_own_results(jobs):
    steps = [lambda runner, base=base: runner.map(pow, base, range(9)) for base in (2, 3, 5)]
    assert together(steps, Threads(jobs)) == [step(Threads(1)) for step in steps]


def test_single_tasks_of_several_steps_overlap_but_never_exceed_the_jobs():
    pair, threads = threading.Barrier(2, timeout=30), set()

    def task(*_):
        threads.add(threading.get_ident())
        pair.wait()

    together([lambda runner: runner.map(task, None, [0])] * 4, Threads(2))
    assert len(threads) == 2


def test_an_error_in_one_step_reaches_the_caller():
    steps = [lambda runner, n=n: runner.map(divmod, 1, [n] * 50) for n in (1, 0, 2)]
    with pytest.raises(ZeroDivisionError):
        together(steps, Threads(2))
