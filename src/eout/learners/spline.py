"""Additive models: ridge or logistic regression on a piecewise linear curve for each number."""

from dataclasses import replace

from eout.learners.logistic import LOGISTIC
from eout.learners.ridge import RIDGE

RIDGE_SPLINE = replace(
    RIDGE, name="spline", splines=True, title="additive splines", linear=False, most_columns=600
)
LOGISTIC_SPLINE = replace(
    LOGISTIC,
    name="spline",
    splines=True,
    title="additive splines",
    linear=False,
    most_columns=600,
    usual=(),
)
