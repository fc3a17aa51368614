"""The perceptron learning algorithm as a scikit-learn classifier."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets

from eout.arrays import Array
from eout.errors import InputError
from eout.estimators.base import LinearClassifier, check_limit, class_row_weights, code_labels
from eout.estimators.lazy import validate_data
from eout.solvers.perceptron import fit_perceptron
from eout.text import counted, quoted


def perceptron_rows(estimator: Any, X: Any, y: Any, reset: bool = True) -> tuple[Any, Array]:
    """X checked and laid out as the kernel reads it: dense or CSR, float64 or float32."""
    X, y = validate_data(
        estimator, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], order="C", reset=reset
    )
    return X, y


def seed_from(random_state: Any) -> int:
    """A whole number is the seed itself; a generator, or NumPy's own for None, draws one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


class PLA(LinearClassifier):
    """The perceptron learning algorithm: correct one mistake at a time until none is left.

    From zero weights, a row with `y (w.x + b) <= 0` gets `w += y x, b += y`, where y is -1 for the
    first class and +1 for the second. With more classes each has its own weights, and a mistake
    moves x from the best wrong class to the right one. If a linear rule without mistakes exists,
    PLA halts at one; if not, its last weights may be poor, and `Pocket` is the better choice.

    Parameters
    ----------
    order : "cyclic" goes through the rows as given, "shuffled" in one random order kept for the
        whole run, and "random" corrects a random mistake at each step.
    max_epochs, max_updates : stop, with a `ConvergenceWarning`, after this many passes over the
        rows or corrections; None for no limit.
    class_weight : None, "balanced", or a dict from label to weight; it multiplies `sample_weight`.
        In a cycle a row's weight scales its step; in random order, its chance of being drawn.
    random_state : a seed, a generator, or None.

    Attributes
    ----------
    coef_, intercept_ : one row for two classes, else one for each class
    n_updates_ : the number of corrections
    converged_ : whether no training row is a mistake

    Examples
    --------
    >>> pla = PLA().fit([[1], [2], [3], [4]], ["no", "no", "no", "yes"])
    >>> pla.converged_, pla.predict([[3], [4]]).tolist()
    (True, ['no', 'yes'])
    """

    def __init__(
        self,
        order: str = "cyclic",
        max_epochs: int | None = 1000,
        max_updates: int | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.order = order
        self.max_epochs = max_epochs
        self.max_updates = max_updates
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run from zero weights until no mistake is left or a limit is reached."""
        check_limit("max_epochs", self.max_epochs)
        check_limit("max_updates", self.max_updates)
        if self.max_epochs is None and self.max_updates is None:
            raise InputError(
                "max_epochs and max_updates are both None, so PLA would never stop on rows that "
                "no line separates. Set one of them."
            )
        X, y = perceptron_rows(self, X, y)
        classes, codes = code_labels(y)
        run = fit_perceptron(
            X,
            codes,
            len(classes),
            order=self.order,
            max_epochs=self.max_epochs,
            max_updates=self.max_updates,
            weights=class_row_weights(self.class_weight, sample_weight, classes, codes),
            seed=seed_from(self.random_state),
        )
        self.classes_, self.coef_, self.intercept_ = classes, run.coef, run.intercept
        self.n_updates_, self.converged_ = run.n_updates, run.converged
        if not run.converged:
            limit = "max_updates" if run.n_updates == self.max_updates else "max_epochs"
            warnings.warn(
                f"PLA reached {limit}={getattr(self, limit)} with mistakes left, after "
                f"{counted(run.n_updates, 'update')}. Raise {limit}, or use Pocket if no line "
                "separates the classes.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over these rows, from the present weights.

        The first call needs `classes`, every label of the stream. `n_updates_` and `max_updates`
        count over all calls; `converged_` refers to these rows only.
        """
        check_limit("max_updates", self.max_updates)
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            raise InputError(
                'class_weight="balanced" needs every row at once. Give partial_fit a dict.'
            )
        first = not hasattr(self, "classes_")
        if first and classes is None:
            raise InputError("classes must be passed on the first call to partial_fit: list them.")
        known = code_labels(np.asarray(classes))[0] if first else self.classes_
        if classes is not None and not np.array_equal(np.unique(classes), known):
            raise InputError("classes differs from the first call to partial_fit. Leave it out.")
        X, y = perceptron_rows(self, X, y, reset=first)
        check_classification_targets(y)
        if not (listed := np.isin(y, known)).all():
            raise InputError(
                f"y has the label {quoted(y[~listed][0])}, which is not in classes. "
                "List every label in the first call to partial_fit."
            )
        codes, done = np.searchsorted(known, y), 0 if first else self.n_updates_
        run = fit_perceptron(
            X,
            codes,
            len(known),
            order=self.order,
            max_epochs=1,
            max_updates=None if self.max_updates is None else self.max_updates - done,
            weights=class_row_weights(self.class_weight, sample_weight, known, codes),
            seed=seed_from(self.random_state) + done,
            start=None if first else (self.coef_, self.intercept_),
        )
        self.classes_, self.coef_, self.intercept_ = known, run.coef, run.intercept
        self.n_updates_, self.converged_ = done + run.n_updates, run.converged
        return self
