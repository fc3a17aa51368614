"""The measures of one model, on all test rows and within subgroups, and the gates on them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from eout.arrays import Bools
from eout.holdout.claims import Claim, certify, parts_beside_gate
from eout.measures.evidence import finite, largest_gap_upper
from eout.measures.loss import Loss
from eout.measures.measure import Measure
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.registry import gated_measures, measure_named, measures_for
from eout.results import Gap, Guarantee, Measured, Requirement, Subgroup


@dataclass(frozen=True)
class Measuring:
    """`models` is the number of models whose limits hold together. `uncertified` says why only
    estimates are valid, if that is so."""

    loss: Loss
    options: ClaimOptions
    models: int = 1
    uncertified: str | None = None

    def measures(self, outcomes: Outcomes) -> tuple[tuple[Measured, ...], tuple[Gap, ...]]:
        """The limits on all rows hold together. Those of each `--by` column, with its gaps, hold
        together as a statement of their own."""
        wanted = measures_for(self.options, self.loss, outcomes)
        claims = iter(self._claims(outcomes, wanted, self.models))
        found = [
            self._record(next(claims), outcomes, None)
            if (reason := measure.lacks(outcomes)) is None
            else Measured(measure.key, None, None, measure.side(), None, 0, None, None, reason)
            for measure in wanted
        ]
        gaps: list[Gap] = []
        usable = any(measure.lacks(outcomes) is None for measure in wanted)
        for column in outcomes.columns.columns:
            records, own_gaps = self._within(outcomes, column, wanted if usable else [self.loss])
            found, gaps = found + records, gaps + own_gaps
        return tuple(found), tuple(gaps)

    def requirements(
        self, outcomes: Outcomes, guarantee: Guarantee | None = None
    ) -> tuple[Requirement, ...]:
        """A gate needs all its conditions, so it passes wrongly only if one particular limit
        fails. Each is therefore tested at the full confidence.

        Beside this model's `guarantee`, `parts_beside_gate` divides delta.
        """
        return tuple(
            self._requirement(outcomes, name, value, guarantee)
            for name, value in (self.options.require or {}).items()
        )

    def _claims(
        self,
        outcomes: Outcomes,
        measures: Sequence[Measure],
        one_of: int,
        aside: Bools | None = None,
    ) -> list[Claim]:
        """A claim for each measure that applies. The test rows decide whether a threshold is found,
        so the measures that it would have brought keep their shares of delta."""
        sought = self.options.seeks_threshold and outcomes.scores is not None
        at_best = replace(outcomes, decides=True) if sought else outcomes
        possible = [measure for measure in measures if measure.lacks(at_best) is None]
        claims = certify(outcomes, possible, self.options.confidence, one_of=one_of, aside=aside)
        return [claim for claim in claims if claim.measure.lacks(outcomes) is None]

    def _requirement(
        self, outcomes: Outcomes, name: str, value: float, guarantee: Guarantee | None
    ) -> Requirement:
        measure = measure_named(name, self.loss)
        if self.uncertified or measure.lacks(outcomes) or not measure.certifiable(outcomes):
            return Requirement(measure.key, value, None, False)
        if guarantee and guarantee.covers(name) and measure.meets(guarantee.value, value):
            return Requirement(measure.key, value, guarantee.value, True)
        shares = self.models
        if measure.name == outcomes.spared:
            shares *= parts_beside_gate(gated_measures(self.options, self.loss), outcomes.spared)
        (claim,) = certify(outcomes, [measure], self.options.confidence, one_of=shares)
        met = measure.meets(claim.limit, value)
        return Requirement(measure.key, value, finite(claim.limit), met)

    def _within(
        self, outcomes: Outcomes, column: str, measures: Sequence[Measure]
    ) -> tuple[list[Measured], list[Gap]]:
        levels = outcomes.columns.get_column(column)
        names = levels.unique().sort().to_list()
        # The gaps take as large a share of delta as one subgroup does.
        shares = self.models * (len(names) + 1)
        records, claims = list[Measured](), {}
        for name in names:
            own = outcomes.where((levels == name).to_numpy())
            claims[name] = self._claims(own, measures, shares, own.cut_on.get(column))
            records += [self._record(claim, own, Subgroup(column, name)) for claim in claims[name]]
        gaps = [
            gap
            for alike in zip(*claims.values(), strict=True)
            for gap in self._gap(column, dict(zip(names, alike, strict=True)), outcomes)
        ]
        return records, gaps

    def _gap(self, column: str, claims: Mapping[str, Claim], outcomes: Outcomes) -> Iterator[Gap]:
        """The largest gap in one measure, among the subgroups that have a value of it."""
        values = {
            name: value for name, one in claims.items() if (value := one.observed) is not None
        }
        if len(values) < 2:
            return
        ordered = sorted(values, key=values.__getitem__)
        low, high, claim = ordered[0], ordered[-1], claims[ordered[0]]
        limit, method = largest_gap_upper([claims[name].bounded for name in values], claim.delta)
        certified = self.uncertified is None and claim.measure.certifiable(outcomes)
        equal = math.isclose(values[high], values[low], rel_tol=1e-12)
        observed = 0.0 if equal else values[high] - values[low]
        upper = finite(max(limit, observed)) if certified else None
        yield Gap(claim.measure.key, column, high, low, observed, upper, method)

    def _record(self, claim: Claim, outcomes: Outcomes, by: Subgroup | None) -> Measured:
        measure, n, method = claim.measure, claim.evidence.n, claim.evidence.method
        if claim.observed is None:
            return Measured(
                measure.key, None, None, claim.side, None, n, method, by, measure.undefined
            )
        certified = self.uncertified is None and measure.certifiable(outcomes)
        limit = finite(claim.limit) if certified else None
        interval = max(claim.interval[0], 0.0), finite(claim.interval[1])
        reason = self.uncertified or measure.caveat(outcomes)
        return Measured(
            measure.key, claim.observed, limit, claim.side, interval, n, method, by, reason
        )
