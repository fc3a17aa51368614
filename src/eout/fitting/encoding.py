"""Which input each usable column gets, and the learning of those that need the target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.basis import Basis
from eout.features.controls import Controls
from eout.features.crossfit import Scoring, Targets, deal_parts
from eout.features.inputs import EffectInput, Input, LevelInput, NumberInput, TextInput, input_for
from eout.features.inputs.effect import has_many_levels
from eout.features.inputs.level import commonest_first
from eout.features.schemes import deal
from eout.findings.words import idle_message, says_something, telltale_words
from eout.fitting.division import Side
from eout.fitting.options import Options
from eout.fitting.profile import Profile
from eout.search.options import SearchOptions
from eout.table.typed.notices import per_column

MOST_UNPOOLED = 200


@dataclass(frozen=True)
class Encoding:
    """The `scorings` of the sample, and their `crossed` weights for each part.

    `parts` has the part of every development row, unless no column needs any.
    """

    profile: Profile
    options: Options
    parts: Ints | None
    scorings: Mapping[str, Scoring]
    crossed: Mapping[str, Floats]

    @classmethod
    def of(cls, profile: Profile, rows: Side, options: Options) -> Self:
        frame, target, time = profile.frame, profile.target, options.split.time
        kinds = {x: kind for x in profile.usable if (kind := _scored_kind(profile, x, options))}
        if not kinds:
            return cls(profile, options, None, {}, {})
        marks = deal(rows.units, options.search.cv, forward=time is not None)[1]
        parts, sees = deal_parts(rows.units, marks, forward=time is not None)
        plain = [_plain(profile, name, options) for name in profile.usable if name not in kinds]
        controls, y, scorings = Controls.of(frame, plain), target.training_values(frame), {}
        for name, kind in kinds.items():
            targets = Targets.of(y, target.type.name, target.classes, kind.most_outputs)
            targets = replace(targets, controls=controls)
            scorings[name] = Scoring.of(kind, frame[name], targets, parts[profile.sample])
        crossed = {name: scoring.by_part(sees) for name, scoring in scorings.items()}
        return cls(profile, options, parts.astype(np.int8), scorings, crossed)

    def screened(self, search: SearchOptions) -> Self:
        """Without any text that says nothing about the target, unless the user asks for it. Such
        text would cost the model its SQL, and put the table's words in its file, for no gain."""
        seen, idle, warnings = self.profile, {}, []
        for name, scoring in self.scorings.items():
            if isinstance(scoring.entry, TextInput):
                wanted = name in search.keep or search.select == "none"
                if wanted or says_something(scoring, self.crossed[name], seen.frame[name]):
                    warnings += telltale_words(scoring, scoring.entry.vocabulary)
                else:
                    idle[name] = idle_message(name)
        notices = per_column("free_text", idle, "are text with no link to the target, left out.")
        usable = tuple(name for name in seen.usable if name not in idle)
        return replace(
            self,
            profile=replace(seen, usable=usable, findings=(*seen.findings, *notices, *warnings)),
            scorings={name: one for name, one in self.scorings.items() if name not in idle},
            crossed={name: one for name, one in self.crossed.items() if name not in idle},
        )

    def basis(self, *, splines: bool) -> Basis:
        inputs = [
            self.scorings[name].entry
            if name in self.scorings
            else _plain(self.profile, name, self.options, splines=splines)
            for name in self.profile.usable
        ]
        return Basis.of_inputs(self.profile.frame, inputs, self.crossed)


def _plain(profile: Profile, name: str, options: Options, *, splines: bool = False) -> Input:
    cells = profile.frame.get_column(name)
    if _unpooled(cells, options):
        levels = tuple(level for level, _ in commonest_first(cells))
        return LevelInput(name, levels, (), cells.has_nulls())
    if name in (options.search.monotone or ()) and cells.dtype != pl.String:
        # A date's seasons and weekdays would go up and down.
        return NumberInput.of(cells, splines=splines)
    # In time, every row to be predicted is later than all of training: only cycles carry over.
    return input_for(cells, splines=splines, trend=name != options.split.time)


def _unpooled(cells: pl.Series, options: Options) -> bool:
    """Maximum likelihood neither pools nor shrinks levels, so each gets a weight of its own."""
    exact = options.search.penalty == 0 and cells.dtype == pl.String
    return exact and cells.drop_nulls().n_unique() <= MOST_UNPOOLED


def _scored_kind(
    profile: Profile, name: str, options: Options
) -> type[EffectInput | TextInput] | None:
    if name in profile.prose:
        return TextInput
    cells = profile.frame.get_column(name)
    if _unpooled(cells, options):
        return None
    return EffectInput if cells.dtype == pl.String and has_many_levels(cells) else None
