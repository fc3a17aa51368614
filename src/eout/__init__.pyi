from . import theory as theory
from .certifying.arrays import certify as certify
from .errors import InputError as InputError
from .estimators.diagnosis import bias_variance as bias_variance
from .estimators.diagnosis import learning_curve as learning_curve
from .estimators.filter import MutualInfoSelector as MutualInfoSelector
from .estimators.gda import GDA as GDA
from .estimators.information import mutual_information as mutual_information
from .estimators.lasso import Lasso as Lasso
from .estimators.logistic import Logistic as Logistic
from .estimators.naive_bayes import NaiveBayes as NaiveBayes
from .estimators.pla import PLA as PLA
from .estimators.pocket import Pocket as Pocket
from .estimators.ridge import Ridge as Ridge
from .estimators.sequential import SequentialSelector as SequentialSelector
from .estimators.stump import Stump as Stump
from .estimators.validation import cross_val_predict as cross_val_predict
from .estimators.validation import cross_val_score as cross_val_score
from .fitting.fit import fit as fit
from .fitting.result import Result as Result
from .model.model import Model as Model
from .model.storage import load as load
from .results import Certificate as Certificate
from .results import Estimate as Estimate
from .results import Finding as Finding
from .table.reading import read_table as read_table

__version__: str
