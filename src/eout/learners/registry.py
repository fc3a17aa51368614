"""Every learner, simplest first: where two are as good, the earlier one is kept."""

from collections.abc import Sequence
from typing import Any

from eout.errors import InputError
from eout.learners.additive import ADDITIVE
from eout.learners.boosted import BOOSTED
from eout.learners.foreign import foreign
from eout.learners.kernel import KERNEL
from eout.learners.lasso import LASSO, SPARSE_LOGISTIC
from eout.learners.lda import LDA
from eout.learners.learner import Learner
from eout.learners.logged import logged
from eout.learners.logistic import LOGISTIC
from eout.learners.naive_bayes import NAIVE_BAYES
from eout.learners.perceptron import PLA, POCKET
from eout.learners.qda import QDA
from eout.learners.ridge import RIDGE
from eout.learners.scorecard import SCORECARD
from eout.learners.spline import LOGISTIC_SPLINE, RIDGE_SPLINE
from eout.learners.stump import STUMP
from eout.learners.trees import FOREST, TREE
from eout.text import did_you_mean, quoted

LEARNERS = (
    STUMP,
    SCORECARD,
    LOGISTIC,
    RIDGE,
    LASSO,
    SPARSE_LOGISTIC,
    LDA,
    POCKET,
    PLA,
    NAIVE_BAYES,
    TREE,
    LOGISTIC_SPLINE,
    RIDGE_SPLINE,
    logged(RIDGE_SPLINE),
    ADDITIVE,
    logged(ADDITIVE),
    QDA,
    KERNEL,
    BOOSTED,
    logged(BOOSTED),
    FOREST,
)
DEFAULT = ("logistic", "ridge", "spline", "additive", "qda", "kernel", "boosted")
# These join the default where the target is positive and skewed.
DEFAULT_IF_SKEWED = ("log_spline", "log_additive", "log_boosted")


def named(name: str) -> Learner | None:
    """The learner that a model's part names, or None for a user's own estimator."""
    return next((one for one in LEARNERS if one.name == name), None)


def title(name: str) -> str:
    """What reports call a learner, or an average of several whose names are joined by `+`."""
    titles = [(one.title if (one := named(part)) else "") or part for part in name.split("+")]
    if len(titles) == 1:
        return titles[0]
    return f"average of {', '.join(titles[:-1])} and {titles[-1]}"


def learners_for(
    models: Sequence[Any] | None, *, classes: bool, skewed: bool = False
) -> list[Learner]:
    """The learners that `--models` names; by default, those worth trying on any table."""
    task = "classification" if classes else "regression"
    able = [one for one in LEARNERS if (one.classifies if classes else one.regresses)]
    default = {*DEFAULT, *(DEFAULT_IF_SKEWED if skewed else ())}
    # For classes, `additive` scores as well as `spline` in a fraction of the time.
    names = set() if models else default - ({"spline"} if classes else set())
    others = []
    for model in models or ():
        if not isinstance(model, str):
            others.append(foreign(model))
            if not (others[-1].classifies if classes else others[-1].regresses):
                raise _wrong_task(others[-1].name, task, able)
        elif model == "readable":
            names |= {one.name for one in able if one.readable and one.name in default}
        elif model in (one.name for one in able):
            names.add(model)
        elif model in (one.name for one in LEARNERS):
            raise _wrong_task(model, task, able)
        else:
            choices = [*(one.name for one in able), "readable"]
            raise InputError(f"--models has no {quoted(model)}. {did_you_mean(model, choices)}")
    return [one for one in able if one.name in names] + others


def _wrong_task(name: str, task: str, able: list[Learner]) -> InputError:
    names = ", ".join(one.name for one in able)
    return InputError(f"{name} does not do {task}. Change --task, or choose from {names}.")
