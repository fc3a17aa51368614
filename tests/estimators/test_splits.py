import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit

from eout import InputError
from eout.estimators.splits import is_partition, make_splits

X, LABELS, GROUPS = np.zeros((30, 2)), np.arange(30) // 15, np.arange(30) // 5


def test_a_number_of_folds_means_what_it_does_in_scikit_learn():
    assert_equal(make_splits(None, X, LABELS), list(KFold(5).split(X)))
    stratified = list(StratifiedKFold(3).split(X, LABELS))
    assert_equal(make_splits(3, X, LABELS, classifier=True), stratified)


@pytest.mark.parametrize("cv", [3, "loo", 0.3, GroupKFold(2)])
@pytest.mark.parametrize("classifier", [False, True])
def test_no_group_straddles_a_split(cv, classifier):
    for train, test in make_splits(cv, X, LABELS, GROUPS, classifier):
        assert len(train) + len(test) == 30
        assert not set(GROUPS[train]) & set(GROUPS[test])


def test_a_share_is_one_repeatable_split_stratified_where_it_can_be():
    ((train, test),) = make_splits(0.2, X, LABELS, classifier=True)
    assert np.bincount(LABELS[test]).tolist() == [3, 3]
    assert_equal(make_splits(0.2, X, LABELS, classifier=True), [(train, test)])
    assert len(make_splits(0.2, X, np.arange(30) == 0, classifier=True)[0][1]) == 6


def test_generators_lists_and_masks_become_row_numbers():
    assert_equal(make_splits(KFold(3).split(X), X, None), make_splits(3, X, None))
    ((train, test),) = make_splits([(LABELS == 0, [-1, 20])], X, None)
    assert (train.tolist(), test.tolist()) == (list(range(15)), [29, 20])


def test_only_folds_that_train_on_all_other_rows_are_a_partition():
    assert is_partition(make_splits("loo", X, None), 30)
    assert not is_partition(make_splits(TimeSeriesSplit(3), X, None), 30)
    assert not is_partition([(a[1:], b) for a, b in make_splits(3, X, None)], 30)


@pytest.mark.parametrize("cv", [1, True, 1.5, "all", 31, iter([]), [([0], [])], [([0], [30])], len])
def test_a_bad_cv_is_an_input_error(cv):
    with pytest.raises(InputError, match="cv"):
        make_splits(cv, X, LABELS)
