"""From a raw table to a model with a certified out-of-sample error.

Names load on first use, so that a program pays only for what it calls.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eout import theory as theory
    from eout.certifying.certification import certify as certify
    from eout.errors import InputError as InputError
    from eout.estimators.diagnosis import bias_variance as bias_variance
    from eout.estimators.diagnosis import learning_curve as learning_curve
    from eout.estimators.filter import MutualInfoSelector as MutualInfoSelector
    from eout.estimators.gda import GDA as GDA
    from eout.estimators.information import mutual_information as mutual_information
    from eout.estimators.lasso import Lasso as Lasso
    from eout.estimators.logistic import Logistic as Logistic
    from eout.estimators.naive_bayes import NaiveBayes as NaiveBayes
    from eout.estimators.pla import PLA as PLA
    from eout.estimators.pocket import Pocket as Pocket
    from eout.estimators.ridge import Ridge as Ridge
    from eout.estimators.sequential import SequentialSelector as SequentialSelector
    from eout.estimators.stump import Stump as Stump
    from eout.estimators.validation import cross_val_predict as cross_val_predict
    from eout.estimators.validation import cross_val_score as cross_val_score
    from eout.fitting.fit import fit as fit
    from eout.fitting.result import Result as Result
    from eout.model.model import Model as Model
    from eout.model.storage import load as load
    from eout.results import Certificate as Certificate
    from eout.results import Estimate as Estimate
    from eout.results import Finding as Finding
    from eout.table.reading import read_table as read_table

__version__ = "1.0.0"

_HOMES = {
    "InputError": "errors",
    "Certificate": "results",
    "Estimate": "results",
    "Finding": "results",
    "read_table": "table.reading",
    "Model": "model.model",
    "load": "model.storage",
    "fit": "fitting.fit",
    "Result": "fitting.result",
    "certify": "certifying.certification",
    "PLA": "estimators.pla",
    "Pocket": "estimators.pocket",
    "Stump": "estimators.stump",
    "Ridge": "estimators.ridge",
    "Lasso": "estimators.lasso",
    "Logistic": "estimators.logistic",
    "GDA": "estimators.gda",
    "NaiveBayes": "estimators.naive_bayes",
    "SequentialSelector": "estimators.sequential",
    "MutualInfoSelector": "estimators.filter",
    "mutual_information": "estimators.information",
    "cross_val_predict": "estimators.validation",
    "cross_val_score": "estimators.validation",
    "learning_curve": "estimators.diagnosis",
    "bias_variance": "estimators.diagnosis",
}
__all__ = [*_HOMES, "theory"]


def __getattr__(name: str) -> Any:
    if name == "theory":
        return import_module("eout.theory")
    if name not in _HOMES:
        raise AttributeError(f"module 'eout' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"eout.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
