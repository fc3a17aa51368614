"""Row weights and other metadata: who is to get them, with scikit-learn's routing on or off."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import has_fit_parameter

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.estimators.base import row_weights
from eout.estimators.steps import unwrapped

Params = dict[str, Any]


def routing_is_on() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def router_for(owner: Any, estimator: Any, scorer: Any, cv: Any) -> MetadataRouter:
    """What `fit` passes on to the estimator, the scorer and the splitter, where there is one."""
    router = MetadataRouter(owner=owner)
    splitter = cv if hasattr(cv, "get_metadata_routing") else None
    parts = {"estimator": (estimator, "fit"), "scorer": (scorer, "score")}
    for name, (part, method) in {**parts, "splitter": (splitter, "split")}.items():
        if part is not None:
            mapping = MethodMapping().add(caller="fit", callee=method)
            # A pipeline calls `fit_transform`, which older versions do not route as `fit`.
            mapping.add(caller="fit_transform", callee=method)
            router.add(**{name: part}, method_mapping=mapping)
    return router


@dataclass(frozen=True)
class Metadata:
    """The keywords of the estimator's `fit` and of the scorer, for all rows."""

    fit: Params = field(default_factory=dict)
    score: Params = field(default_factory=dict)
    groups: Any = None

    @classmethod
    def routed(cls, router: Any, params: Params, groups: Any) -> Self:
        """By the requests of the parts. Groups also serve a `cv` that is only a number."""
        params = {name: value for name, value in params.items() if value is not None}
        groups = params.get("groups", groups)
        if not router.consumes("fit", ["groups"]):
            params.pop("groups", None)
        elif groups is not None:
            params["groups"] = groups
        if not params:
            return cls(groups=groups)
        routed = process_routing(router, "fit", **params)

        def of(name: str, method: str) -> Params:
            return dict(routed[name][method]) if name in routed else {}

        groups = of("splitter", "split").get("groups", groups)
        return cls(of("estimator", "fit"), of("scorer", "score"), groups)

    @classmethod
    def weighted(cls, estimator: Any, weights: Floats | None, params: Params, groups: Any) -> Self:
        """Without routing: weights go to the scorer and the last step, and `params` to `fit`."""
        if weights is None:
            return cls(params, {}, groups)
        name, last = _weights_keyword(estimator), unwrapped(estimator)[1]
        if not has_fit_parameter(last, "sample_weight") and not hasattr(last, "estimator"):
            raise InputError(
                f"{type(last).__name__} takes no sample_weight. Use an estimator that does, or "
                "turn on scikit-learn's metadata routing to weight the scores alone."
            )
        return cls({**params, name: weights}, {"sample_weight": weights}, groups)

    def weights(self, estimator: Any, n: int) -> tuple[Floats | None, Floats | None] | None:
        """The last step's weights and the scorer's; None if there is anything else to pass on."""
        if not self.fit and not self.score:
            return None, None
        fit, name = self.fit, _weights_keyword(estimator)
        if routing_is_on():
            name = "sample_weight"
            while fit and type(estimator) is Pipeline:
                routed = process_routing(estimator, "fit", **fit)
                *earlier, (last, estimator) = estimator.steps
                if any(any(routed.get(step, {}).values()) for step, _ in earlier):
                    return None
                fit = dict(routed[last]["fit"])
        if set(fit) - {name} or set(self.score) - {"sample_weight"}:
            return None
        fitted, scored = fit.get(name), self.score.get("sample_weight")
        try:
            checked = row_weights(fitted, n)
            return checked, checked if scored is fitted else row_weights(scored, n)
        except ValueError:
            return None


def of_rows(params: Params, n: int, rows: Ints) -> Params:
    """The keywords for these of n rows: whatever has an entry for each row is cut down."""
    return {
        name: _safe_indexing(value, rows) if np.shape(value)[:1] == (n,) else value
        for name, value in params.items()
    }


def _weights_keyword(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weights_keyword(last)}"
    return "sample_weight"
