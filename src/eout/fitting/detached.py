"""A result without its table, which is the form in which one is pickled."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, NoReturn

from eout.arrays import Ints
from eout.errors import InputError
from eout.fitting.result import Result
from eout.model.storage import dumps, loads, storable
from eout.results import Estimate


class _NoRows:
    """Replaces the workings of a pickled result. Any use of it raises an error that says why."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise InputError(
            "A pickled result holds no training rows, and this needs them. Ask for it, or save "
            "the result, before pickling."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Detached(Result):
    """The model and all that was known about it. What needs the rows raises `InputError`."""

    _known: dict[str, Any] = field(default_factory=dict)

    @property
    def unmet(self) -> tuple[str, ...]:
        return tuple(self._known["unmet"])

    @property
    def holdout_rows(self) -> Ints:
        rows: Ints = self._known["holdout_rows"]
        return rows

    @property
    def estimate(self) -> Estimate | None:
        if "estimate" in self._known:
            estimate: Estimate | None = self._known["estimate"]
            return estimate
        return self._workings.estimator(self._progress)

    def __repr__(self) -> str:
        return str(self._known["summary"])

    def _repr_html_(self) -> str:
        return str(self._known["card"])


def packed(result: Result) -> dict[str, Any]:
    """What a pickle holds of a result. The model is the content of its file where it can be,
    since every later release reads that."""
    public = {one.name: getattr(result, one.name) for one in fields(Result) if one.name[0] != "_"}
    if isinstance(result, Detached):
        known = result._known
    else:
        known = {"unmet": result.unmet, "holdout_rows": result.holdout_rows}
        known |= {"summary": repr(result), "card": result._repr_html_()}
        if result.assessment is not None or "estimate" in vars(result):
            known["estimate"] = result.estimate
    model = result.model
    return public | {
        "model": (dumps(model), model.digest) if storable(model) else model,
        "_findings": list(result.findings),
        "_known": known,
    }


def unpacked(state: dict[str, Any]) -> Result:
    model = state["model"]
    if isinstance(model, tuple):
        model = replace(loads(model[0], "the pickled model"), digest=model[1])
    state = state | {"model": model, "_workings": _NoRows()}
    return Detached(**state)
