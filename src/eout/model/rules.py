"""Rules: what a model does with its outputs. Each kind of rule is one class."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats
from eout.costs import Costs
from eout.text import figure, quoted


class Rule(ABC):
    """Outputs are (rows, classes) probabilities, or (rows, 1) numbers."""

    @abstractmethod
    def decide(self, outputs: Floats) -> Array:
        """Each row's prediction: a class code or a number."""

    def columns(self, outputs: Floats) -> Mapping[str, Array]:
        """Any further answers for each row, by name, such as the ends of an interval."""
        return {}

    @abstractmethod
    def note(self, classes: Sequence[str]) -> str:
        """What an exported model tells its reader about the rule, if anything."""


@dataclass(frozen=True)
class LeastCost(Rule):
    """The class of least expected cost, or without costs the likeliest. The first wins a tie.

    >>> LeastCost(Costs({"b": 5}, ("a", "b"))).decide(np.array([[0.8, 0.2], [0.9, 0.1]]))
    array([1, 0])
    """

    costs: Costs | None = None

    def decide(self, outputs: Floats) -> Array:
        at_stake = outputs if self.costs is None else outputs * self.costs.stakes()
        return np.asarray(at_stake.argmax(axis=1))

    def note(self, classes: Sequence[str]) -> str:
        if self.costs is None:
            return ""
        pairs = zip(classes, self.costs.values, strict=True)
        costs = ", ".join(f"{figure(cost, 6)} for {quoted(label)}" for label, cost in pairs)
        return (
            f"Getting a row wrong costs {costs}. The prediction is the class that would cost "
            "most to miss, which need not be the most probable."
        )


@dataclass(frozen=True)
class Clipped(Rule):
    """The predicted number, raised to 0 if it is `never_negative`, and held within any range."""

    range: tuple[float, float] | None = None
    never_negative: bool = False

    def decide(self, outputs: Floats) -> Array:
        amounts = np.maximum(outputs[:, 0], 0) if self.never_negative else outputs[:, 0]
        return amounts if self.range is None else amounts.clip(*self.range)

    def note(self, classes: Sequence[str]) -> str:
        notes = ["A prediction below 0 is raised to 0."] if self.never_negative else []
        if self.range:
            notes.append("Predictions are held between {:g} and {:g}.".format(*self.range))
        return " ".join(notes)
