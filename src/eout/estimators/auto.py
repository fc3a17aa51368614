"""All of `eout.fit` as scikit-learn estimators."""

from inspect import Parameter, Signature, signature
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.base import code_labels
from eout.estimators.dense import dense
from eout.estimators.lazy import eager
from eout.fitting.detached import packed, unpacked
from eout.fitting.division import FEWEST_ROWS
from eout.fitting.fit import fit
from eout.fitting.result import Result
from eout.results import Task
from eout.table.formats.frames import frame_cells
from eout.table.names import name_key
from eout.table.options import ReadOptions
from eout.text import quoted

# The keywords of `fit` that concern files, or that the estimator's class settles.
_NOT_PARAMETERS = {"out", "report", "progress", "task"}
_NOT_PARAMETERS |= {"encoding", "separator", "header", "skip_rows", "sheet"}
# The others are the estimators' parameters, so an option is declared in one place.
_PARAMETERS = Signature(
    [
        Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
        *(
            one.replace(default=0) if name == "holdout" else one
            for name, one in signature(fit).parameters.items()
            if one.kind == one.KEYWORD_ONLY and name not in _NOT_PARAMETERS
        ),
    ]
)
_DEFAULTS = {name: one.default for name, one in _PARAMETERS.parameters.items() if name != "self"}


class _Auto(BaseEstimator):
    _task: ClassVar[Task]
    result_: Result

    def __init__(self, **options: Any) -> None:
        _PARAMETERS.bind(self, **options)
        for name, value in (_DEFAULTS | options).items():
            setattr(self, name, value)

    __init__.__signature__ = _PARAMETERS  # type: ignore[attr-defined]

    def _fitted(self, X: Any, y: Array, name: object) -> Result:
        table = self._table(X, reset=True)
        check_consistent_length(table, y)
        target = name if isinstance(name, str) and name.strip() else "target"
        while name_key(target) in map(name_key, table.columns):
            target += "_y"
        if isinstance(table, pl.DataFrame):
            table = table.with_columns(_frame(y[:, None]).to_series().alias(target))
        else:
            table = table.assign(**{target: y})
        options = self.get_params(deep=False)
        # These two name the held-out rows themselves.
        if options["holdout"] == 0 and any(
            options.get(key) is not None for key in ("test", "test_from")
        ):
            options["holdout"] = None
        return fit(table, target, task=self._task, **options)

    def _table(self, X: Any, *, reset: bool = False) -> Any:
        """X as a frame under the names of training, which are x0, x1, ... if it had none."""
        X = eager(X)
        is_frame = isinstance(X, pl.DataFrame) or (hasattr(X, "iloc") and X.ndim == 2)
        if not reset:
            check_is_fitted(self)
        if not is_frame:
            X = check_array(
                X,
                accept_sparse="csr",
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=FEWEST_ROWS if reset else 1,
                estimator=self,
            )
        validate_data(self, X, skip_check_array=True, reset=reset)
        numbered = (f"x{j}" for j in range(X.shape[1]))
        names = list(getattr(self, "feature_names_in_", numbered))
        table = X if is_frame else _frame(dense(X))
        if isinstance(table, pl.DataFrame):
            return table.rename(dict(zip(table.columns, names, strict=True)))
        return table.set_axis(names, axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "result_" in state:
            state["result_"] = packed(self.result_)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the options that were added since.
        state = _DEFAULTS | state
        if "result_" in state:
            state["result_"] = unpacked(state["result_"])
        super().__setstate__(state)


def _frame(values: Array) -> pl.DataFrame:
    return frame_cells(values, ReadOptions()).frame


def _has_probabilities(estimator: _Auto) -> bool:
    return not hasattr(estimator, "result_") or estimator.result_.model.has_probabilities


class AutoClassifier(ClassifierMixin, _Auto):
    """`eout.fit` for classes: it types the columns, chooses among them and picks a model.

    X is an array, or a pandas or Polars frame of numbers, words and dates, with missing cells.
    The parameters are the keywords of `eout.fit`, except those about files. Every row is trained
    on unless `holdout` is given, and only then is there a certificate. `groups`, `time`, `keep`
    and `drop` name columns of X; those of an array are x0, x1 and so on.

    Attributes
    ----------
    result_ : the `Result`. In a pickle it keeps the model, certificate and findings, but no rows.
    classes_ : the sorted labels.

    Examples
    --------
    >>> X = pl.DataFrame({"plan": ["basic", "gold", None] * 20, "calls": range(60)})
    >>> model = AutoClassifier(models="logistic").fit(X, ["left", "stayed", "left"] * 20)
    >>> model.predict(X[:2]).tolist(), model.result_.model.features
    (['left', 'stayed'], ['plan'])
    """

    _task = "classification"

    def fit(self, X: Any, y: Any) -> Self:
        """Choose and train a model. Neither the diagnosis nor a nested estimate is started."""
        name, y = getattr(y, "name", None), _target(self, y, dtype=None)
        classes, _ = code_labels(y)
        result = self._fitted(X, y, name)
        self._places = _places(classes, result)
        self.classes_, self.result_ = classes, result
        return self

    def predict(self, X: Any) -> Array:
        """Each row's label. With a cost or a threshold, it need not be the likeliest."""
        table, model = self._table(X), self.result_.model
        order = np.argsort(model.labels)
        codes = order[np.searchsorted(model.labels, model.predict(table), sorter=order)]
        return np.asarray(self.classes_[self._places[codes]])

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        table = self._table(X)
        probabilities = np.zeros((len(table), len(self.classes_)))
        probabilities[:, self._places] = self.result_.model.predict_proba(table)
        return probabilities


class AutoRegressor(RegressorMixin, _Auto):
    """`eout.fit` for amounts. Its input, parameters and `result_` are those of `AutoClassifier`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> AutoRegressor(models="ridge").fit(X, 2 * X[:, 1] + X[:, 2] / 2).result_.model.features
    ['x1', 'x2']
    """

    _task = "regression"

    def fit(self, X: Any, y: Any) -> Self:
        """Choose and train a model. Neither the diagnosis nor a nested estimate is started."""
        self.result_ = self._fitted(X, _target(self, y, dtype=float), getattr(y, "name", None))
        return self

    def predict(self, X: Any) -> Floats:
        """Each row's predicted amount."""
        table = self._table(X)
        return self.result_.model.predict(table)


def _target(estimator: _Auto, y: Any, dtype: type | None) -> Array:
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    vector = column_or_1d(y, warn=True)
    return np.asarray(check_array(vector, ensure_2d=False, dtype=dtype, input_name="y"))


def _places(classes: Array, result: Result) -> Ints:
    """The place among `classes` of each of the model's classes. eout merges the spellings of a
    label and skips a missing one, which scikit-learn's scorers would count as classes."""
    target, places = result.model.schema.target, dict[str, int]()
    for place, label in enumerate(classes):
        key = target.label_key(label)
        if key in target.missing_keys:
            raise InputError(
                f"y has the label {quoted(label)}, which eout reads as missing. Leave those rows "
                "out, or rename it."
            )
        if places.setdefault(key, place) != place:
            raise InputError(
                f"y has the labels {quoted(classes[places[key]])} and {quoted(label)}, which eout "
                "reads as one. Spell them alike, or rename one."
            )
    return np.array([places[key] for key in result.model.class_keys])
