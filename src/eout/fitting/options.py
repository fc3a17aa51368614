"""All the options of one call of `fit`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from eout.errors import InputError
from eout.holdout.options import SplitOptions
from eout.measures.options import ClaimOptions
from eout.options import grouped
from eout.search.options import SearchOptions
from eout.source.resources import Resources
from eout.table.cells import Cells
from eout.table.options import ReadOptions
from eout.text import quoted


@dataclass(frozen=True)
class Options:
    target: str
    search: SearchOptions
    split: SplitOptions
    claims: ClaimOptions
    resources: Resources
    reading: ReadOptions

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """The options among the arguments of `fit`, checked."""
        return cls(
            given["target"],
            grouped(SearchOptions, given),
            grouped(SplitOptions, given),
            grouped(ClaimOptions, given),
            grouped(Resources, given),
            grouped(ReadOptions, given),
        )

    def resolved(self, head: Cells) -> "Options":
        """The options with every column under its name in the table, each in one role only."""
        target = head.column(self.target)
        keep, drop = (
            tuple(dict.fromkeys(map(head.column, names)))
            for names in (self.search.keep, self.search.drop)
        )
        groups, time = (
            None if name is None else head.column(name)
            for name in (self.claims.groups, self.split.time)
        )
        others = {"--keep": keep, "--drop": drop, "--groups": (groups,), "--time": (time,)}
        for role, columns in {"--target": (target,), "--keep": keep}.items():
            for other, named in others.items():
                if other != role and (both := set(columns).intersection(named)):
                    raise InputError(
                        f"{quoted(both.pop())} is named by both {role} and {other}. "
                        "Give it one role."
                    )
        return replace(
            self,
            target=target,
            search=replace(self.search, keep=keep, drop=drop),
            split=replace(self.split, time=time),
            claims=replace(self.claims, groups=groups),
        )
