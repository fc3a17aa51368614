"""One run of `fit` as the terminal and the page are given it, so that they compute nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from eout.diagnose.coefficients import Coefficients
from eout.holdout.gate import conditions
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.model.model import Model, positive_code
from eout.results import (
    Assessment,
    Certificate,
    Estimate,
    Finding,
    Provenance,
    Requirement,
    RowCounts,
    Verdict,
)
from eout.search.choice import Standing

if TYPE_CHECKING:
    from eout.diagnose.diagnosis import Diagnosis


@dataclass(frozen=True)
class FitRun:
    """Printing must not start a long computation, so `estimate` is the search's own and
    `diagnosis` is None until something else has asked for them."""

    model: Model
    rows: RowCounts
    loss: Loss
    verdict: Verdict
    certificate: Certificate | None
    assessment: Assessment | None
    estimate: Estimate
    search_estimate: Estimate
    leaderboard: tuple[Standing, ...]
    findings: tuple[Finding, ...]
    provenance: Provenance
    diagnosis: "Diagnosis | None"
    # Observed on the hold-out, whether or not it is among the measures.
    auc: float | None
    claims: ClaimOptions
    requirements: tuple[Requirement, ...]
    coefficients: Coefficients | None = None

    @property
    def gate(self) -> list[Requirement]:
        """Every condition of `--max-error` and `--require`."""
        return conditions(
            self.loss.name, self.claims.max_error, self.certificate, self.requirements
        )

    @property
    def positive(self) -> str | None:
        """The positive class, as the table spells it."""
        code = positive_code(self.model)
        return None if code is None else self.model.classes[code]

    @property
    def refitted(self) -> bool:
        """Whether the saved model was trained again after the hold-out had tested the first."""
        return self.certificate is not None and self.certificate.unlabeled is not None


@dataclass(frozen=True)
class Capacity:
    """What a VC bound must allow for.

    Linear separators on all the `columns` offered have this `dimension`. The learners `beyond`
    were tried too, and can do more. The model has this `error` on `rows` training rows. For a model
    of one of those learners the error may be None, which counts as 0.
    """

    columns: int
    dimension: int
    beyond: tuple[str, ...]
    error: float | None
    rows: int


@dataclass(frozen=True)
class Background:
    """What only the full page shows.

    `tested` is the model that the hold-out tested, `held` its outcomes there, and `validated` the
    search's outcomes on development rows, out of fold. `sample` holds typed development rows, and
    `spelled` how the table spells each key of a category. `score` names what the search went by.
    """

    tested: Model
    held: Outcomes | None
    validated: Outcomes
    sample: pl.DataFrame
    spelled: Mapping[str, Mapping[str, str]]
    score: str
    diagnosis: "Diagnosis"
    capacity: Capacity | None
