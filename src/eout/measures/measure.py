"""What eout needs to know of a measure of a model's performance."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from eout.measures.evidence import Evidence, Side
from eout.measures.outcomes import Outcomes
from eout.text import figure, percent


class Measure(ABC):
    """A quantity of the source that test rows can bound, and the words for it.

    `name` identifies the measure in options and results, and `title` in sentences. `needs` says
    what the model must give, and `needs_positive` whether there must be a positive class. A
    measure that `is_share` of rows is printed in percent. `undefined` says when test rows give it
    no value.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    needs: ClassVar[Literal["labels", "scores", "probabilities", "numbers"]] = "labels"
    needs_positive: ClassVar[bool] = False
    higher_is_better: ClassVar[bool] = False
    is_share: ClassVar[bool] = False
    undefined: ClassVar[str] = "the test rows give it no finite value"
    # Said after every limit, if the limit is on another quantity than the observed value.
    qualifier: ClassVar[str] = ""

    @abstractmethod
    def evidence(self, outcomes: Outcomes) -> Evidence:
        """What these outcomes say about the measure."""

    @property
    def key(self) -> str:
        """The name under which a result lists this measure."""
        return self.name

    @property
    def reads_decisions(self) -> bool:
        """Whether it changes with the threshold, as recall does and AUC does not."""
        return self.needs in ("labels", "numbers")

    def lacks(self, outcomes: Outcomes) -> str | None:
        """Why the measure does not apply to a model with such outcomes, whatever its rows."""
        if self.needs == "numbers":
            return "it is for a target of numbers" if outcomes.labels else None
        if not outcomes.labels:
            return "it is for a target of classes"
        if self.needs_positive and outcomes.positive is None:
            return "it needs a positive class, which --positive names"
        if self.needs == "labels":
            if outcomes.decides:
                return None
            if len(outcomes.labels) > 2:
                return "one score makes no decision among more than two classes"
            return "scores need a --threshold to become decisions"
        given = outcomes.scores if self.needs == "scores" else outcomes.probabilities
        return f"the model gives no {self.needs}" if given is None else None

    def certifiable(self, outcomes: Outcomes) -> bool:
        """Whether its limit holds in finite samples. If not, only an estimate is shown."""
        return True

    def caveat(self, outcomes: Outcomes) -> str | None:
        """A note that is printed beside its limit."""
        return None

    def companions(self, outcomes: Outcomes) -> tuple["Measure", ...]:
        """Measures that must be shown with it."""
        return ()

    @classmethod
    def side(cls) -> Side:
        """A limit is on the side on which the model would be worse."""
        return "lower" if cls.higher_is_better else "upper"

    @classmethod
    def meets(cls, limit: float, required: float) -> bool:
        """Whether a limit is at least as good as a required value."""
        return limit >= required if cls.higher_is_better else limit <= required

    @classmethod
    def amount(cls, value: float | None, *, up: bool = False, down: bool = False) -> str:
        """A value in the measure's own units. A limit is rounded outward, `up` or `down`."""
        if value is None:
            return "unbounded"
        return (percent if cls.is_share else figure)(value, up=up, down=down)

    @classmethod
    def bound(cls, limit: float) -> str:
        """A limit in words, such as "at least 25.8%"."""
        if cls.higher_is_better:
            return f"at least {cls.amount(limit, down=True)}{cls.qualifier}"
        return f"at most {cls.amount(limit, up=True)}{cls.qualifier}"

    @classmethod
    def goal(cls, amount: str) -> str:
        """A value of the measure as something to reach, such as "5% error rate"."""
        return f"{amount} {cls.title}"
