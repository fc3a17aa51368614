"""Mutual information beside scikit-learn's."""

import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import eout
from benchmarks.workloads import Race, Workload, correlated


def levels(tiny):
    X, y = correlated(*((500, 10) if tiny else (200_000, 200)), classes=2)
    X = np.clip(np.floor(2 * X) + 5, 0, 9).astype(int)
    return Race(
        lambda: eout.mutual_information(X, y, discrete=True),
        lambda: mutual_info_classif(X, y, discrete_features=True),
        lambda ours, theirs: np.allclose(ours, theirs, rtol=0, atol=1e-12),
    )


def same_but_for_noise(rows):
    """The peer adds noise of 1e-10, which swaps a few neighbours; each swap is under 1 / rows."""
    return lambda ours, theirs: np.allclose(ours, theirs, rtol=0, atol=1 / rows)


def continuous(tiny):
    X, y = correlated(*((500, 10) if tiny else (50_000, 30)), classes=2)
    return Race(
        lambda: eout.mutual_information(X, y),
        lambda: mutual_info_classif(X, y, random_state=0),
        same_but_for_noise(len(y)),
    )


def numeric_target(tiny):
    X, y = correlated(*((500, 10) if tiny else (50_000, 30)))
    return Race(
        lambda: eout.mutual_information(X, y),
        lambda: mutual_info_regression(X, y, random_state=0),
        same_but_for_noise(len(y)),
    )


GROUP = "Mutual information"
WORKLOADS = [
    Workload("Mutual information, 200,000 x 200, 10 levels", "mutual_info_classif", levels),
    Workload("Mutual information, 50,000 x 30, continuous", "mutual_info_classif", continuous),
    Workload(
        "Mutual information, 50,000 x 30, numeric target", "mutual_info_regression", numeric_target
    ),
]
