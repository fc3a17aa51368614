"""The rules that a guarantee, or a user's own threshold, puts in a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from eout.arrays import Array, Bools, Floats
from eout.model.rules import Rule
from eout.text import figure, quoted

# A probability within this share of a threshold ties with it, and a tie reaches the threshold.
# Databases round differently from NumPy, and this keeps them from deciding a tie otherwise.
TIE = 1e-11
LABEL_SEPARATOR = "|"


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A rule as a model stores it. For intervals, `threshold` is the radius in units of a scale,
    which runs straight between the points (`predictions`, `scales`) and is level beyond them."""

    kind: Literal["threshold", "abstention", "label_sets", "intervals"]
    threshold: float
    predictions: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    guarantee: str = ""  # the statement that the rule was found for, if any

    def __post_init__(self) -> None:
        rising = bool((np.diff(self.predictions) > 0).all())
        if (
            len(self.predictions) != len(self.scales)
            or not rising
            or min(self.scales, default=1) <= 0
        ):
            raise ValueError("the scale of its intervals is not a positive curve")

    def fits(self, n_classes: int, *, probabilities: bool, positive: bool) -> bool:
        """Whether a model of so many classes, with or without these, can decide so."""
        if self.kind == "intervals":
            return n_classes == 0 and self.threshold >= 0
        return probabilities and (self.kind != "threshold" or (n_classes == 2 and positive))

    def stating(self, guarantee: str) -> "Decision":
        return msgspec.structs.replace(self, guarantee=guarantee)

    def scale(self, predictions: Floats) -> Floats:
        return np.asarray(np.interp(predictions, self.predictions or (0,), self.scales or (1,)))

    def rule(self, base: Rule, classes: Sequence[str], positive: int | None) -> Rule:
        """The rule, for a model that would otherwise decide by `base`."""
        if self.kind == "threshold":
            return Threshold(self, base, tuple(classes), positive or 0)
        kinds = {"abstention": Abstention, "label_sets": LabelSets, "intervals": Intervals}
        return kinds[self.kind](self, base, tuple(classes))


@dataclass(frozen=True)
class Stored(Rule):
    """A stored rule. Unless it says otherwise, the prediction is that of `base`."""

    decision: Decision
    base: Rule
    classes: tuple[str, ...]

    @property
    def cut(self) -> float:
        """The least probability that reaches the threshold."""
        return self.decision.threshold * (1 - TIE)

    def decide(self, outputs: Floats) -> Array:
        return self.base.decide(outputs)

    def note(self, classes: Sequence[str]) -> str:
        return " ".join(
            filter(None, [self.base.note(classes), self.meaning, self.decision.guarantee])
        )

    @property
    def meaning(self) -> str:
        """What the rule's further columns hold."""
        return ""


@dataclass(frozen=True)
class Threshold(Stored):
    """Of two classes, the `positive` one wherever its probability reaches the threshold."""

    positive: int

    def decide(self, outputs: Floats) -> Array:
        return np.where(outputs[:, self.positive] >= self.cut, self.positive, 1 - self.positive)

    def note(self, classes: Sequence[str]) -> str:
        return (
            f"The prediction is {quoted(classes[self.positive])} wherever its probability is at "
            f"least {figure(self.decision.threshold, 15)}. {self.decision.guarantee}"
        ).strip()


@dataclass(frozen=True)
class Abstention(Stored):
    """Marks the rows on which no class's probability reaches the threshold."""

    def columns(self, outputs: Floats) -> Mapping[str, Array]:
        return {"abstain": outputs.max(axis=1) < self.cut}

    @property
    def meaning(self) -> str:
        least = figure(self.decision.threshold, 6)
        return f"abstain is true where no probability is at least {least}."


@dataclass(frozen=True)
class LabelSets(Stored):
    """The prediction, with every other class whose probability reaches the threshold."""

    def members(self, outputs: Floats) -> Bools:
        predicted = self.decide(outputs)[:, None] == np.arange(outputs.shape[1])
        return np.asarray((outputs >= self.cut) | predicted)

    def columns(self, outputs: Floats) -> Mapping[str, Array]:
        sets, which = np.unique(self.members(outputs), axis=0, return_inverse=True)
        names = [LABEL_SEPARATOR.join(np.array(self.classes, object)[own]) for own in sets]
        return {"labels": np.array(names, dtype=str)[which.ravel()]}

    @property
    def meaning(self) -> str:
        return (
            "labels lists the prediction and every class whose probability is at least "
            f"{figure(self.decision.threshold, 6, down=True)}."
        )


@dataclass(frozen=True)
class Intervals(Stored):
    """An interval around the prediction, whose ends are held in the same range as it is."""

    def columns(self, outputs: Floats) -> Mapping[str, Array]:
        centre = self.decide(outputs)
        radius = self.decision.threshold * self.decision.scale(centre)
        ends = {"lower": centre - radius, "upper": centre + radius}
        return {name: self.base.decide(end[:, None]) for name, end in ends.items()}

    @property
    def meaning(self) -> str:
        return "lower and upper are the ends of each row's interval."
