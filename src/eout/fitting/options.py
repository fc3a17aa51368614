"""All the options of one call of `fit`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from eout.errors import InputError
from eout.holdout.options import SplitOptions
from eout.measures.options import ClaimOptions
from eout.options import grouped
from eout.search.options import SearchOptions, directions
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

    def __post_init__(self) -> None:
        if not isinstance(self.target, str | Integral):
            raise InputError(
                "eout.fit takes one table and the name of its target column, not X and y. Put y "
                'into the table, as in eout.fit(X.assign(y=y), "y"), or use a scikit-learn '
                "estimator such as eout.Logistic."
            )

    def _check_pairs(self) -> None:
        """Refuse options that conflict. This is not in `__post_init__`, because a run makes copies
        of the options in which such pairs are harmless."""
        split, claims = self.split, self.claims
        if claims.guarantee and split.closed_by:
            raise InputError(
                f"--guarantee is found on the hold-out, which {split.closed_by} leaves unused. "
                "Give only one of the two."
            )
        if split.unlabeled is not None and (claims.guarantee or claims.require):
            raise InputError(
                "--unlabeled certifies only the error or the cost of the refitted model, so it "
                "cannot serve --guarantee or --require. Leave it out, or gate with --max-error."
            )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """The options among the arguments of `fit`, checked."""
        options = cls(
            given["target"],
            grouped(SearchOptions, given),
            grouped(SplitOptions, given),
            grouped(ClaimOptions, given),
            grouped(Resources, given),
            grouped(ReadOptions, given),
        )
        options._check_pairs()
        return options

    def resolved(self, head: Cells) -> "Options":
        """The options with every column under its name in the table, each in one role only."""
        target = head.column(self.target)
        keep, drop, by = (
            tuple(dict.fromkeys(map(head.column, names)))
            for names in (self.search.keep, self.search.drop, self.claims.by)
        )
        groups, time, id_ = (
            None if name is None else head.column(name)
            for name in (self.claims.groups, self.split.time, self.split.id)
        )
        others = {"--keep": keep, "--drop": drop, "--groups": (groups,), "--time": (time,)}
        others["--id"] = (id_,)
        monotone = directions((head.column(x), y) for x, y in (self.search.monotone or {}).items())
        for name in monotone or ():
            if role := {target: "--target", groups: "--groups", id_: "--id"}.get(name):
                raise InputError(
                    f"{quoted(name)} is named by both {role} and --monotone. Give it one role."
                )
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
            search=replace(self.search, keep=keep, drop=drop, monotone=monotone),
            split=replace(self.split, time=time, id=id_),
            claims=replace(self.claims, groups=groups, by=by),
        )
