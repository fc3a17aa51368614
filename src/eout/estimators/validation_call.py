"""The arguments of one cross-validation, sorted into what eout uses and what it hands on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.metadata_routing import get_routing_for_object

from eout.arrays import Ints
from eout.estimators.convergence import may_stop_early, warn_if_unconverged
from eout.estimators.held_out import HeldOut, held_out
from eout.estimators.metadata import Metadata, Params, router_for, routing_is_on
from eout.estimators.splits import make_splitter


@dataclass(frozen=True)
class Call:
    """`params` is as the user gave it, and `metadata` says who gets each of them."""

    estimator: Any
    X: Any
    y: Any
    splitter: Any
    params: Params
    metadata: Metadata

    @classmethod
    def of(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        groups: Any,
        cv: Any,
        scorer: Any,
        params: Params | None,
    ) -> Self:
        """Without routing, `params` are for the estimator's `fit` alone, as in scikit-learn."""
        params = params or {}
        metadata = Metadata(params, {}, groups)
        if routing_is_on():
            router = router_for("cross-validation", estimator, scorer, cv)
            metadata = Metadata.routed(router, params, groups)
        splitter = make_splitter(cv, y, metadata.groups, is_classifier(estimator))
        return cls(estimator, X, y, splitter, params, metadata)

    def fast(self) -> HeldOut | None:
        """None if every fold must be refitted."""
        n = len(self.y) if hasattr(self.y, "__len__") and self.params else 0
        weights = self.metadata.weights(self.estimator, n)
        return None if weights is None else held_out(self.estimator, self.X, self.y, weights[0])

    def keywords(self, cv: Any) -> Params:
        """How to ask scikit-learn for the splitter's folds, or for some of them."""
        groups = self.metadata.groups if cv is self.splitter else None
        if not routing_is_on():
            return {"cv": cv, "groups": groups, "params": self.params or None}
        # scikit-learn refuses metadata that nothing requests, and only some splitters want groups.
        own = get_routing_for_object(self.splitter).consumes("split", list(self.params))
        others = {*self.metadata.fit, *self.metadata.score}
        spare = {"groups", *(() if cv is self.splitter else own)} - others
        params = {name: value for name, value in self.params.items() if name not in spare}
        if get_routing_for_object(cv).consumes("split", ["groups"]):
            params["groups"] = groups
        return {"cv": cv, "params": params}

    def check_convergence(self, fast: HeldOut, train: Ints, refitted: Any) -> None:
        """Warn if the estimator would stop short, unless refits of all folds will show that."""
        if may_stop_early(self.estimator) and not np.all(refitted):
            Z, weights = fast.inputs(train), None if fast.weights is None else fast.weights[train]
            assert Z is not None
            warn_if_unconverged(self.estimator, Z, fast.y[train], weights)
