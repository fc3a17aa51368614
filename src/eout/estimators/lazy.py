"""Polars lazy frames, which scikit-learn does not take, collected on their way in."""

from typing import Any


def eager(X: Any) -> Any:
    """The result of a lazy frame. Anything else is left as it is, and Polars is not imported."""
    return X.collect() if hasattr(type(X), "collect") else X


def validate_data(estimator: Any, X: Any = "no_validation", *y: Any, **checks: Any) -> Any:
    """scikit-learn's check of the same name, for lazy frames too."""
    # Imported here, so that `mutual_information` can use `eager` without loading scikit-learn.
    from sklearn.utils import validation

    return validation.validate_data(estimator, eager(X), *y, **checks)
