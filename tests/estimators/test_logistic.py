import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads import correlated
from eout import InputError, Logistic, cross_val_predict

ALPHAS = [30.0, 0.05, 1.0]


@pytest.mark.parametrize(
    "estimator", [Logistic(), Logistic(0.1, 0.5), Logistic([0.1, 1], cv=3)], ids=repr
)
def test_passes_the_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("l1_ratio", "solver"), [(0, "newton-cholesky"), (0.6, "saga")])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_equals_converged_scikit_learn(classes, l1_ratio, solver, class_weight):
    X, codes = correlated(120, 5, classes)
    y, weights = np.array(list("dcba"))[codes], np.random.default_rng(0).integers(0, 3, 120)
    shared = {"l1_ratio": l1_ratio, "class_weight": class_weight}
    ours = Logistic(4, **shared).fit(X, y, weights)
    theirs = LogisticRegression(C=0.25, solver=solver, tol=1e-11, max_iter=10**4, random_state=0)
    theirs.set_params(**shared).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)
    assert (ours.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("l1_ratio", "scoring"), [(0, None), (1, None), (0, "f1_macro")])
def test_folds_choose_as_a_grid_search_does(classes, l1_ratio, scoring):
    X, codes = correlated(90, 8, classes)
    y = np.array(["x", "y", "z"])[codes]
    ours = Logistic(ALPHAS, l1_ratio, cv=3, scoring=scoring).fit(X, y)
    grid = GridSearchCV(clone(ours), {"alpha": ALPHAS}, cv=3, scoring=scoring or "neg_log_loss")
    assert_allclose(-ours.cv_errors_, grid.fit(X, y).cv_results_["mean_test_score"], atol=1e-7)
    assert_allclose(ours.coef_, grid.best_estimator_.coef_)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_leave_one_out_scores_all_its_predictions_together(l1_ratio):
    X, y = correlated(30, 3, 2)
    models = (Logistic(alpha, l1_ratio) for alpha in ALPHAS)
    chances = [cross_val_predict(m, X, y, cv="loo", method="predict_proba")[:, 1] for m in models]
    ours = Logistic(ALPHAS, l1_ratio, cv="loo")
    assert_allclose(ours.fit(X, y).cv_errors_, [log_loss(y, p) for p in chances], atol=1e-7)
    ours.set_params(scoring="roc_auc")
    assert_allclose(-ours.fit(X, y).cv_errors_[1:], [roc_auc_score(y, p) for p in chances[1:]])


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("cv", [3, "loo"])
def test_a_class_of_one_row_does_not_stop_the_choice(l1_ratio, cv):
    X, _ = correlated(30, 3)
    model = Logistic(ALPHAS, l1_ratio, cv=cv).fit(X, np.repeat([0, 1, 2], [15, 14, 1]))
    assert np.isfinite(model.cv_errors_).all()
    assert model.predict_proba(X).shape == (30, 3)


def test_takes_the_sparse_output_of_an_encoder():
    X, y = [["a"], ["b"], ["c"]] * 4, [True, False, True] * 4
    assert make_pipeline(OneHotEncoder(), Logistic()).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_separable_classes_get_a_message_without_a_penalty(l1_ratio):
    with pytest.raises(InputError, match="linearly separable"):
        Logistic(0, l1_ratio).fit([[1], [2], [3], [4]], [0, 0, 0, 1])


def test_a_bad_l1_ratio_is_explained():
    with pytest.raises(InputError, match="l1_ratio=2 is not a share"):
        Logistic(l1_ratio=2).fit([[1], [2]], [0, 1])


def test_the_converged_course_answer_comes_out(data):
    answers = json.loads((data / "course/answers.json").read_text())["answers"]
    (known,) = (answer["value"] for answer in answers if answer["id"] == "ntu3-converged")
    train, test = (np.loadtxt(data / f"course/hw3_{part}.dat") for part in ("train", "test"))
    model = Logistic(0).fit(train[:, :-1], train[:, -1])
    errors = [1 - model.score(table[:, :-1], table[:, -1]) for table in (train, test)]
    assert_allclose(errors, [known["e_in"], known["e_out"]], atol=5e-4)


def test_the_default_coefficients_come_out(data):
    known = json.loads((data / "book_answers.json").read_text())["default"]["coef"]
    table = pl.read_excel(data / "tables/Default.xlsx")
    X = table.select("balance", pl.col("income") / 1000, pl.col("student") == "Yes")
    model = Logistic(0).fit(X, table["default"])
    assert_allclose([*model.intercept_, *model.coef_[0]], known, atol=6e-5)
