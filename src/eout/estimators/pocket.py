"""The pocket algorithm as a scikit-learn classifier."""

from typing import Any, Self

from eout.errors import InputError
from eout.estimators.base import LinearClassifier, check_limit, class_row_weights, code_labels
from eout.estimators.pla import perceptron_rows, seed_from
from eout.solvers.pocket import fit_pocket


class Pocket(LinearClassifier):
    """Run PLA, and keep the weights of least training error that it meets on the way.

    The error is `sum(weight * [prediction is wrong]) / sum(weight)`. New weights replace those in
    the pocket only if they are strictly better.

    Parameters
    ----------
    order : "random", "cyclic" or "shuffled": which mistake is corrected next, as in `PLA`.
    max_updates : the number of corrections, unless the mistakes run out first.
    class_weight : None, "balanced", or a dict from label to the cost of getting such a row wrong;
        it multiplies `sample_weight`. In random order a mistake is also drawn in proportion to its
        cost, as if its row had been copied that many times. In a cycle the cost scales the step.
    random_state : a seed, a generator, or None.

    Attributes
    ----------
    coef_, intercept_ : one row for two classes, else one for each class
    error_ : their weighted training error
    n_updates_ : the number of corrections made
    converged_ : whether the mistakes ran out

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 1, 0, 0, 1, 1]
    >>> Pocket().fit(X, y).predict(X).tolist()
    [0, 0, 0, 0, 1, 1]
    >>> Pocket(class_weight={1: 10}).fit(X, y).predict(X).tolist()
    [0, 1, 1, 1, 1, 1]
    """

    def __init__(
        self,
        order: str = "random",
        max_updates: int = 1000,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.order = order
        self.max_updates = max_updates
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Make `max_updates` corrections from zero weights, and keep the best weights."""
        if self.max_updates is None:
            raise InputError("max_updates=None would never stop Pocket. Give a whole number.")
        check_limit("max_updates", self.max_updates)
        X, y = perceptron_rows(self, X, y)
        classes, codes = code_labels(y)
        best = fit_pocket(
            X,
            codes,
            len(classes),
            order=self.order,
            max_updates=self.max_updates,
            weights=class_row_weights(self.class_weight, sample_weight, classes, codes),
            seed=seed_from(self.random_state),
        )
        self.classes_, self.coef_, self.intercept_ = classes, best.coef, best.intercept
        self.error_, self.n_updates_, self.converged_ = best.error, best.n_updates, best.converged
        return self
