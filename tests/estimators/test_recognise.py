import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import eout
from eout.estimators.recognise import Recognised, recognise


class Subclass(eout.Ridge):
    pass


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (Ridge(2, fit_intercept=False), Recognised("ridge", 2, False)),
        (LinearRegression(), Recognised("ridge", 0, cutoff=1e-6)),
        (LogisticRegression(), Recognised("logistic", 1)),
        (LogisticRegression(C=4), Recognised("logistic", 0.25)),
        (LogisticRegression(C=np.inf), Recognised("logistic", 0)),
        (LinearDiscriminantAnalysis(), Recognised("lda", cutoff=1e-4)),
        (GaussianNB(var_smoothing=0.1), Recognised("naive_bayes", var_smoothing=0.1)),
        (eout.Ridge(3), Recognised("ridge", 3, own=True)),
        (eout.Logistic(3), Recognised("logistic", 3, own=True)),
        (eout.GDA(), Recognised("lda", own=True)),
        (eout.NaiveBayes(), Recognised("naive_bayes", own=True)),
        (eout.NaiveBayes([0]), Recognised("naive_bayes", own=True)),
    ],
    ids=repr,
)
def test_settings_are_read_in_the_solvers_terms(estimator, expected):
    assert recognise(estimator) == expected


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(positive=True),
        Ridge(solver="sag"),
        Ridge([1.0, 2.0]),
        Ridge(-1),
        RidgeCV(),
        LinearRegression(positive=True),
        LogisticRegression(solver="liblinear"),
        LogisticRegression(l1_ratio=0.5, solver="saga"),
        LogisticRegression(class_weight="balanced"),
        LogisticRegression(max_iter=3),
        LogisticRegression(tol=0.1),
        LogisticRegression(C=0),
        LinearDiscriminantAnalysis(priors=[0.5, 0.5]),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        GaussianNB(priors=[0.5, 0.5]),
        eout.Ridge([1, 2]),
        eout.Logistic(1, 0.5),
        eout.Logistic(class_weight="balanced"),
        eout.GDA("per_class"),
        eout.GDA(shrinkage=0.5),
        eout.NaiveBayes(smoothing=0),
        Subclass(),
        make_pipeline(Ridge()),
    ],
    ids=repr,
)
def test_settings_that_change_the_answer_are_not_recognised(estimator):
    assert recognise(estimator) is None
