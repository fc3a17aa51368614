"""One member of a model's average."""

from collections.abc import Mapping
from dataclasses import dataclass

from eout.arrays import Floats
from eout.features.inputs import Input
from eout.model.links import outputs, sharpened
from eout.model.predictors import Predictor


@dataclass(frozen=True)
class Part:
    """One learner's predictor with its inputs. Its probabilities are raised to `sharpness`, and
    its outputs count in the model's mean in proportion to `weight`."""

    learner: str
    setting: Mapping[str, float]
    inputs: tuple[Input, ...]
    predictor: Predictor
    sharpness: float = 1.0
    weight: float = 1.0

    def outputs(self, X: Floats, n_classes: int) -> Floats:
        return sharpened(outputs(self.predictor, X, n_classes), self.sharpness)
