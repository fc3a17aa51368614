"""Naive Bayes as a scikit-learn estimator."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from eout.arrays import Floats
from eout.errors import InputError
from eout.estimators.base import code_labels, row_weights
from eout.estimators.lazy import eager, validate_data
from eout.estimators.mixed_columns import MixedColumns, RawColumns
from eout.estimators.probabilities import ProbabilityMixin
from eout.solvers.naive_bayes import Tallies, class_scores
from eout.text import listed, quoted


class NaiveBayes(ProbabilityMixin, ClassifierMixin, BaseEstimator):
    """Naive Bayes over Gaussian and categorical columns together.

    Within a class the columns are taken as independent: `p(y, x) = p(y) prod_j p(x_j | y)`. Priors
    and Gaussians are maximum-likelihood estimates; a billionth of a column's total variance is
    added to its variance in each class, so its unit changes no prediction. A level's probability
    is `(count + smoothing) / (rows + smoothing * levels)`, the MAP estimate under a
    Dirichlet(1 + smoothing) prior. Missing cells, constant columns and levels that training never
    saw are no evidence; new levels are named in one warning.

    Parameters
    ----------
    categorical : names, positions or a mask of the columns whose numbers stand for levels. Text,
        category and boolean columns hold levels without being named.
    smoothing : what is added to each count; above 0.

    Attributes
    ----------
    classes_, priors_ : the sorted labels, and their shares.
    is_categorical_ : a flag for each column.
    means_, variances_ : (K, Gaussian columns).
    levels_, level_counts_ : for each categorical column, its L levels and their counts (K, L).

    Examples
    --------
    >>> X = [[30, "town"], [35, "town"], [60, "farm"], [65, "farm"]]
    >>> model = NaiveBayes().fit(X, ["rents", "rents", "owns", "owns"])
    >>> model.predict_proba([[None, "farm"]])
    array([[0.75, 0.25]])
    """

    _columns: MixedColumns
    _tallies: Tallies

    def __init__(self, categorical: Any = None, *, smoothing: float = 1.0) -> None:
        self.categorical = categorical
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows. A weight counts as that many copies of its row."""
        X = eager(X)
        if not (isinstance(self.smoothing, Real) and 0 < self.smoothing < np.inf):
            raise InputError(f"smoothing={self.smoothing!r} is not a count. Give a number above 0.")
        cells = RawColumns.of(X)
        y = validate_data(self, y=y)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(cells.columns[0], y)
        self.classes_, codes = code_labels(y)
        self._columns = MixedColumns.of(cells, self.categorical)
        numbers, levels, _ = self._columns.encode(cells)
        weights = row_weights(sample_weight, len(codes))
        self._tallies = tallies = Tallies.of(
            numbers, levels, self._columns.widths, codes, len(self.classes_), weights
        )
        self.priors_ = tallies.sizes / tallies.sizes.sum()
        self.is_categorical_ = np.isin(np.arange(len(cells.names)), list(self._columns.levels))
        self.means_, self.variances_ = tallies.means, tallies.variances
        self.levels_ = [list(known) for known in self._columns.levels.values()]
        self.level_counts_ = list(tallies.levels)
        return self

    def _class_scores(self, X: Any) -> Floats:
        X = eager(X)
        check_is_fitted(self)
        cells = RawColumns.of(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        numbers, levels, unseen = self._columns.encode(cells)
        if unseen:
            places = [
                f"column {quoted(name)} has {listed([quoted(level) for level in new], most=3)}"
                for name, new in unseen.items()
            ]
            message = f"Levels that training never saw count as no evidence: {'; '.join(places)}."
            warnings.warn(message, UserWarning, stacklevel=3)
        return class_scores(self._tallies, numbers, levels, self.smoothing)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
