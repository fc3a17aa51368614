"""All that the development rows say about what would improve a model."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from eout.arrays import Array, Floats, Ints
from eout.bounds.independence import class_p_value
from eout.diagnose.curve import Forecast, LearningCurve, RowsNeeded, curve_of
from eout.diagnose.decomposition import BiasVariance, decompose
from eout.diagnose.recipe import Recipe
from eout.diagnose.recommendation import Circumstances, Recommendation, recommend
from eout.diagnose.resampling import Replicate, Resampler
from eout.diagnose.stability import Stability, stability
from eout.diagnose.sweeps import Sweep, Sweeper
from eout.diagnose.trials import CurvePlan, plan_for, run_trials
from eout.diagnose.yardstick import RMSE, Yardstick, shown
from eout.measures.error_quantile import QUANTILE
from eout.parallel.blas import one_blas_thread
from eout.parallel.runner import Runner, together
from eout.search.selection import searchable
from eout.text import figure

# Models are validated on at most this many rows, and on fewer if they are slow to predict.
POOL = 5000
SLOW_POOL = 1200
LATEST_SHARE = 0.25
# The winner's own validation is optimistic, so its ranking is tested at this strict level.
RANKS = 0.005
CONDITIONAL = " Conditional on columns that were chosen on the same rows, so optimistic."


@dataclass(frozen=True)
class Case:
    """A chosen model as a diagnosis sees it. Nothing here comes from a held-out row.

    `outputs` are the search's own, made out of fold for the sample's rows `validated`. `rows`
    counts all development rows, `baseline` is their best constant answer, and `training_error` is
    the model's mean loss on them. `test_draws` is the size of a hold-out that can certify.
    """

    recipe: Recipe
    yardstick: Yardstick
    names: tuple[str, ...]
    validated: Ints
    outputs: Floats
    rows: int
    baseline: float
    training_error: float
    test_draws: int
    confidence: float
    max_error: float | None
    simpler: str | None
    richer: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Estimates and forecasts from resamples of the development rows. Each is worked out when
    first asked for, and is None where it does not apply."""

    _case: Case
    _runner: Runner = field(repr=False)
    _done: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def __repr__(self) -> str:
        return f"<eout diagnosis: {self.recommendation.advice}>"

    @cached_property
    def learning_curve(self) -> LearningCurve:
        case = self._case
        curve = curve_of(self._levels, case.recipe.y, case.yardstick, self._resampler, case.rows)
        flattered = self.conditional and not searchable(case.recipe.problem)
        return replace(curve, _curves=None) if flattered else curve

    @property
    def forecasts(self) -> tuple[Forecast, ...]:
        return self.learning_curve.forecasts

    @cached_property
    def rows_needed(self) -> RowsNeeded | None:
        """The training rows that `max_error` takes, if one was given."""
        case, curve = self._case, self.learning_curve
        if case.max_error is None:
            return None
        if curve.loss != RMSE or not self._top:
            return curve.rows_needed(case.max_error)
        # The limit is on a quantile of the errors. Suppose that they shrink in proportion.
        misses = np.sqrt(np.concatenate(self._top_losses))
        quantile = float(np.quantile(misses, QUANTILE))
        error = case.max_error * curve.validation[-1] / quantile if quantile else math.inf
        goal = f"{QUANTILE:.0%} of errors within {figure(case.max_error)}"
        return curve.rows_to_reach(error, case.max_error, goal)

    @cached_property
    def bias_variance(self) -> BiasVariance | None:
        recipe = self._case.recipe
        return decompose(self._trials[2], recipe.y, recipe.problem.n_classes, self._resampler)

    @property
    def against_penalty(self) -> Sweep | None:
        sweep: Sweep | None = self._refitted("penalty")[0]
        return sweep

    @property
    def against_features(self) -> Sweep | None:
        sweep: Sweep | None = self._refitted("features")[0]
        return sweep

    @property
    def stability(self) -> Stability | None:
        found: Stability | None = self._refitted("stability")[0]
        return found

    @cached_property
    def recommendation(self) -> Recommendation:
        case = self._case
        known = Circumstances(
            self.signal,
            len(case.names),
            self._slack,
            case.simpler,
            case.richer,
            self.rows_needed,
            self._ranks,
        )
        return recommend(self.learning_curve, self.bias_variance, known)

    @property
    def conditional(self) -> bool:
        """Whether the curve and the bias and variance take as given the columns that a search
        chose on the same rows, and so are optimistic."""
        return self._case.recipe.searched and not self._plan.search

    @cached_property
    def signal(self) -> bool:
        """Whether validation shows the model to be clearly better than a constant answer."""
        if not self._top:
            return False
        resampler, constant = self._resampler, self._constant_losses
        places = [trial.places for trial in self._top]
        gaps = [constant[at] - own for at, own in zip(places, self._top_losses, strict=True)]
        gains = resampler.by_unit(places, gaps)
        gains = gains[~np.isnan(gains)] / (constant.max() or 1.0)
        # The winner's gain is optimistic, and more so if its columns were chosen on these rows.
        errors = 3 if self.conditional else 2
        return bool(gains.mean() > errors * gains.std() / len(gains) ** 0.5)

    @property
    def _ranks(self) -> bool:
        """Whether the probabilities that were made out of fold are related to the true classes."""
        if self.signal or not self._case.recipe.problem.n_classes:
            return False
        truth, outputs, _ = self.out_of_fold()
        rng = np.random.default_rng(self._resampler.seed)
        return class_p_value(outputs[:POOL], truth[:POOL], RANKS, rng) <= RANKS

    @property
    def constant_error(self) -> float:
        """The validation error of the best constant answer, in the units of the curve."""
        losses = self._constant_losses
        mean = self._resampler.mean([np.arange(len(losses))], [losses])
        return shown(mean, self._case.yardstick.name)

    def out_of_fold(self) -> tuple[Array, Floats, bool]:
        """Targets with the outputs of models that did not train on them, and whether the columns
        were chosen without them too."""
        rows, outputs, fair = self._out_of_fold()
        return self._case.recipe.y[rows], outputs, fair

    def out_of_fold_groups(self) -> Array | None:
        """The group of each row of `out_of_fold`, if there are groups."""
        groups = self._resampler.groups
        return None if groups is None else groups[self._out_of_fold()[0]]

    def _out_of_fold(self) -> tuple[Array, Floats, bool]:
        case = self._case
        made = [one.outputs for one in self._top if one.outputs is not None]
        if not (self._plan.search and made):
            return case.validated, case.outputs, not case.recipe.searched
        places, first = np.unique(np.concatenate([t.places for t in self._top]), return_index=True)
        return self._resampler.pool[places], np.concatenate(made)[first], True

    @property
    def method(self) -> str:
        """How the learning curve was measured, with all that was sampled or taken as given."""
        case, plan, resampler = self._case, self._plan, self._resampler
        models = sum(map(len, self._trials))
        sample = f"a sample of {len(case.recipe.y):,} of " * (len(case.recipe.y) < 0.99 * case.rows)
        words = [f"From {models} models fitted on parts of {sample}the development rows"]
        if case.recipe.timed:
            words += [", drawn from the earlier rows and validated on the latest"]
        elif resampler.groups is not None:
            words += [", each group kept whole"]
        if len(resampler.pool) < 0.9 * case.rows:
            words += [f"; {len(resampler.pool):,} of the {case.rows:,} rows served for validation"]
        words += ["."]
        if plan.half < 0.5 and self._trials[2]:
            words += [f" To save work, the resamples stop at {self._trials[2][0].rows:,} rows."]
        if plan.top is None:
            words += [" The last point is the search's own cross-validation."]
        if self.conditional:
            words += [CONDITIONAL]
        elif any(not isinstance(member.rule, tuple) for member in case.recipe.members):
            words += [" The columns were chosen again for each."]
        return "".join(words)

    @cached_property
    def _resampler(self) -> Resampler:
        case, recipe = self._case, self._case.recipe
        sample, groups = recipe.problem.plain.sample, recipe.problem.units
        n = len(recipe.y)
        most = POOL if all(one.learner.readable for one in recipe.members) else SLOW_POOL
        if not recipe.timed:
            units = np.arange(n) if groups is None else groups
            return Resampler(units, case.validated[:most], groups, sample.seed)
        # A fold begins where a moment does, so no moment has rows on both sides of the cut.
        starts = np.flatnonzero(np.diff(sample.rows.sample.fold)) + 1
        cut = int(starts[np.argmin(np.abs(starts - (1 - LATEST_SHARE) * n))])
        pool = np.arange(cut, n, -(-(n - cut) // most))
        return Resampler.in_time(cut, pool, n, groups, sample.seed)

    @cached_property
    def _plan(self) -> CurvePlan:
        return plan_for(self._case.recipe, self._resampler.rows)

    @property
    def _trials(self) -> list[list[Replicate]]:
        trials: list[list[Replicate]] = self._refitted("trials")[0]
        return trials

    def _refitted(self, *parts: str) -> list[Any]:
        """Some of the parts that take refits, or by default all. Those that are not yet known are
        worked out together, which makes better use of the cores than one after another."""
        case, resampler, plan = self._case, self._resampler, self._plan
        sweeper = partial(Sweeper, case.recipe, case.yardstick, resampler, plan.search)
        steps: dict[str, Callable[[Runner], Any]] = {
            "features": lambda runner: sweeper(runner).features(),
            "penalty": lambda runner: sweeper(runner).penalty(),
            "stability": partial(stability, case.recipe, resampler, case.names),
            "trials": partial(run_trials, case.recipe, case.yardstick, resampler, plan),
        }
        if new := [part for part in parts or steps if part not in self._done]:
            # One BLAS thread keeps the cores from changing a result. Learners may warn when a
            # resample has only a handful of rows.
            with one_blas_thread(), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                done = together([steps[part] for part in new], self._runner)
            self._done.update(zip(new, done, strict=True))
        return [self._done[part] for part in parts]

    @cached_property
    def _levels(self) -> list[list[Replicate]]:
        if self._plan.top is not None:
            return self._trials
        case, places = self._case, np.arange(len(self._resampler.pool))
        rows = len(case.recipe.problem.plain.sample.training_rows(0))
        predicted = case.recipe.decided(case.outputs[places])
        return [*self._trials, [Replicate(rows, case.training_error, places, predicted)]]

    @property
    def _top(self) -> list[Replicate]:
        return [trial for trial in self._levels[-1] if len(trial.places)]

    @cached_property
    def _top_losses(self) -> list[Floats]:
        y = self._case.recipe.y[self._resampler.pool]
        return [self._case.yardstick.per_row(y[one.places], one.predicted) for one in self._top]

    @cached_property
    def _constant_losses(self) -> Floats:
        y = self._case.recipe.y[self._resampler.pool]
        return self._case.yardstick.per_row(y, np.full(len(y), self._case.baseline).astype(y.dtype))

    @property
    def _slack(self) -> float | None:
        """How far a certified limit would lie above the error, by the normal approximation. It is
        at least the limit for a hold-out with no mistakes."""
        case, n = self._case, self._case.test_draws
        if not n or not self._top:
            return None
        z = max(float(ndtri(case.confidence)), 0.0)
        if case.yardstick.loss is None:
            # Under normal errors, the 90th percentile's standard error is 0.88 of it over root n.
            return 0.88 * z * self.learning_curve.validation[-1] / math.sqrt(n)
        ceiling = case.yardstick.loss.ceiling
        losses = self._resampler.by_unit([one.places for one in self._top], self._top_losses)
        spread = float(np.nanstd(losses / ceiling))
        return ceiling * max(z * spread / math.sqrt(n), -math.log1p(-case.confidence) / n)
