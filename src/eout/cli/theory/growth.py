"""`eout theory growth`: a hypothesis set's growth function, or the dichotomies of given points."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from eout import theory
from eout.cli.counts import MaybeCount
from eout.cli.flags import Reading
from eout.cli.output import notify, say_json
from eout.cli.theory import wording
from eout.cli.theory.options import (
    Dimension,
    Drop,
    Json,
    Plot,
    SetName,
    check_picture,
    draw,
    hypothesis_set,
)
from eout.errors import InputError
from eout.table.options import ReadOptions
from eout.text import counted, quoted
from eout.theory.checks import whole

MOST_ROWS = 20
MOST_DRAWN = 60
MOST_DOUBLINGS = 13_000  # 2^N is worked out up to about 4,000 digits


def command(
    name: Annotated[SetName, Parameter(name="set")],
    /,
    *,
    n: MaybeCount = None,
    dimension: Dimension = None,
    points: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    points_file: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    drop: Drop = (),
    listing: Annotated[bool, Parameter(name="--list")] = False,
    plot: Plot = None,
    json: Json = False,
    reading: Reading | None = None,
) -> int:
    """A hypothesis set's growth function, or the dichotomies of given points.

    Dichotomies are listed exactly, up to 4,000,000 labels in all.

    Example: eout theory growth perceptrons --n 8 --plot growth.png
    Example: eout theory growth perceptrons --points "0,0 0,1 1,0 1,1" --list

    Parameters
    ----------
    name
        The hypothesis set.
    n
        The number of points to count up to. [default: 10]
    points
        Points to label, with commas within a point and spaces between.
    points_file
        A table whose rows are the points, in place of --points.
    listing
        Print every dichotomy of the points.
    """
    check_picture(plot)
    if sum(given is not None for given in (n, points, points_file)) > 1:
        raise InputError("give only one of --n, --points and --points-file.")
    rows: Any
    if points_file is not None:
        from eout.cli.theory.tables import read_points

        rows = read_points(points_file, reading or ReadOptions(), drop)
    elif points is not None:
        rows = points_in(points)
        if len(rows) == 1 and (dimension == 1 or name in ("rays", "intervals")):
            rows = [[value] for value in rows[0]]
    elif listing:
        raise InputError("--list needs points to label. Add --points or --points-file.")
    else:
        _growth(hypothesis_set(name, dimension), 10 if n is None else whole("--n", n), plot, json)
        return 0
    _dichotomies(hypothesis_set(name, dimension, len(rows[0])), rows, listing, plot, json)
    return 0


def points_in(text: str) -> list[list[float]]:
    """Points as they are typed.

    >>> points_in("0,0 1,2") == points_in("(0, 0), (1, 2)") == points_in("0 0; 1 2")
    True
    """
    items = re.findall(r"[(\[]([^()\[\]]*)[)\]]", text)
    if not items:
        items = text.split(";") if ";" in text else re.sub(r"\s*,\s*", ",", text).split()
    try:
        points = [
            list(map(float, item.replace(",", " ").split())) for item in items if item.strip()
        ]
    except ValueError:
        points = []
    if len({len(point) for point in points}) != 1 or not points[0]:
        raise InputError(
            f"--points cannot be {quoted(text)}. "
            'Write "1 2 3" on a line, or "0,0 0,1" in the plane.'
        )
    return points


def _described(family: Any) -> dict[str, Any]:
    finite = family.break_point is not None
    return {
        "set": family.name,
        "vc_dimension": family.vc_dimension if finite else None,
        "break_point": family.break_point,
    }


def _ends(family: Any, n: int) -> tuple[int, int]:
    growth = family.growth(n)
    return (growth, growth) if isinstance(growth, int) else (growth.lower, growth.upper)


def _shown(lower: int, upper: int) -> str:
    return wording.count(lower) if lower == upper else wording.count_between(lower, upper)


def _entry(family: Any, n: int) -> tuple[dict[str, Any], list[str]]:
    """The counts at n points: for JSON, and as a row of the table."""
    every = f"2^{n}" if n > 64 else f"{2**n:,}"
    if MOST_DOUBLINGS < n <= family.vc_dimension:
        return {"n": n, "exact": True, "lower": every, "upper": every}, [f"{n:,}", *[every] * 3]
    lower, upper = _ends(family, n)
    entry: dict[str, Any] = {"n": n, "exact": lower == upper}
    entry |= {"lower": wording.json_count(lower), "upper": wording.json_count(upper)}
    sauer = wording.count(theory.bounding_function(n, family.break_point or n + 1))
    return entry, [f"{n:,}", _shown(lower, upper), sauer, every]


def _growth(family: Any, n: int, plot: Path | None, json: bool) -> None:
    sizes: Iterable[int] = range(1, n + 1)
    if n > MOST_ROWS:
        point = family.break_point or 2
        sizes = {size for size in (1, 2, 3, 4, 5, 10, 100, 1000, point - 1, point, n) if size <= n}
    entries, rows = zip(*(_entry(family, size) for size in sorted(sizes)), strict=True)
    draw(plot, lambda axis: theory.plot_growth(axis, family, min(n, MOST_DRAWN)))
    if plot is not None and n > MOST_DRAWN:
        notify(f"the picture stops at N = {MOST_DRAWN}")
    if json:
        last = entries[-1]
        growth = last["lower"] if last["exact"] else None
        say_json(_described(family) | {"n": n, "growth": growth, "table": entries})
        return
    capacity = "no break point, and an infinite VC dimension"
    if family.break_point is not None:
        capacity = f"VC dimension {family.vc_dimension:,} and break point {family.break_point:,}"
    note = "  Where a range is given, no exact formula is known: its ends are bounds."
    wording.answer(
        f"{family.name.capitalize()} have {capacity}. "
        f"m({n:,}) {'=' if entries[-1]['exact'] else 'is'} {rows[-1][1]}.",
        wording.table([["N", "m(N)", "Sauer's limit", "2^N"], *rows]),
        "" if all(entry["exact"] for entry in entries) else note,
    )


def _signs(labelling: tuple[int, ...]) -> str:
    return " ".join("+" if label > 0 else "-" for label in labelling)


def _dichotomies(family: Any, points: Any, listing: bool, plot: Path | None, json: bool) -> None:
    found, n = family.dichotomies(points), len(points)
    impossible = family.impossible_labelling(points)
    draw(plot, lambda axis: theory.plot_dichotomies(axis, family, points))
    if json:
        counts = {"n": n, "count": len(found), "shattered": impossible is None}
        lists = {"impossible_labelling": impossible, "dichotomies": found}
        say_json(_described(family) | counts | lists)
        return
    facts = [("Growth function", f"m({n:,}) is {_shown(*_ends(family, n))}")]
    if impossible is not None:
        facts.insert(0, ("Impossible", _signs(impossible)))
    wording.answer(
        f"{'Shattered' if impossible is None else 'Not shattered'}: {family.name} give "
        f"{len(found):,} of the {f'2^{n}' if n > 40 else f'{2**n:,}'} labellings of "
        f"{counted(n, 'point')}.",
        wording.facts(facts),
        "\n".join(f"  {_signs(labelling)}" for labelling in found) if listing else "",
    )
