"""What the two selectors share."""

from typing import Any

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from eout.arrays import Bools
from eout.estimators.lazy import eager


class Selector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Keeps the columns in `support_`, and takes whatever input its estimator takes."""

    estimator: Any
    support_: Bools

    def transform(self, X: Any) -> Any:
        """The columns of X that were kept."""
        return super().transform(eager(X))

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if self.estimator is not None:
            inner = get_tags(self.estimator)
            tags.target_tags.required = inner.target_tags.required
            tags.input_tags.allow_nan = inner.input_tags.allow_nan
            tags.input_tags.sparse = inner.input_tags.sparse
        return tags
