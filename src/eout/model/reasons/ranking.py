"""From each part's contributions to the reasons of the whole model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.checks import check_whole
from eout.errors import InputError
from eout.features.inputs import encode
from eout.model.links import linked, sharpened
from eout.model.part import Part
from eout.model.reasons.contributions import Question, contributions
from eout.model.reasons.typical import Typical

MOST_REASONS = 1000
_ROWS_AT_ONCE = 2048
# A contribution below this share of a row's largest is rounding.
_NEGLIGIBLE = 1e-11
# A link's slope is taken over at least this distance.
_LEAST_STEP = 1e-6


def check_reasons(count: int) -> None:
    check_whole(count, "--reasons", 0)
    if count > MOST_REASONS:
        raise InputError(f"--reasons gives at most {MOST_REASONS:,} for each row. Ask for fewer.")


@dataclass(frozen=True)
class Explainer:
    """Explains the weighted mean of these `parts`, in terms of the user's `features`."""

    parts: Sequence[Part]
    features: Sequence[str]
    n_classes: int
    typical: Typical

    def reasons(self, frame: pl.DataFrame, towards: Ints, count: int) -> pl.DataFrame:
        """`reason_k` and `contribution_k` for typed rows, the strongest first.

        For classes they are the columns that push each row `towards` a class. For amounts they
        are those that move it most in either direction. A row may have fewer than `count`.
        """
        places, amounts = np.full((count, frame.height), -1), np.full((count, frame.height), np.nan)
        for first in range(0, frame.height if self.features else 0, _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            found = self.contributions(frame[rows], towards[rows])
            sizes = np.abs(np.nan_to_num(found, posinf=0, neginf=0))
            strength = found if self.n_classes else np.abs(found)
            strength = np.where(strength > _NEGLIGIBLE * sizes.max(axis=1)[:, None], strength, 0)
            order = np.argsort(-strength, axis=1, kind="stable")[:, :count]
            given, ranks = np.take_along_axis(strength, order, 1) > 0, slice(order.shape[1])
            places[ranks, rows] = np.where(given, order, -1).T
            amounts[ranks, rows] = np.where(given, np.take_along_axis(found, order, 1), np.nan).T
        names = pl.Series([*self.features, None], dtype=pl.String)
        reasons = [names.gather(own).alias(f"reason_{k}") for k, own in enumerate(places, 1)]
        figures = [
            pl.Series(f"contribution_{k}", own, nan_to_null=True)
            for k, own in enumerate(amounts, 1)
        ]
        return pl.DataFrame([*reasons, *figures])

    def contributions(self, frame: pl.DataFrame, towards: Ints) -> Floats:
        """(rows, features), in log-odds for one part that scores in them, and otherwise in
        probability or in the amount's units.

        Of three or more classes, each row's class and its strongest rival are taken as the only
        two. Each part's contributions are scaled to add up to the change in its own output.
        """
        place = {name: j for j, name in enumerate(self.features)}
        found = np.zeros((frame.height, len(place)))
        # A cell near the largest float can overflow, and then leaves the row without reasons.
        with np.errstate(over="ignore", invalid="ignore"):
            matrices = [encode(part.inputs, frame) for part in self.parts]
            scores = [
                part.predictor.scores(X) for part, X in zip(self.parts, matrices, strict=True)
            ]
            contrast = self._contrast(scores, towards)
            for part, X, own in zip(self.parts, matrices, scores, strict=True):
                owner = [place[entry.column] for entry in part.inputs for _ in range(entry.width)]
                # A single score for two classes is the second's, with the first's at 0.
                direction = contrast[:, -own.shape[1] :]
                question = Question(
                    X, np.array(owner, int), len(place), direction, self.typical.inputs(part)
                )
                shares, score = contributions(part.predictor, question), question.score(own)
                slopes = self._slopes(part, score - shares.sum(axis=1), score)
                found += part.weight * slopes[:, None] * shares
        return found / sum(part.weight for part in self.parts)

    @property
    def _in_log_odds(self) -> bool:
        return len(self.parts) == 1 and self.parts[0].predictor.link in ("logit", "sign")

    def _contrast(self, scores: Sequence[Floats], towards: Ints) -> Floats:
        """(rows, classes): 1 for each row's class, and -1 for the likeliest of the others."""
        if not self.n_classes:
            return np.ones((len(towards), 1))
        own = towards[:, None] == np.arange(self.n_classes)
        if self.n_classes == 2:
            return np.where(own, 1.0, -1.0)
        standing = scores[0]
        if len(self.parts) > 1:
            pairs = zip(self.parts, scores, strict=True)
            standing = np.sum([part.weight * self._outputs(part, s) for part, s in pairs], axis=0)
        rival = np.where(own, -np.inf, standing).argmax(axis=1)
        return np.asarray(own.astype(float) - (rival[:, None] == np.arange(self.n_classes)))

    def _outputs(self, part: Part, scores: Floats) -> Floats:
        n_classes = self.n_classes and max(scores.shape[1], 2)
        return sharpened(linked(scores, part.predictor.link, n_classes), part.sharpness)

    def _slopes(self, part: Part, before: Floats, after: Floats) -> Floats:
        """The change in the part's output for each unit of score, between these two scores."""
        link = part.predictor.link
        if self._in_log_odds or (link == "identity" and not self.n_classes):
            return np.full(len(after), part.sharpness)

        def output(score: Floats) -> Floats:
            # Under the identity link, the score is one probability less the other.
            pair = np.column_stack([1 - score, 1 + score]) / 2
            return self._outputs(part, pair if link == "identity" else score[:, None])[:, -1]

        middle, half = (before + after) / 2, np.maximum(np.abs(after - before) / 2, _LEAST_STEP)
        return np.asarray((output(middle + half) - output(middle - half)) / (2 * half))
