"""Predictors map a matrix of inputs to scores. Each kind is one module, listed in `KINDS`."""

from eout.model.predictors.additive import Additive
from eout.model.predictors.base import Link, Predictor
from eout.model.predictors.kernel import Kernel
from eout.model.predictors.linear import Linear
from eout.model.predictors.quadratic import Quadratic
from eout.model.predictors.trees import Trees

__all__ = ["KINDS", "Additive", "Kernel", "Linear", "Link", "Predictor", "Quadratic", "Trees"]

KINDS = {one.kind: one for one in (Linear, Quadratic, Kernel, Trees, Additive)}
