"""Put the page, its style and its scripts into one file that loads nothing."""

import re
from graphlib import TopologicalSorter
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from eout import palette
from eout.theory.hypothesis_set import HypothesisSet, ends
from eout.theory.shapes import ConvexSets, Perceptrons
from eout.theory.thresholds import PositiveIntervals, PositiveRays, Rectangles, Stumps

SETS: dict[str, HypothesisSet] = {
    "rays": PositiveRays(),
    "intervals": PositiveIntervals(),
    "stumps": Stumps(2),
    "perceptrons": Perceptrons(2),
    "rectangles": Rectangles(2),
    "convex": ConvexSets(),
}
MOST_POINTS = 6
IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def _read(*path: str) -> str:
    return files("eout.theory.explorer").joinpath(*path).read_text("utf-8")


def _script() -> str:
    """The modules as one, each after those that it imports. They then share one scope, so no two
    may define the same name."""
    folder = files("eout.theory.explorer") / "scripts"
    names = sorted(file.name for file in folder.iterdir() if file.name.endswith(".js"))
    sources = {name: _read("scripts", name) for name in names}
    order = TopologicalSorter({name: IMPORT.findall(text) for name, text in sources.items()})
    joined = "\n".join(IMPORT.sub("", sources[name]) for name in order.static_order())
    return re.sub(r"^export ", "", joined, flags=re.MULTILINE)


def explorer_page() -> str:
    """The whole HTML document."""
    sets = {
        key: {
            "growth": [ends(family.growth(n)) for n in range(MOST_POINTS + 1)],
            "vcDimension": family.break_point and family.vc_dimension,
        }
        for key, family in SETS.items()
    }
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _read("page.html")
    )
    return template.render(
        style=_read("page.css"), script=_script(), palette=palette, sets=sets, most=MOST_POINTS
    )
