"""Cross-validating any estimator with any scorer on sets of columns, by fitting it again."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import accuracy_score, check_scoring, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed

from eout.arrays import Array, Floats, Ints
from eout.estimators.candidates import Candidates
from eout.estimators.metadata import Metadata, Params, of_rows
from eout.estimators.naive_bayes import NaiveBayes
from eout.estimators.steps import needs_numbers, unwrapped
from eout.features.schemes import Scheme

Columns = tuple[int, ...]


@dataclass(frozen=True)
class Refits:
    """Cross-validates sets of columns. An error is the negative of the scorer's score."""

    estimator: Any
    table: Candidates
    scheme: Scheme
    marks: Ints
    scoring: Any
    n_jobs: int | None
    metadata: Metadata
    # True if most sets are scored by updates. A search then goes on even if every refit fails.
    partial: bool = False

    @cached_property
    def validation(self) -> list[Ints]:
        return [self.scheme.validation(fold, self.marks) for fold in range(len(self.scheme))]

    @cached_property
    def pooled(self) -> bool:
        """Whether the predictions of all folds must be scored together, because some fold cannot
        be scored alone: R2 needs two rows, and AUC needs two classes."""
        y = self.table.y
        if y is None or self._constant is None:
            return False
        fold = min(self.validation, key=len)
        if is_classifier(self.estimator) and y.ndim == 1:
            fold = min(self.validation, key=lambda rows: len(np.unique(y[rows])))
            if len(np.unique(y[fold])) == len(np.unique(y)):
                return False
        elif len(fold) > 1:
            return False
        constant, nothing = clone(self._constant).fit(np.zeros((len(y), 1)), y), fold[:, None]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return bool(np.isnan(self._scorer(constant, nothing, y[fold])))
            except ValueError:
                return True
            except AttributeError:  # The scorer needs the real estimator.
                return False

    def errors(self, sets: Sequence[Columns]) -> Floats:
        """(sets, 1), with the same columns in every fold."""
        return self.errors_by_fold([[columns] * len(self.scheme) for columns in sets])

    def errors_by_fold(self, sets: Sequence[Sequence[Columns]]) -> Floats:
        """(sets, 1), where a set gives its columns for each fold. NaN where a fit fails."""
        self.pooled, self.code_text  # noqa: B018  (worked out once, before the workers get a copy)
        results = Parallel(self.n_jobs)(delayed(self._try)(one) for one in sets)
        failures = [
            found for one, found in zip(sets, results, strict=True) if one[0] and _failed(found)
        ]
        if failures and not self.partial and len(failures) == sum(bool(one[0]) for one in sets):
            raise failures[0]
        if failures:
            message = f"{len(failures)} sets of columns were passed over: {failures[0]}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        return np.array([[np.nan if _failed(found) else -found] for found in results])

    def _try(self, columns: Sequence[Columns]) -> float | Exception:
        try:
            return self._score(columns)
        except Exception as error:
            return error

    def _score(self, by_fold: Sequence[Columns]) -> float:
        fitted, y = [], self.table.y
        X = None
        for fold, columns in enumerate(by_fold):
            if X is None or columns != by_fold[fold - 1]:
                X = self._columns(columns)
            model, test = self._fit(columns, X, fold), self.validation[fold]
            held = _safe_indexing(X, test)
            fitted.append((model, held) if self.pooled else self._judge(model, held, test))
        if not self.pooled:
            return float(np.mean(fitted))
        assert y is not None
        rows = np.concatenate(self.validation)
        return self._judge(_Pooled(fitted, np.unique(y)), rows[:, None], rows)

    def outputs(self, columns: Columns, fold: int) -> Floats:
        """One fold's predictions (rows, 1) or probabilities (rows, classes); NaN if that fails."""
        X, y = self._columns(columns), self.table.y
        assert y is not None
        try:
            model, held = self._fit(columns, X, fold), _safe_indexing(X, self.validation[fold])
            if is_classifier(model):
                return np.asarray(_Pooled([(model, held)], self._classes).predict_proba(None))
            return np.asarray(model.predict(held))[:, None]
        except ValueError:
            return np.full((1, 1), np.nan)

    @cached_property
    def _classes(self) -> Array:
        return np.unique(np.asarray(self.table.y))

    def _fit(self, columns: Columns, X: Any, fold: int) -> Any:
        train = self.scheme.training(fold, self.marks)
        params = self.metadata.fit if columns else self._constant_params
        rows = _safe_indexing(X, train), _rows(self.table.y, train)
        return self._fresh(columns).fit(*rows, **of_rows(params, len(self.marks), train))

    def _judge(self, model: Any, X: Any, rows: Ints) -> float:
        params = of_rows(self.metadata.score, len(self.marks), rows)
        return float(self._scorer(model, X, _rows(self.table.y, rows), **params))

    @cached_property
    def _constant_params(self) -> Params:
        """The constant model takes the estimator's weights, and nothing else."""
        names = [name for name in self.metadata.fit if name.endswith("sample_weight")]
        return {"sample_weight": self.metadata.fit[names[-1]]} if names else {}

    def _columns(self, columns: Columns) -> Any:
        if not columns:
            return np.zeros((len(self.marks), 1))
        return self.table.take(columns, code_text=self.code_text)

    def _fresh(self, columns: Columns) -> Any:
        fresh = clone(self.estimator if columns else self._constant)
        if isinstance(fresh, NaiveBayes) and fresh.categorical is not None and self.table.coded:
            layout = self.table.coded[1]
            fresh.categorical = [bool(layout.levels[layout.blocks[j][0]]) for j in sorted(columns)]
        return fresh

    @cached_property
    def _constant(self) -> Any:
        """The constant model that stands in for the estimator when there are no columns."""
        if is_classifier(self.estimator):
            return DummyClassifier()
        return DummyRegressor() if is_regressor(self.estimator) else None

    @cached_property
    def _scorer(self) -> Callable[..., float]:
        scorer: Callable[..., float] = check_scoring(self.estimator, self.scoring)
        return scorer

    @cached_property
    def code_text(self) -> bool:
        """Text becomes 0/1 columns for an estimator that cannot take it as it is."""
        if not self.table.has_text or isinstance(self.estimator, NaiveBayes):
            return False
        if any(map(needs_numbers, unwrapped(self.estimator)[0][:1])) and self.table.has_words:
            return True
        rows = self.scheme.training(0, self.marks)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                clone(self.estimator).fit(
                    _safe_indexing(self.table.X, rows), _rows(self.table.y, rows)
                )
        except (ValueError, TypeError):
            return True
        # Levels such as "1" and "2" pass for numbers, unless a pipeline takes care of them.
        return not isinstance(self.estimator, Pipeline) and not hasattr(
            self.estimator, "categorical_features"
        )


