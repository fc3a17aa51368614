"""From a `cv` argument to the rows that train and the rows that validate."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)
from sklearn.utils.multiclass import type_of_target

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.stats.moments import Summary, merge_others

Split = tuple[Ints, Ints]


def is_leave_one_out(cv: Any, groups: Any = None) -> bool:
    """Whether `cv` leaves out each row in turn. Ask first: those splits hold n^2 indices.

    With `groups`, "loo" leaves out a group at a time.

    >>> is_leave_one_out("loo"), is_leave_one_out("loo", groups=[0, 0, 1]), is_leave_one_out(5)
    (True, False, False)
    """
    return type(cv) is LeaveOneOut or (isinstance(cv, str) and cv == "loo" and groups is None)


def make_splitter(cv: Any, y: Any, groups: Any = None, classifier: bool = False) -> Any:
    """A scikit-learn splitter for `cv`, which yields its splits one at a time."""
    if isinstance(cv, str):
        if cv == "loo":
            return LeaveOneOut() if groups is None else LeaveOneGroupOut()
    elif cv is None or isinstance(cv, Integral):
        if cv is None or int(cv) >= 2:
            splitter = check_cv(cv, y, classifier=classifier)
            if groups is None:
                return splitter
            grouped = StratifiedGroupKFold if type(splitter) is StratifiedKFold else GroupKFold
            return grouped(splitter.n_splits)
    elif isinstance(cv, Real):
        if 0 < float(cv) < 1:
            return _one_share(float(cv), y, groups, classifier)
    elif hasattr(cv, "split") or isinstance(cv, Iterable):
        return check_cv(cv)
    raise InputError(
        f'cv={cv!r} names no way to validate. Give 2 or more folds, "loo", a share between '
        "0 and 1, a splitter, or (train, test) pairs."
    )


def make_splits(
    cv: Any, X: Any, y: Any, groups: Any = None, classifier: bool = False
) -> list[Split]:
    """The (train, test) row numbers of every split.

    `cv` is a number of folds (5 for None; stratified for a classifier), "loo", the share of rows
    in one seeded validation set, a splitter, or (train, test) pairs. The first three keep each
    of `groups` whole.

    >>> make_splits(2, np.zeros((4, 1)), None)
    [(array([2, 3]), array([0, 1])), (array([0, 1]), array([2, 3]))]
    """
    splitter = make_splitter(cv, y, groups, classifier)
    rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
    try:
        splits = [(_rows(rows, a), _rows(rows, b)) for a, b in splitter.split(X, y, groups)]
    except (ValueError, IndexError) as error:
        raise InputError(f"cv cannot split these rows: {' '.join(str(error).split())}") from error
    if not splits:
        raise InputError("cv gave no splits. A generator can be used once only: pass a list.")
    if not all(len(train) and len(test) for train, test in splits):
        raise InputError("cv gave a split with no rows on one side. Use fewer folds.")
    return splits


def is_partition(splits: list[Split], n: int) -> bool:
    """Whether each row is tested once, by a model trained on all rows outside its fold."""

    def once(*parts: Ints) -> bool:
        return bool((np.bincount(np.concatenate(parts), minlength=n) == 1).all())

    return once(*(test for _, test in splits)) and all(once(*split) for split in splits)


def training_summaries(
    summarise: Callable[[Ints], Summary], splits: list[Split], n: int
) -> list[Summary]:
    """A summary of each split's training rows; for a partition, from one pass over the rows."""
    if is_partition(splits, n):
        return merge_others([summarise(test) for _, test in splits])
    return [summarise(train) for train, _ in splits]


def weighted_splits(splits: list[Split], weights: Floats | None) -> list[Split]:
    """The splits that have weight on both sides."""
    if weights is not None:
        splits = [split for split in splits if all(weights[rows].any() for rows in split)]
    if not splits:
        raise InputError("cv gave no split with sample_weight on both sides. Use other folds.")
    return splits


def _rows(rows: Ints, chosen: Any) -> Ints:
    """Row numbers from 0 for a list, a mask or negative indices."""
    return rows[np.asarray(chosen)] if len(chosen) else rows[:0]


def _one_share(share: float, y: Any, groups: Any, classifier: bool) -> Any:
    kind = ShuffleSplit
    if groups is not None:
        kind = GroupShuffleSplit
    elif classifier and y is not None and type_of_target(y) in ("binary", "multiclass"):
        counts = np.unique(np.asarray(y), return_counts=True)[1]
        if counts.min() >= 2 and int(min(share, 1 - share) * counts.sum()) >= len(counts):
            kind = StratifiedShuffleSplit
    return kind(n_splits=1, test_size=share, random_state=0)
