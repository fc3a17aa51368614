"""What eout needs to know of a measure of a model's performance."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from eout.measures.evidence import Evidence
from eout.measures.outcomes import Outcomes
from eout.text import figure, percent


class Measure(ABC):
    """A quantity of the source that test rows can bound, and the words for it.

    `name` identifies the measure in options and results, and `title` in sentences. `needs` says
    what the model must give. A measure that `is_share` of rows is printed in percent.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    needs: ClassVar[Literal["labels", "probabilities", "numbers"]] = "labels"
    higher_is_better: ClassVar[bool] = False
    is_share: ClassVar[bool] = False

    @abstractmethod
    def evidence(self, outcomes: Outcomes) -> Evidence:
        """What these outcomes say about the measure."""

    @classmethod
    def amount(cls, value: float | None, *, up: bool = False) -> str:
        """A value in the measure's own units. An upper limit is rounded `up`."""
        if value is None:
            return "unbounded"
        return percent(value, up=up) if cls.is_share else figure(value, up=up)

    @classmethod
    def goal(cls, amount: str) -> str:
        """A value of the measure as something to reach, such as "5% error rate"."""
        return f"{amount} {cls.title}"
