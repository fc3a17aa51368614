"""What eout says about a table or a model, as plain frozen records."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Something about the data that its owner should know: what, what eout did, how to overrule."""

    code: str
    column: str | None
    message: str


@dataclass(frozen=True)
class Certificate:
    """A limit on a model's loss on new data that holds with probability `confidence`.

    `observed` and `upper` are in the units of `loss`; either is None where it is not finite. `n`
    counts independent draws, each one `unit`; `rows` counts the rows in them. `errors` is the
    number of rows wrong (or beyond the tolerance). `models` is how many certificates share the
    confidence, so that all hold at once. A refit's certificate also has the number of
    `unlabeled` draws, and the `disagreement` on them with the model that the hold-out tested.
    """

    loss: str
    confidence: float
    n: int
    observed: float | None
    upper: float | None
    method: str
    statement: str
    assumptions: tuple[str, ...]
    model_digest: str | None
    unit: Literal["rows", "groups"]
    rows: int
    errors: int | None = None
    models: int = 1
    costs: dict[str, float] | None = None
    tolerance: float | None = None
    range: tuple[float, float] | None = None
    quantile: float | None = None
    unlabeled: int | None = None
    disagreement: float | None = None


@dataclass(frozen=True)
class Estimate:
    """A loss with an interval that promises nothing: it stands in where no certificate is valid."""

    loss: str
    value: float | None
    lower: float
    upper: float | None
    n: int
    method: str
    statement: str


@dataclass(frozen=True)
class ClassRate:
    """How often rows of one true class are wrong. The limits of all classes hold at once."""

    label: str
    n: int
    errors: int
    observed: float | None
    upper: float | None


@dataclass(frozen=True)
class Baseline:
    """A constant decision, a `label` or a `value`, and its loss in the certificate's units."""

    label: str | None
    value: float | None
    observed: float | None


@dataclass(frozen=True)
class Assessment:
    """All that the hold-out says about one model. `rmse` and `r2` are estimates."""

    certificate: Certificate | None
    estimate: Estimate | None
    verdict: Literal["learned", "no_evidence", "untested"]
    verdict_reason: str
    baseline: Baseline
    class_rates: tuple[ClassRate, ...]
    rmse: float | None
    r2: float | None
    summary: str
    advice: str | None


@dataclass(frozen=True)
class Comparison:
    """A paired test of two models. `p_value` is two-sided and adjusted for the number of pairs.

    `better` is None when the test cannot tell them apart.
    """

    a: str
    b: str
    p_value: float
    better: str | None
    method: str
    statement: str
