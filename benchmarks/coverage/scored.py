"""A source of scored rows whose every measure is known exactly, at any threshold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from eout.measures.draws import Draws
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class Scored:
    """Scores are normal in each class, `shift` apart, on a grid of so many `levels`. Few levels
    make many ties. A `share` of the rows is positive."""

    share: float = 0.3
    shift: float = 1.8
    levels: int = 4001

    @cached_property
    def mass(self):
        """The chance of each class and level."""
        z = np.linspace(-3.5, 3.5 + self.shift, self.levels)
        density = np.exp(-0.5 * np.square([z, z - self.shift]))
        return density / density.sum(axis=1, keepdims=True) * [[1 - self.share], [self.share]]

    @cached_property
    def chance(self):
        """Each level's stated probability, which is a little too bold."""
        return expit(1.2 * np.log(self.mass[1] / self.mass[0]))

    def sample(self, rng, n, grouped=False, ordered=False):
        """With groups, a row is mostly a copy of its group's first, and groups that begin with a
        badly scored positive row are the largest. An `ordered` sample is sorted by its scores."""
        total = np.cumsum(self.mass)
        cells, groups = np.searchsorted(total, rng.random(n) * total[-1]), None
        if grouped:
            large = (cells >= self.levels) & (self.chance[cells % self.levels] < 0.5)
            groups = np.repeat(np.arange(n), np.where(large, 12, rng.integers(1, 4, n)))
            fresh = np.searchsorted(total, rng.random(len(groups)) * total[-1])
            cells = np.where(rng.random(len(groups)) < 0.7, cells[groups], fresh)
        truth, level = np.divmod(np.sort(cells) if ordered else cells, self.levels)
        p = self.chance[level]
        outcomes = Outcomes(truth, (p >= 0.5).astype(int), Draws.of(len(p), groups), ("no", "yes"))
        return outcomes.with_probabilities(np.column_stack([1 - p, p]), 1)

    def raw(self, rng, n):
        """A sample whose scores are not known to be probabilities."""
        return replace(self.sample(rng, n), probabilities=None)

    def truth(self, threshold=0.5):
        """Every measure's true value."""
        flagged, mass = self.chance >= threshold, self.mass
        (fp, tp), (tn, fn) = mass[:, flagged].sum(axis=1), mass[:, ~flagged].sum(axis=1)
        recall, specificity = tp / (tp + fn), tn / (tn + fp)
        return {
            "recall": recall,
            "specificity": specificity,
            "precision": tp / (tp + fp) if flagged.any() else 1.0,
            "npv": tn / (tn + fn) if not flagged.all() else 1.0,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "balanced_accuracy": (recall + specificity) / 2,
            "flagged": tp + fp,
            "error": fp + fn,
            "auc": mass[1] @ (np.cumsum(mass[0]) - mass[0] / 2) / (tp + fn) / (tn + fp),
            "brier": mass[0] @ self.chance**2 + mass[1] @ (1 - self.chance) ** 2,
        }


def against(records, truths):
    """Limits and truths as the study takes them. A limit that is absent claims nothing."""
    pairs = [
        (np.nan if one.limit is None else sign * one.limit, sign * truth)
        for one, truth in zip(records, truths, strict=True)
        for sign in [-1 if getattr(one, "side", "upper") == "lower" else 1]
    ]
    return tuple(zip(*pairs, strict=True))


def worst(limits, truths):
    """The one limit that comes nearest to failing, for a number of limits that varies."""
    place = np.nanargmin(np.subtract(limits, truths))
    return limits[place], truths[place]
