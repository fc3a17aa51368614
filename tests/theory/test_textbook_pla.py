import numpy as np
import pytest

from eout import InputError
from eout.theory import run_pla


def course(data, name):
    table = np.loadtxt(data / "course" / name)
    return table[:, :-1], table[:, -1]


def near(values, mean, deviation):
    """Within sampling error of a mean that was itself taken over 2,000 runs."""
    return abs(values.mean() - mean) < 4 * deviation * (1 / len(values) + 1 / 2000) ** 0.5


def test_the_course_file_takes_45_updates_in_order_and_40_shuffled(data):
    X, y = course(data, "hw1_15_train.dat")
    run = run_pla(X, y)
    assert run.updates.tolist() == [45]
    assert run.weights[0] == pytest.approx([-3, 3.0841436, -1.583081, 2.391305, 4.5287635])
    assert near(run_pla(X, y, runs=2000).updates, 39.995, 11.83)


def test_pocket_has_the_known_test_errors(data):
    train, test = course(data, "hw1_18_train.dat"), course(data, "hw1_18_test.dat")
    runs = run_pla(*train, test=test, pocket=True, runs=1000)
    assert near(runs.e_out, 0.1327, 0.0249)
    assert near(runs.last_e_out, 0.3522, 0.1724)
    longer = run_pla(*train, test=test, pocket=True, runs=500, max_updates=100)
    assert near(longer.e_out, 0.1161, 0.016)


@pytest.fixture
def noisy():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 3))
    return X, np.where(X[:, 0] + random.normal(size=60) > 0, 1, -1)


def test_the_path_is_the_one_walked_by_hand(noisy):
    X, y = noisy
    path, row = [np.zeros(4)], 0
    while len(path) <= 30:
        z = y[row % 60] * np.r_[1, X[row % 60]]
        if z @ path[-1] <= 0:
            path.append(path[-1] + z)
        row += 1
    run = run_pla(X, y, max_updates=30)
    assert run.path() == pytest.approx(np.array(path))
    assert not run.converged[0]


def test_the_pocket_holds_the_best_of_the_path(noisy):
    X, y = noisy
    runs = run_pla(X, y, pocket=True, runs=20, seed=3)
    wrong = ((runs.path() @ np.c_[np.ones(60), X].T > 0) != (y > 0)).mean(axis=1)
    assert (runs.e_in[0], runs.last_e_in[0]) == (wrong.min(), wrong[-1])
    assert (runs.weights == run_pla(X, y, pocket=True, runs=20, seed=3).weights).all()
    assert len(np.unique(runs.weights, axis=0)) > 10


def test_test_rows_take_the_training_classes():
    assert run_pla([1, 2], ["a", "b"], test=([0, 0], ["a", "a"])).e_out.tolist() == [0]
    with pytest.raises(InputError, match="not among the training labels"):
        run_pla([1, 2], [-1, 1], test=([1, 2], [0, 1]))
    with pytest.raises(InputError, match="need 1 coordinate"):
        run_pla([1, 2], [-1, 1], test=([(1, 2)], [1]))
