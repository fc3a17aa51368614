"""The learning curve and the bias and variance of any scikit-learn estimator."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from eout.arrays import Array, Ints
from eout.diagnose.curve import FEWEST_ROWS, LearningCurve, curve_of
from eout.diagnose.decomposition import BiasVariance, decompose
from eout.diagnose.resampling import Draw, Replicate, Resampler
from eout.diagnose.yardstick import Yardstick
from eout.errors import InputError
from eout.estimators.held_out import held_out
from eout.estimators.lazy import eager
from eout.estimators.probabilities import best_codes
from eout.learners.foreign import seeded
from eout.measures.error_rate import ErrorRate
from eout.text import counted

SHARES = (0.1, 0.2, 0.35, 0.5, 0.8)
CHECKED_ROWS = 2000
POOL = 20_000


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    rounds: int = 10,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> LearningCurve:
    """Training and validation error against training rows, with a forecast for more rows.

    The error is the error rate of a classifier, or the mean squared error of a regressor. At each
    of five sizes, from 10% to 80% of the rows, `rounds` models are trained on random rows (whole
    `groups`) and validated on the others. Estimators that `cross_val_predict` recognises are
    solved directly; any other is cloned and refitted.

    >>> import numpy as np
    >>> from eout import Ridge
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 20))
    >>> curve = learning_curve(Ridge(), X, X.sum(axis=1) + rng.normal(size=300))
    >>> curve.sizes, [forecast.rows for forecast in curve.forecasts]
    ((30, 60, 105, 150, 240), [600, 1200, 3000])
    >>> curve.forecast(4).error < curve.validation[-1]
    True
    """
    X = eager(X)
    study = _Study.of(estimator, X, y, groups, rounds, n_jobs, random_state)
    shares = [share for share in SHARES if share * len(study.y) >= FEWEST_ROWS / 2]
    levels = study.trials([study.resampler.draws(share, rounds) for share in shares])
    return curve_of(levels, study.y, study.yardstick, study.resampler, len(study.y))


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    rounds: int = 60,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> BiasVariance:
    """An estimator's error, split into bias (with the noise) and variance.

    `rounds` models are trained on random halves of the rows (whole `groups`), and each row is
    judged by the models that did not train on it. A regressor's mean squared `error` is `bias +
    variance`. A classifier's error rate is `bias + harmful - helpful`.

    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-3, 3, size=(200, 1))
    >>> y = np.sin(X[:, 0]) + rng.normal(size=200) / 3
    >>> shallow, deep = (bias_variance(DecisionTreeRegressor(max_depth=d), X, y) for d in (1, 9))
    >>> shallow.bias > deep.bias, shallow.variance < deep.variance
    (True, True)
    """
    X = eager(X)
    study = _Study.of(estimator, X, y, groups, rounds, n_jobs, random_state)
    (trials,) = study.trials([study.resampler.draws(0.5, rounds)])
    n_classes = 0 if study.classes is None else len(study.classes)
    parts = decompose(trials, study.y, n_classes, study.resampler)
    if parts is None:
        raise InputError("no row was left out by two models, so none has a variance. Raise rounds.")
    return parts


@dataclass(frozen=True)
class _Study:
    """`y` holds class codes or numbers, and `labels` the target as it was given."""

    estimator: Any
    X: Any
    labels: Array
    y: Array
    classes: Array | None
    resampler: Resampler
    n_jobs: int | None

    @classmethod
    def of(
        cls, estimator: Any, X: Any, y: Any, groups: Any, rounds: int, jobs: int | None, seed: int
    ) -> Self:
        known = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
        if not (known and (is_classifier(estimator) or is_regressor(estimator))):
            raise InputError(
                f"{estimator!r} is not an instance of a scikit-learn classifier or regressor."
            )
        for name, value, least in (("rounds", rounds, 1), ("random_state", seed, 0)):
            if not isinstance(value, Integral) or int(value) < least:
                raise InputError(
                    f"{name} must be a whole number of {least} or more, not {value!r}."
                )
        n = X.shape[0] if hasattr(X, "shape") else len(X)
        labels, classes = _column("y", y, n), None
        if is_classifier(estimator):
            classes, y = _coded("y", labels)
        else:
            y = _numbers(labels)
        units = (
            np.arange(n) if groups is None else _coded("groups", _column("groups", groups, n))[1]
        )
        if n < FEWEST_ROWS or not units.any():
            raise InputError(
                f"resampling takes {FEWEST_ROWS} rows or more, in 2 groups or more if there are "
                f"groups. X has {counted(n, 'row')}."
            )
        pool = np.sort(np.random.default_rng(seed).permutation(n)[:POOL])
        resampler = Resampler(units, pool, None if groups is None else units, int(seed))
        return cls(seeded(estimator, seed), indexable(X)[0], labels, y, classes, resampler, jobs)

    @property
    def yardstick(self) -> Yardstick:
        return Yardstick(None if self.classes is None else ErrorRate())

    def trials(self, levels: list[list[Draw]]) -> list[list[Replicate]]:
        """Leaves out the draws that the estimator refuses, unless it refuses all the largest."""
        draws = [draw for level in levels for draw in level]
        splits = [(d.training, np.append(d.checked(CHECKED_ROWS), d.validation)) for d in draws]
        fast = held_out(self.estimator, self.X, self.labels)
        answers: list[Any] = [None] * len(splits) if fast is None else fast.folds(splits)
        for at, found in enumerate(answers):
            if found is not None:
                answers[at] = found[:, 0] if self.classes is None else best_codes(found)
        left = [at for at, found in enumerate(answers) if found is None]
        refits = Parallel(n_jobs=self.n_jobs)(delayed(self._refit)(*splits[at]) for at in left)
        for at, found in zip(left, refits, strict=True):
            answers[at] = found
        if all(isinstance(found, ValueError) for found in answers[-len(levels[-1]) :]):
            raise answers[-1]
        done = map(self._trial, draws, answers)
        return [list(filter(None, [next(done) for _ in level])) for level in levels]

    def _refit(self, training: Ints, rows: Ints) -> Array | ValueError:
        try:
            fitted = clone(self.estimator)
            fitted.fit(_safe_indexing(self.X, training), self.labels[training])
            predicted = np.ravel(fitted.predict(_safe_indexing(self.X, rows)))
        except ValueError as refusal:
            return refusal
        if self.classes is None:
            return predicted.astype(float)
        return np.searchsorted(self.classes, predicted)

    def _trial(self, draw: Draw, answers: Array | ValueError) -> Replicate | None:
        if isinstance(answers, ValueError):
            return None
        checked = draw.checked(CHECKED_ROWS)
        training = float(self.yardstick.per_row(self.y[checked], answers[: len(checked)]).mean())
        return Replicate(len(draw.training), training, draw.places, answers[len(checked) :])


def _column(name: str, values: Any, n: int) -> Array:
    column = np.asarray(values)
    if column.shape not in ((n,), (n, 1)):
        raise InputError(f"{name} has shape {column.shape}. Give one value for each of {n:,} rows.")
    return column.ravel()


def _coded(name: str, values: Array) -> tuple[Array, Ints]:
    try:
        if (values == values).all():
            return np.unique(values, return_inverse=True)
    except TypeError:
        pass
    raise InputError(f"{name} has missing values, or mixes types. Drop or mend those rows.")


def _numbers(values: Array) -> Array:
    try:
        if np.isfinite(numbers := values.astype(float)).all():
            return numbers
    except (TypeError, ValueError):
        pass
    raise InputError("y must hold finite numbers for a regressor. Drop or mend the other rows.")
