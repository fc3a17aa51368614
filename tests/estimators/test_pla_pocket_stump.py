import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads.perceptron import noisy_half_space, plain_pocket, weights
from eout import PLA, InputError, Pocket, Stump

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ORDER_MATTERS = "The check shuffles the rows, and a perceptron's path depends on their order."
EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": ORDER_MATTERS,
    "check_sample_weight_equivalence_on_sparse_data": ORDER_MATTERS,
    "check_class_weight_classifiers": (
        "The check wants 87% of new rows given to a costly class, but a rule driven by mistakes "
        "stops yielding ground once that class's training rows are all right."
    ),
}
RUNS = 500


@pytest.mark.parametrize(
    ("estimator", "exempt"), [(PLA(), EXEMPT), (Pocket(), EXEMPT), (Stump(), {})], ids=repr
)
def test_passes_the_estimator_checks(estimator, exempt):
    results = check_estimator(estimator, expected_failed_checks=exempt, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.fixture(scope="module")
def course(data):
    """The known answer of an exercise, then X and y of each of its files."""
    answers = json.loads((data / "course/answers.json").read_text())["answers"]

    def exercise(name):
        (answer,) = (answer for answer in answers if answer["id"] == name)
        tables = [np.loadtxt(data / "course" / file) for file in answer["files"]]
        return answer["value"], *((table[:, :-1], table[:, -1]) for table in tables)

    return exercise


def test_pla_in_file_order_makes_the_known_45_updates(course):
    answer, train = course("ntu1-15")
    pla = PLA().fit(*train)
    assert (pla.n_updates_, pla.converged_) == (answer["updates"], True)
    assert_allclose(weights(pla), answer["w"])


def test_shuffled_pla_makes_the_known_mean_of_updates_whatever_its_step(course):
    answer, train = course("ntu1-16")
    runs = [PLA("shuffled", random_state=seed).fit(*train) for seed in range(RUNS)]
    mean = np.mean([run.n_updates_ for run in runs])
    assert mean == pytest.approx(answer["mean_updates"], abs=4 * answer["sd"] / RUNS**0.5)
    for seed, run in enumerate(runs[:50]):
        halved = PLA("shuffled", random_state=seed).fit(*train, sample_weight=0.5)
        assert_array_equal(2 * weights(halved), weights(run))
        assert halved.n_updates_ == run.n_updates_


@pytest.mark.parametrize(
    ("name", "kind", "updates"),
    [("ntu1-18", Pocket, 50), ("ntu1-19", PLA, 50), ("ntu1-20", Pocket, 100)],
)
def test_random_corrections_give_the_known_test_errors(course, name, kind, updates):
    answer, train, (X, y) = course(name)
    runs = (kind("random", max_updates=updates, random_state=seed) for seed in range(RUNS))
    mean = np.mean([run.fit(*train).predict(X) != y for run in runs])
    assert mean == pytest.approx(answer["mean"], abs=4 * answer["sd"] / RUNS**0.5)


def test_the_stump_is_the_known_one(course):
    answer, train, test = course("ntu2-19/20")
    stump = Stump().fit(*train)
    assert (stump.column_, stump.above_) == (answer["column_0_based"], answer["s"])
    found = (stump.threshold_, stump.error_, 1 - stump.score(*test))
    assert found == pytest.approx((answer["theta"], answer["e_in"], answer["e_out"]))


def test_pla_separates_four_points_or_says_which_limit_stopped_it():
    X, y = [[1], [2], [3], [4]], [0, 0, 0, 1]
    with warnings.catch_warnings(action="error"):
        assert PLA().fit(X, y).score(X, y) == 1
    for limit in ("max_epochs", "max_updates"):
        with pytest.warns(ConvergenceWarning, match=f"{limit}=2 with mistakes left"):
            assert not PLA(**{limit: 2}).fit(X, y).converged_


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pla_equals_scikit_learns_perceptron_dense_or_sparse(dtype):
    X, y = noisy_half_space(2000, 50, dtype)
    expected = Perceptron(shuffle=False, tol=None, max_iter=30).fit(X, y)
    for rows in (X, sparse.coo_array(X)):
        pla = PLA(max_epochs=30).fit(rows, y)
        assert_array_equal(weights(pla), weights(expected))
        assert pla.coef_.dtype == dtype


def test_pocket_equals_the_plain_loop():
    X, y = noisy_half_space(2000, 10)
    pocket = Pocket("cyclic", max_updates=400).fit(X, y)
    assert_allclose(weights(pocket), plain_pocket(X, y, 400))
    assert pocket.error_ == pytest.approx(1 - pocket.score(X, y))


@pytest.mark.parametrize("labels", [["a", "b"], ["a", "b", "c"]])
def test_a_stream_in_pieces_is_one_epoch(labels):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 3)), np.sort(rng.choice(labels, 90))
    for limit in (None, 3):
        whole, stream = PLA(max_epochs=1, max_updates=limit).fit(X, y), PLA(max_updates=limit)
        for rows in np.split(np.arange(90), 9):
            stream.partial_fit(X[rows], y[rows], classes=labels)
        assert_array_equal(weights(stream), weights(whole))
        assert stream.n_updates_ == whole.n_updates_


