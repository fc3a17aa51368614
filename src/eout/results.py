"""What eout says about a table or a model, as plain frozen records."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression"]
Verdict = Literal["learned", "no_evidence", "untested"]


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
class Details:
    """What test rows say about one model besides its limit. `rmse` and `r2` are estimates."""

    summary: str
    class_rates: tuple[ClassRate, ...]
    rmse: float | None
    r2: float | None


@dataclass(frozen=True)
class Assessment(Details):
    """All that the hold-out says about the model that `fit` chose."""

    certificate: Certificate | None
    estimate: Estimate | None
    verdict: Verdict
    verdict_reason: str
    baseline: Baseline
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


@dataclass(frozen=True)
class Certification:
    """Certificates that all hold at once. `best` has the least observed loss, maybe by luck."""

    task: str
    certificates: dict[str, Certificate]
    best: str
    comparisons: tuple[Comparison, ...]
    details: dict[str, Details]
    advice: str | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class RowCounts:
    """Rows `read`, less those with no target, are `development` or `holdout` rows. The last two
    fields count groups, where there are any."""

    read: int
    development: int
    holdout: int
    development_groups: int | None = None
    holdout_groups: int | None = None


@dataclass(frozen=True)
class Provenance:
    """`command` gives the same result on a table with the same `data_digest`."""

    command: str
    seed: int
    data_digest: str
    versions: dict[str, str]
