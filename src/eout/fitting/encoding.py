"""Which input each usable column gets, and the learning of those that need the target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.basis import Basis
from eout.features.crossfit import Scoring, Targets, deal_parts
from eout.features.inputs import EffectInput, TextInput, input_for
from eout.features.inputs.effect import has_many_levels
from eout.fitting.division import Side
from eout.fitting.profile import Profile


@dataclass(frozen=True)
class Encoding:
    """The `scorings` of the sample, and their `crossed` weights for each part.

    `parts` has the part of every development row, unless no column needs any. `time` names the
    column that orders the rows.
    """

    profile: Profile
    time: str | None
    parts: Ints | None
    scorings: Mapping[str, Scoring]
    crossed: Mapping[str, Floats]

    @classmethod
    def of(cls, profile: Profile, rows: Side, marks: Ints, time: str | None) -> Self:
        frame, target = profile.frame, profile.target
        kinds = {name: kind for name in profile.usable if (kind := _scored_kind(profile, name))}
        if not kinds:
            return cls(profile, time, None, {}, {})
        parts, sees = deal_parts(rows.units, marks, forward=time is not None)
        targets = Targets.of(target.values(frame), target.type.name, target.classes)
        own = parts[profile.sample]
        scorings = {name: Scoring.of(kinds[name], frame[name], targets, own) for name in kinds}
        crossed = {name: scoring.by_part(sees) for name, scoring in scorings.items()}
        return cls(profile, time, parts.astype(np.int8), scorings, crossed)

    def basis(self, *, splines: bool) -> Basis:
        frame = self.profile.frame
        inputs = [
            self.scorings[name].entry
            if name in self.scorings
            # Every row to be predicted is later than all of training, so only cycles carry over.
            else input_for(frame.get_column(name), splines=splines, trend=name != self.time)
            for name in self.profile.usable
        ]
        return Basis.of_inputs(frame, inputs, self.crossed)


def _scored_kind(profile: Profile, name: str) -> type[EffectInput | TextInput] | None:
    if name in profile.prose:
        return TextInput
    cells = profile.frame.get_column(name)
    return EffectInput if cells.dtype == pl.String and has_many_levels(cells) else None
