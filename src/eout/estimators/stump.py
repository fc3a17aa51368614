"""The exact decision stump as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eout.arrays import Array
from eout.estimators.base import code_labels, row_weights
from eout.estimators.lazy import validate_data
from eout.solvers.stump import fit_stump


class Stump(ClassifierMixin, BaseEstimator):
    """One threshold on one column: the one with the least weighted training error.

    It minimises `sum(weight * [prediction is wrong])` over every column and threshold. A tree of
    depth 1 minimises impurity instead, and so can make more errors.

    Attributes
    ----------
    column_, threshold_ : the rule is `X[:, column_] <= threshold_`
    below_, above_ : the label where it holds, and where it does not; the same label if no
        threshold beats a constant answer
    error_ : the weighted training error

    Examples
    --------
    >>> stump = Stump().fit([[5, 1], [5, 2], [5, 4]], ["low", "low", "high"])
    >>> stump.column_, stump.threshold_, stump.predict([[0, 3.5]]).tolist()
    (1, 3.0, ['high'])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Try every threshold of every column."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        classes, codes = code_labels(y)
        split = fit_stump(X, codes, len(classes), row_weights(sample_weight, len(codes)))
        self.classes_, self.error_ = classes, split.error
        self.column_, self.threshold_ = split.column, split.threshold
        self.below_, self.above_ = classes[split.below], classes[split.above]
        return self

    def predict(self, X: Any) -> Array:
        """The label of each row's side of the threshold."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        sides = np.array([self.below_, self.above_], self.classes_.dtype)
        above = X[:, self.column_].astype(np.float64) > self.threshold_
        labels: Array = sides[above.astype(np.intp)]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # It can name two classes at most.
        return tags
