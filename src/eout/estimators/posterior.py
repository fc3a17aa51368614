"""The posterior of a fitted estimator, which for logistic regression waits until it is needed."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sklearn.utils.validation import check_is_fitted

from eout.arrays import Floats
from eout.estimators.dense import dense
from eout.estimators.lazy import validate_data
from eout.solvers.posterior import Laplace, NoPosterior


class Deferred:
    """A posterior that is worked out on first use, or else the reason why there is none.

    Until then it holds the training rows. Pickling works it out, so that no pickle holds them.
    """

    def __init__(self, held: Callable[[], Laplace] | str) -> None:
        self._held: Callable[[], Laplace] | Laplace | str = held

    def get(self) -> Laplace:
        if callable(held := self._held):
            try:
                held = held()
            except NoPosterior as error:
                held = str(error)
            self._held = held
        if isinstance(held, str):
            raise NoPosterior(held)
        return held

    def __getstate__(self) -> dict[str, Any]:
        with suppress(NoPosterior):
            self.get()
        return vars(self)


def posterior_of(estimator: Any) -> Any:
    check_is_fitted(estimator)
    if not hasattr(estimator, "_posterior"):
        raise NoPosterior(
            f"This {type(estimator).__name__} was fitted by eout 1.0, which kept no posterior. "
            "Fit it again."
        )
    return estimator._posterior


def new_rows(estimator: Any, X: Any) -> Floats:
    return dense(validate_data(estimator, X, accept_sparse="csr", dtype=float, reset=False))
