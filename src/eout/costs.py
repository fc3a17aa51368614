"""What each mistake costs. This is the only module that puts a floor under a cost of 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats, Ints


@dataclass(frozen=True)
class Costs:
    """`by_key` gives the cost of getting a row of a class wrong, and `keys` the order of the
    classes. A class that is not named costs 1, and a named one need not be among `keys`.

    >>> costs = Costs({"yes": 5.0}, ("no", "yes"))
    >>> costs.values, costs.of(np.array([1, 0, 2]))
    ((1.0, 5.0), array([5., 1., 1.]))
    """

    by_key: Mapping[str, float]
    keys: tuple[str, ...]

    @property
    def values(self) -> tuple[float, ...]:
        """The costs in the order of the classes."""
        return tuple(self.by_key.get(key, 1.0) for key in self.keys)

    def of(self, codes: Ints) -> Floats:
        """The cost of a mistake on rows of these classes. Codes past the last class cost 1."""
        return np.array([*self.values, 1.0], float)[np.minimum(codes, len(self.keys))]

    def for_classes(self, keys: Sequence[str]) -> "Costs":
        return Costs(self.by_key, tuple(keys))

    def stakes(self, least: float = 0.0) -> Floats:
        """The costs for decisions, floored so that a class of cost 0 still wins if certain.
        All are scaled up together if the smallest is below `least`."""
        stakes = np.maximum(self.values, 1e-300)
        return np.asarray(stakes * max(1, least / stakes.min()))

    def log_shifts(self) -> Floats:
        """What the costs add to log-probabilities, floored so that a log loss stays finite."""
        return np.asarray(np.log(np.maximum(self.values, 1e-12 * max(self.values))))

    def training_weights(self, codes: Ints) -> Floats:
        """Row weights. A class of cost 0 keeps a small one, since a fold may hold no other."""
        return np.asarray(np.maximum(self.of(codes), 1e-9 * max(self.values)))
