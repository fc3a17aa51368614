"""A linear model's effects as a paper prints them: in each column's own units, against reference
levels, with intervals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from eout.arrays import Bools, Floats
from eout.diagnose.covariance import Covariance
from eout.diagnose.information import Information
from eout.features.inputs import Input, LevelInput, NumberInput, blocks
from eout.features.inputs.scored import ScoredInput
from eout.model.model import Model, positive_code
from eout.model.predictors import Linear
from eout.text import counted

Kind = Literal["intercept", "number", "level", "reference", "rare", "missing", "ramp"]
Problem = Literal["separation", "collinear", "held"]


@dataclass(frozen=True)
class Effect:
    """What one `term` adds to the amount, or to the log-odds of `label`.

    A level's effect is against its column's `reference` level, and a missing number's against the
    column's mean. A `problem` says why a figure is absent: the term separates the classes, is
    collinear with others, or was held at 0 by `--monotone`.
    """

    column: str | None
    kind: Kind
    term: str
    level: str | None = None
    reference: str | None = None
    label: str | None = None
    estimate: float | None = None
    standard_error: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    odds_ratio: float | None = None
    odds_ratio_interval: tuple[float, float] | None = None
    problem: Problem | None = None


@dataclass(frozen=True)
class Coefficients:
    """Of the saved model, from its training `rows`. Odds are against the class `reference_label`.

    `intervals` are "confidence" intervals of a fit that was fixed in advance, "conditional" on
    choices that these rows made, "credible" under the penalty's prior, or "none". The `notes` say
    what that means. `separating` lists the columns that separate the classes.
    """

    rows: int
    penalty: float
    confidence: float
    intervals: Literal["confidence", "conditional", "credible", "none"]
    reference_label: str | None
    effects: tuple[Effect, ...]
    separating: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Term:
    """An effect without its figures, and the weights that it adds up. The intercept's is last."""

    effect: Effect
    columns: Floats
    reads: tuple[int, ...] = ()