def test_a_stream_keeps_its_weights_when_a_piece_is_refused():
    stream = PLA().partial_fit([[1.0], [-1.0]], ["a", "b"], classes=["a", "b"])
    before = weights(stream)
    with pytest.raises(InputError, match='label "c", which is not in classes'):
        stream.partial_fit([[1.0], [2.0]], ["b", "c"])
    assert_array_equal(weights(stream), before)


@pytest.mark.parametrize("kind", [PLA, Pocket])
@pytest.mark.parametrize("classes", [2, 3])
def test_no_training_row_of_a_very_costly_class_is_wrong(kind, classes):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % classes
    assert kind().fit(X, y).predict(X[y == 0]).any()
    assert not kind(class_weight={0: 1e7}).fit(X, y).predict(X[y == 0]).any()


def test_weighted_pocket_is_pocket_on_copied_rows():
    X, y = noisy_half_space(60, 2)
    y[:10] = 1
    costs = np.where(y == 1, 5, 1)
    copies = np.repeat(X, costs, axis=0), np.repeat(y, costs)
    seeds = range(300)
    weighted = [Pocket("random", 6, {1: 5}, seed).fit(X, y) for seed in seeds]
    copied = [Pocket("random", 6, None, seed).fit(*copies).error_ for seed in seeds]
    errors = [pocket.error_ for pocket in weighted]
    assert np.mean(errors) == pytest.approx(np.mean(copied), abs=4 * np.std(copied) / 150**0.5)
    assert errors[0] == pytest.approx(1 - weighted[0].score(*copies))


@pytest.mark.parametrize("estimator", [PLA(), Pocket(), Stump()], ids=repr)
def test_frames_and_text_labels_go_through_a_grid_search(estimator):
    x = np.tile([0.0, 0.1, 5, 5.1, 10, 10.1], 4)
    X, y = pd.DataFrame({"x": x}), np.array(["low", "mid", "high"])[(x // 5).astype(int)]
    pipeline = make_pipeline(StandardScaler(), estimator).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"standardscaler__with_std": [True, False]}, cv=2).fit(X, y)
    assert search.best_score_ == pytest.approx(2 / 3 if isinstance(estimator, Stump) else 1)
    assert search.best_estimator_[-1].feature_names_in_.tolist() == ["x"]


def test_a_stump_parts_neighbouring_float32_values():
    X = np.array([[1 + 2**-23], [1 + 2**-22]], np.float32)
    assert Stump().fit(X, [False, True]).predict(X).tolist() == [False, True]


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (PLA("shuffle"), {}, 'Did you mean "shuffled"'),
        (PLA(max_epochs=0), {}, "max_epochs=0 is not a limit"),
        (PLA(max_epochs=None), {}, "would never stop"),
        (PLA(class_weight="even"), {}, "class_weight='even' is not understood"),
        (Pocket(max_updates=None), {}, "would never stop"),
        (Pocket(max_updates=2.5), {}, "max_updates=2.5 is not a limit"),
        (Pocket(class_weight={1: -1}), {}, "negative or infinite"),
        (Stump(), {"sample_weight": [1, -1]}, "negative in row 1"),
        (Stump(), {"sample_weight": [1]}, "Give one weight a row"),
        (Stump(), {"y": ["a", "a"]}, 'only one class, "a"'),
    ],
)
def test_bad_input_is_explained(estimator, arguments, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(**{"X": [[0], [1]], "y": [0, 1], **arguments})
