"""What the two selectors share."""

from typing import Any, ClassVar

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from eout.arrays import Bools
from eout.estimators.base import row_weights
from eout.estimators.lazy import eager
from eout.estimators.metadata import Metadata, Params, router_for, routing_is_on
from eout.estimators.steps import SCALERS, unwrapped


class Selector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Keeps the columns in `support_`, and takes whatever input its estimator takes."""

    estimator: Any
    cv: Any
    scoring: Any
    support_: Bools

    # Under routing, weights go where the estimator and the scorer ask for them.
    __metadata_request__fit: ClassVar[dict[str, str]] = {"sample_weight": UNUSED}

    def get_metadata_routing(self) -> Any:
        """Metadata goes to the estimator's `fit`, the scorer and the splitter, as each requests."""
        router = self._router()
        # A `cv` that is only a number cannot ask for groups, so the selector does that for it.
        return router if hasattr(self.cv, "split") else router.add_self_request(self)

    def _router(self) -> Any:
        scorer = None if self.estimator is None else check_scoring(self.estimator, self.scoring)
        return router_for(self, self.estimator, scorer, self.cv)

    def _metadata(self, n: int, groups: Any, sample_weight: Any, params: Params) -> Metadata:
        if routing_is_on():
            return Metadata.routed(
                self._router(), {"sample_weight": sample_weight, **params}, groups
            )
        return Metadata.weighted(self.estimator, row_weights(sample_weight, n), params, groups)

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
            tags.input_tags.allow_nan = _may_take_gaps(self.estimator)
            tags.input_tags.sparse = inner.input_tags.sparse
        return tags


def _may_take_gaps(estimator: Any) -> bool:
    """A pipeline's tags never allow missing cells, so its steps are asked. Scalers pass them on."""
    steps, last = unwrapped(estimator)
    first = next((step for step in steps if not isinstance(step, SCALERS)), last)
    if not isinstance(first, BaseEstimator) or get_tags(first).input_tags.allow_nan:
        return True
    # A composite estimator might contain an imputer. If it does not, its own fit will raise.
    inner = getattr(first, "estimator", getattr(first, "regressor", None))
    if inner is not None:
        return _may_take_gaps(inner)
    return any(hasattr(part, "fit") for part in first.get_params().values())
