"""Which learners are compared on a table."""

from dataclasses import replace
from functools import partial

from eout.errors import InputError
from eout.features.folds import Folds
from eout.fitting.options import Options
from eout.fitting.profile import Profile
from eout.learners.learner import Learner, Setting
from eout.learners.logged import skewed
from eout.learners.registry import LEARNERS, learners_for
from eout.results import Finding
from eout.search.options import SearchOptions
from eout.text import listed, quoted

# The spline basis has five numbers for each column; by default it is skipped on larger tables.
MOST_SPLINE_CELLS = 2**23
MOST_SPLINE_FEATURES = 2500


def contenders(options: Options, seen: Profile) -> tuple[list[Learner], list[Finding]]:
    """The learners, with findings on any that were wanted and cannot run in full."""
    search, classes = options.search, bool(seen.target.keys)
    learners = _obeying(_learners(options, seen), search, classes)
    learners, slow = _quick(learners, search, len(seen.target.keys))
    learners, faults = _loadable(_at_penalty(learners, search, classes), search)
    return learners, [*slow, *faults]


def _able(classes: bool) -> list[Learner]:
    able = (one for one in LEARNERS if (one.classifies if classes else one.regresses))
    return [one for one in able if not one.log_target]


def _obeying(learners: list[Learner], search: SearchOptions, classes: bool) -> list[Learner]:
    """Under `--monotone`, default learners that cannot obey are left out, and others refused."""
    if not search.monotone:
        return learners
    for one in learners:
        if not one.monotone and search.models is not None:
            names = listed([other.name for other in _able(classes) if other.monotone], most=9)
            raise InputError(f"{one.name} cannot obey --monotone. Choose from {names}.")
    return [one for one in learners if one.monotone]


def _at_penalty(learners: list[Learner], search: SearchOptions, classes: bool) -> list[Learner]:
    if search.penalty is None:
        return learners
    if not any(one.penalised for one in learners):
        names = listed([one.name for one in _able(classes) if one.penalised])
        raise InputError(f"--penalty is for {names}, but --models names none of them.")
    if search.penalty == 0 and any(one.penalised and one.sparse for one in learners):
        plain = "logistic" if classes else "ridge"
        raise InputError(f"lasso needs a --penalty above 0. For none, give --models {plain}.")
    only = partial(_only, search.penalty)
    return [
        replace(one, settings=only, rescaled=None) if one.penalised else one for one in learners
    ]


def _only(penalty: float, folds: Folds) -> list[Setting]:
    return [{"alpha": penalty}]


def _learners(options: Options, seen: Profile) -> list[Learner]:
    classes, y = bool(seen.target.keys), seen.target.training_values(seen.frame)
    learners = learners_for(
        options.search.models, classes=classes, skewed=not classes and skewed(y)
    )
    for learner in learners:
        if len(seen.target.keys) > (learner.most_classes or len(seen.target.keys)):
            raise InputError(
                f"{learner.name} needs {learner.most_classes} classes, but "
                f"{quoted(options.target)} has {len(seen.target.keys):,}. Use additive, or join "
                "some classes."
            )
        if learner.log_target and y.min() <= 0:
            raise InputError(
                f"{learner.name} needs a positive target, but {quoted(options.target)} holds "
                f"{y.min():g}. Use {learner.name.removeprefix('log_')}."
            )
    cells = len(seen.sample) * len(seen.usable)
    large = cells > MOST_SPLINE_CELLS or len(seen.usable) > MOST_SPLINE_FEATURES
    if options.search.models is None and large:
        return [learner for learner in learners if not learner.splines]
    return learners


def _quick(
    learners: list[Learner], search: SearchOptions, n_classes: int
) -> tuple[list[Learner], list[Finding]]:
    """Default learners that grow a model for each class are left out where classes are many."""
    slow = [one for one in learners if n_classes > (one.default_classes or n_classes)]
    if search.models is not None or not slow:
        return learners, []
    message = (
        f"With {n_classes:,} classes, {' and '.join(one.name for one in slow)} models would take "
        "long, and were not tried. To try them, name them in --models."
    )
    return [one for one in learners if one not in slow], [Finding("untried_models", None, message)]


def _loadable(
    learners: list[Learner], search: SearchOptions
) -> tuple[list[Learner], list[Finding]]:
    """Default learners whose library cannot load are left out. Named ones have a stand-in."""
    faulty = [learner for learner in learners if learner.fault()]
    if not faulty:
        return learners, []
    fault, title = faulty[0].fault(), faulty[0].title
    if search.models is not None:
        message = f"{fault}, so the {title} were grown by a slower and less accurate method."
        return learners, [Finding("library_missing", None, message)]
    message = f"{fault}, so {title} were not tried. They are often the most accurate."
    others = [learner for learner in learners if learner not in faulty]
    return others, [Finding("library_missing", None, message)]
