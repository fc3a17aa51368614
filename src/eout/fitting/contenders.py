"""Which learners are compared on a table."""

from eout.errors import InputError
from eout.fitting.options import Options
from eout.fitting.profile import Profile
from eout.learners.learner import Learner
from eout.learners.logged import skewed
from eout.learners.registry import learners_for
from eout.results import Finding
from eout.search.options import SearchOptions
from eout.text import quoted

# The spline basis has five numbers for each column; by default it is skipped on larger tables.
MOST_SPLINE_CELLS = 2**23
MOST_SPLINE_FEATURES = 2500


def contenders(options: Options, seen: Profile) -> tuple[list[Learner], list[Finding]]:
    """The learners, with findings on any that were wanted and cannot run in full."""
    return _loadable(_learners(options, seen), options.search)


def _learners(options: Options, seen: Profile) -> list[Learner]:
    classes, y = bool(seen.target.keys), seen.target.training_values(seen.frame)
    learners = learners_for(
        options.search.models, classes=classes, skewed=not classes and skewed(y)
    )
    for learner in learners:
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
