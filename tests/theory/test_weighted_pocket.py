from collections import Counter

import numpy as np
import pytest

from eout import InputError, theory

X = np.array([[-2.0], [-1], [1], [2], [3]])
Y = np.array(["no", "yes", "no", "yes", "no"])
SIGNS = np.where(Y == "yes", 1, -1)
STAKES = np.where(Y == "yes", 3, 1)


def cost_of(w):
    return STAKES @ ((w[0] + w[1] * X[:, 0] > 0) != (SIGNS > 0)) / 5


def pockets(w, kept, updates):
    """The chance of each pocketed weight vector, over every path."""
    if not updates:
        return Counter({kept: 1.0})
    chances, found = STAKES * (SIGNS * (w[0] + w[1] * X[:, 0]) <= 0), Counter()
    for i in np.flatnonzero(chances):
        new = (w[0] + SIGNS[i], w[1] + SIGNS[i] * X[i, 0])
        for end, chance in pockets(new, min(kept, new, key=cost_of), updates - 1).items():
            found[end] += chance * chances[i] / chances.sum()
    return found


@pytest.mark.parametrize("copy_rows", [False, True])
def test_weighted_and_copied_rows_both_give_the_enumerated_chances(copy_rows):
    runs = theory.run_pla(X, Y, cost={"yes": 3}, copy_rows=copy_rows, max_updates=3, runs=2000)
    exact, seen = pockets((0, 0), (0, 0), 3), Counter(map(tuple, runs.weights))
    assert set(seen) <= set(exact)
    for weights, chance in exact.items():
        assert seen[weights] / 2000 == pytest.approx(chance, abs=4 * (chance / 2000) ** 0.5)
    assert runs.cost_in.tolist() == [cost_of(w) for w in runs.weights]


def test_copies_do_not_raise_n_and_the_path_is_over_the_rows_given():
    run = theory.run_pla(X, Y, cost={"yes": 1.5}, copy_rows=True, test=(X[:2], Y[:2]))
    wrong = (run.weights[0, 0] + run.weights[0, 1] * X[:, 0] > 0) != (SIGNS > 0)
    assert (len(run.points), run.costs, run.e_in[0]) == (5, (1, 1.5), wrong.mean())
    assert run.cost_out[0] == wrong[:2] @ [1, 1.5] / 2
    assert run.weights[0].tolist() in run.path().tolist()


def test_equal_costs_give_the_plain_pocket():
    plain = theory.run_pla(X, Y, pocket=True, runs=20)
    assert (theory.run_pla(X, Y, cost={"no": 1}, runs=20).weights == plain.weights).all()


def test_too_many_copies_are_refused_at_once():
    with pytest.raises(InputError, match="copying would make 2,000,000,003 rows"):
        theory.run_pla(X, Y, cost={"yes": 1e9}, copy_rows=True)