@dataclass(frozen=True)
class Estimation:
    """A one-part linear model, with all that its effects are worked out from."""

    model: Model
    linear: Linear
    seen: Information
    covariance: Covariance | None
    held: Bools
    spelled: Mapping[str, Mapping[str, str]]
    confidence: float

    @property
    def inputs(self) -> Sequence[Input]:
        return self.model.parts[0].inputs

    @property
    def unpenalised(self) -> bool:
        return self.model.parts[0].setting["alpha"] == 0

    @property
    def base(self) -> int:
        """The class that odds are against: the commonest that is not the positive one."""
        counts, positive = self.seen.counts.tolist(), positive_code(self.model)
        return max((k for k in range(len(counts)) if k != positive), key=counts.__getitem__)

    def effects(self, *, tested: bool) -> Iterator[Effect]:
        """Only `tested` effects get p-values."""
        terms, n_classes = list(self._terms()), len(self.model.classes)
        if not n_classes:
            yield from (self._effect(term, np.ones(1), None, tested) for term in terms)
        for k in (k for k in range(n_classes) if k != self.base):
            outputs = (np.eye(n_classes)[k] - np.eye(n_classes)[self.base])[n_classes == 2 :]
            yield from (self._effect(term, outputs, k, tested) for term in terms)

    def _terms(self) -> Iterator[_Term]:
        """The intercept is the score of a row of zeros and reference levels."""
        width, terms = len(self.linear.centre) + 1, []
        origin = np.append(-self.linear.centre, 1)

        def of(*own: int) -> Floats:
            columns = np.zeros(width)
            columns[list(own)] = (1, -1)[: len(own)]
            return columns

        for entry, block in zip(self.inputs, blocks(self.inputs), strict=True):
            name, places = entry.column, block.tolist()
            if isinstance(entry, LevelInput):
                levels = [self.spelled.get(name, {}).get(key, key) for key in entry.levels]
                cases = [Effect(name, "level", level, level) for level in levels]
                if entry.rare:
                    cases.append(Effect(name, "rare", counted(len(entry.rare), "rare level")))
                if entry.missing:
                    cases.append(Effect(name, "missing", "missing"))
                first = self._reference(entry, places)
                origin[places[first]] += 1
                cases = [replace(case, reference=cases[first].term) for case in cases]
                terms.append(_Term(replace(cases[first], kind="reference"), of()))
                pairs = ((case, (j, places[first])) for case, j in zip(cases, places, strict=True))
                terms += [_Term(case, of(*own), own) for case, own in pairs if own[0] != own[1]]
            elif isinstance(entry, ScoredInput):
                # The scores have no units. They stay at their means.
                origin[block] = 0
            else:
                cases = [Effect(name, "ramp", term) for term in entry.terms()]
                if isinstance(entry, NumberInput) or name in entry.terms():
                    cases[-1 - entry.missing] = Effect(name, "number", self._per(name))
                if entry.missing:
                    cases[-1] = Effect(name, "missing", "missing")
                terms += [_Term(case, of(j), (j,)) for case, j in zip(cases, places, strict=True)]
        yield _Term(Effect(None, "intercept", "intercept"), origin)
        yield from terms

    def _per(self, name: str) -> str:
        column = next(one for one in self.model.schema.columns if one.name == name)
        unit = "day" if column.kind == "date" else "second" if column.is_clock else column.unit
        return f"per {'percentage point' if unit == '%' else unit or 'unit'}"

    def _reference(self, entry: LevelInput, places: list[int]) -> int:
        """The level "no" of a yes-or-no column, or else the commonest that has every class."""
        column = next(one for one in self.model.schema.columns if one.name == entry.column)
        if column.truth and column.truth[0] in entry.levels:
            return entry.levels.index(column.truth[0])
        own = places[: len(entry.levels)]
        whole = (self.seen.highs[:, own] > 0).all(axis=0) if self.model.classes else [True]
        return int(np.argmax(whole)) if own else 0

    def _separates(self, term: _Term, k: int) -> bool:
        """Whether a flag's rows lack one of the two classes, or one cut of a number parts them."""
        (low, other_low), (high, other_high) = (
            ends[np.ix_([k, self.base], term.reads)] for ends in (self.seen.lows, self.seen.highs)
        )
        if term.effect.kind in ("level", "rare"):
            return bool((np.minimum(high, other_high) <= 0).any())
        apart = (high <= other_low) | (other_high <= low)
        return bool((apart & (np.minimum(low, other_low) < np.maximum(high, other_high))).any())

    def separating(self) -> tuple[str, ...]:
        """The columns that separate the classes by themselves."""
        others = [k for k in range(len(self.model.classes)) if k != self.base]
        terms = (term for term in self._terms() if term.reads)
        found = (x.effect.column for x in terms if any(self._separates(x, k) for k in others))
        return tuple(name for name in dict.fromkeys(found) if name is not None)

    def _effect(self, term: _Term, outputs: Floats, k: int | None, tested: bool) -> Effect:
        effect, covariance = term.effect, self.covariance
        if k is not None:
            effect = replace(effect, label=self.model.classes[k])
        theta = np.vstack([self.linear.weights, self.linear.intercept])
        estimate = float(term.columns @ theta @ outputs) + 0.0
        problem = self._problem(term, outputs, k)
        if self.unpenalised and problem in ("separation", "collinear"):
            return replace(effect, problem=problem)
        odds = None if k is None or effect.kind == "intercept" else _exp(estimate)
        effect = replace(effect, estimate=estimate, odds_ratio=odds, problem=problem)
        if covariance is None or effect.kind == "reference" or problem == "held":
            return effect
        error, freedom = covariance.error(outputs, term.columns), covariance.freedom
        tail = (1 + self.confidence) / 2
        reach = error * float(ndtri(tail) if freedom is None else stdtrit(freedom, tail))
        if not math.isfinite(reach):
            return effect
        effect = replace(
            effect, standard_error=error, interval=(estimate - reach, estimate + reach)
        )
        if tested and error:
            size = -abs(estimate) / error
            below = ndtr(size) if freedom is None else stdtr(freedom, size)
            effect = replace(effect, p_value=2 * float(below))
        low, high = _exp(estimate - reach), _exp(estimate + reach)
        if odds is None or low is None or high is None:
            return effect
        return replace(effect, odds_ratio_interval=(low, high))

    def _problem(self, term: _Term, outputs: Floats, k: int | None) -> Problem | None:
        if term.effect.kind == "reference":
            return None
        if term.reads and self.held[list(term.reads)].all():
            return "held"
        if k is not None and term.reads and self._separates(term, k):
            return "separation"
        if self.covariance is None or not self.unpenalised:
            return None
        columns = term.columns * ~np.append(self.held, False)
        if k is not None and self.seen.loss < math.log(2):
            return "separation"
        if self.covariance.collinear(columns):
            return "collinear"
        shares = None if k is None else self.seen.counts[[k, self.base]] / self.seen.rows
        runs = shares is not None and self.covariance.runs_away(outputs, columns, shares)
        return "separation" if runs else None


def _exp(log: float) -> float | None:
    return math.exp(log) if abs(log) < 700 else None
