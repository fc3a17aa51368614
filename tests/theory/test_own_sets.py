from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eout import InputError
from eout.theory import Bounds, CustomSet, FiniteSet, Rectangles, bounding_function


def test_a_function_answers_as_the_built_in_set_does():
    points = np.random.default_rng(0).integers(0, 9, (20, 2))
    own = CustomSet(Rectangles(2).realises, candidates=points)
    assert own.dichotomies(points[:7]) == Rectangles(2).dichotomies(points[:7])
    assert not Rectangles(2).realises(points[:5], own.impossible_labelling(points[:5]))
    witness = own.find_shattered(effort=2000)
    assert witness.lower_bound == len(witness.points) == 4
    assert Rectangles(2).shatters(witness.points)
    assert not witness.exhaustive


def test_a_search_among_candidates_gives_only_bounds():
    at_most_two = CustomSet(lambda _, labels: (labels > 0).sum() <= 2, candidates=range(6))
    assert at_most_two.find_shattered().exhaustive
    assert at_most_two.vc_dimension == Bounds(2, None)
    assert at_most_two.break_point == Bounds(3, None)
    assert at_most_two.growth(2) == 4
    assert at_most_two.growth(5) == Bounds(16, 32)


def test_a_search_that_is_cut_short_says_so():
    witness = CustomSet(lambda *_: True).find_shattered(range(30), effort=300)
    assert 5 <= witness.lower_bound < 30
    assert not witness.exhaustive


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from([-1, 1])] * 6), min_size=1, max_size=40))
def test_a_table_of_hypotheses_is_answered_exactly(rows):
    def most(n):
        return max(len({tuple(r[i] for i in c) for r in rows}) for c in combinations(range(6), n))

    finite = FiniteSet(rows)
    assert finite.vc_dimension == max(n for n in range(7) if most(n) == 2**n)
    for n in range(7):
        assert finite.growth(n) == most(n) <= bounding_function(n, finite.break_point)
    assert finite.dichotomies(range(6)) == sorted(set(rows))


def test_parities_shatter_as_many_points_as_they_have_bits():
    cube = list(product((0, 1), repeat=4))
    parities = FiniteSet([lambda x, s=s: np.dot(s, x) % 2 for s in cube], candidates=cube)
    assert (parities.vc_dimension, parities.break_point, parities.growth(9)) == (4, 5, 16)


def test_points_may_be_anything():
    words = ["ab", "b", "a", ""]
    holds = FiniteSet([lambda word, c=c: c in word for c in ("a", "b", "ab", "")], words)
    assert holds.dichotomies(["a", "b"]) == [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    assert set(holds.find_shattered().points) == {"a", "b"}


@pytest.mark.parametrize("point", [3, "word", (1, 2)])
def test_a_repeated_point_has_one_label(point):
    assert CustomSet(lambda *_: True).dichotomies([point, point]) == [(-1, -1), (1, 1)]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: CustomSet(lambda *_: 1 / 0).dichotomies(range(40)), "4,000,000 labels"),
        (lambda: CustomSet(lambda *_: None).shatters([1]), "must return True or False"),
        (lambda: CustomSet(lambda *_: True).vc_dimension, "Give candidates"),
        (lambda: CustomSet([1]), "takes a function"),
        (lambda: FiniteSet([]), "list of functions"),
        (lambda: FiniteSet([(1, 2)]), "rows of -1 and"),
        (lambda: FiniteSet([(1, -1)]).shatters([2]), "from 0 to 1"),
        (lambda: FiniteSet([lambda _: "yes"]).dichotomies([2]), "True, False or a number"),
    ],
)
def test_misuse_gets_one_clear_line(ask, words):
    with pytest.raises(InputError, match=words):
        ask()
