"""What eout says about a table or a model, as plain frozen records."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

Task = Literal["classification", "regression"]
Verdict = Literal["learned", "no_evidence", "untested"]
# The format of `result.json`. It rises only with a change that an older eout would misread.
RESULT_VERSION = 1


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
    """A loss with an approximate interval. It is given where no certificate would be valid."""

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
class Subgroup:
    """The rows that have one level of a column, or that lie in one band of it."""

    column: str
    level: str


class Measured(msgspec.Struct, frozen=True, omit_defaults=True):
    """One measure on all the test rows, or on the subgroup `by`.

    `limit` is one-sided, and holds together with the others of its statement. It is None where
    only an estimate is valid. `interval` is two-sided and holds on its own. `n` counts the draws
    that the measure rests on. `reason` says why a figure is absent, or how to read it.
    """

    name: str
    observed: float | None
    limit: float | None
    side: Literal["lower", "upper"]
    interval: tuple[float, float | None] | None
    n: int
    method: str | None
    by: Subgroup | None
    reason: str | None = None


@dataclass(frozen=True)
class Gap:
    """The largest difference in one measure between two subgroups of a column.

    `observed` is the difference between the `highest` and the `lowest` subgroup. `limit` is an
    upper limit on the largest true difference between any two.
    """

    name: str
    column: str
    highest: str
    lowest: str
    observed: float
    limit: float | None
    method: str


@dataclass(frozen=True)
class Requirement:
    """One condition of a gate: the measure's `limit` must be at least as good as `value`."""

    name: str
    value: float
    limit: float | None
    met: bool


@dataclass(frozen=True)
class Guarantee:
    """The guarantee that was asked for, and the `threshold` of the rule that meets it.

    One that is met on rows in time order is not `certified`, but an estimate. `price` says what
    the rule gave up on the test rows.
    """

    name: str
    value: float
    met: bool
    threshold: float | None
    statement: str
    certified: bool
    price: str | None

    def covers(self, measure: str) -> bool:
        """Whether it certifies the measure of this name. A guarantee on `error` does not, since
        it is about the answered rows alone."""
        return self.certified and measure == self.name != "error"


@dataclass(frozen=True)
class Assessment(Details):
    """All that the hold-out says about the model that `fit` chose. `signal` says whether its
    outputs are related to the truth at all, and is None where that was not tested."""

    baseline: Baseline
    measures: tuple[Measured, ...]
    gaps: tuple[Gap, ...]
    requirements: tuple[Requirement, ...]
    guarantee: Guarantee | None
    verdict: Verdict
    verdict_reason: str
    signal: bool | None = None
    certificate: Certificate | None = None
    estimate: Estimate | None = None
    advice: str | None = None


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
    """What `certify` found, by the name of each model's column.

    The certificates all hold at once. `best` has the least observed loss, maybe by luck. Scores
    that no threshold has turned into decisions have measures but no certificate. `baseline` is the
    constant answer that does best on the test rows. `unmet` says why a gate or a guarantee failed,
    and is empty if any model passed.
    """

    version: int = field(default=RESULT_VERSION, kw_only=True)
    task: str
    certificates: dict[str, Certificate]
    best: str
    comparisons: tuple[Comparison, ...]
    details: dict[str, Details]
    advice: str | None
    findings: tuple[Finding, ...]
    baseline: Baseline | None
    positive: str | None
    measures: dict[str, tuple[Measured, ...]]
    gaps: dict[str, tuple[Gap, ...]]
    thresholds: dict[str, float]
    guarantee: Guarantee | None
    requirements: dict[str, tuple[Requirement, ...]]
    unmet: tuple[str, ...]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The JSON document of `eout certify`."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


@dataclass(frozen=True)
class Sheet:
    """The sheet that was written: `rows` of the `pool`, for `testing` one model, `comparing` two
    or `training`. `forecast` is the limit to expect from its labels, and `uniform_forecast` that of
    the same budget spent on random rows."""

    path: str
    purpose: str
    rows: int
    pool: int
    statement: str
    forecast: float | None = None
    uniform_forecast: float | None = None
    findings: tuple[Finding, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The JSON document of `eout label`."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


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