def _failed(result: Any) -> bool:
    return isinstance(result, Exception)


def _rows(y: Array | None, rows: Ints) -> Array | None:
    return None if y is None else y[rows]


def _offers(method: str) -> Callable[[Callable[..., Floats]], Callable[..., Floats]]:
    return available_if(lambda self: hasattr(self.fitted[0][0], method))  # type: ignore[no-any-return]


class _Pooled(BaseEstimator):
    """All the folds' models as one estimator for a scorer. Each predicts its own test rows."""

    def __init__(self, fitted: list[Any], classes_: Array) -> None:
        self.fitted, self.classes_ = fitted, classes_

    def predict(self, X: Any) -> Array:
        return np.concatenate([model.predict(rows) for model, rows in self.fitted])

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> Floats:
        parts = [np.zeros((rows.shape[0], len(self.classes_))) for _, rows in self.fitted]
        for part, (model, rows) in zip(parts, self.fitted, strict=True):
            part[:, np.searchsorted(self.classes_, model.classes_)] = model.predict_proba(rows)
        return np.concatenate(parts)

    @_offers("decision_function")
    def decision_function(self, X: Any) -> Floats:
        return np.concatenate([model.decision_function(rows) for model, rows in self.fitted])

    def score(self, X: Any, y: Array, sample_weight: Floats | None = None) -> float:
        measure = accuracy_score if is_classifier(self) else r2_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.fitted[0][0])
