"""A chart as a file of its own, with the title and the legend that a page sets beside it."""

import re
from collections.abc import Sequence

import numpy as np

from eout.palette import INK
from eout.report.blocks import Chart
from eout.report.svg.plot import CHARACTER, FONT, Series, mark, text

LINE = 14
KEY = 22


def standalone(chart: Chart, title: str) -> str:
    box = re.search(r'viewBox="0 0 (\d+) (\d+)"', chart.svg)
    assert box is not None
    width, height = int(box[1]), int(box[2])
    top = LINE + 6
    parts = [
        text(8, LINE, title, INK, ' font-weight="bold"'),
        chart.svg.replace("<svg ", f'<svg y="{top}" width="{width}" height="{height}" ', 1),
    ]
    x, y = 8.0, top + height + LINE / 2
    for name, colour, style in chart.legend:
        room = KEY + CHARACTER * len(name) + 10
        if x > 8 and x + room > width:
            x, y = 8.0, y + LINE
        parts += [_key(colour, style, x, y), text(x + KEY, y + 3.2, name)]
        x += room
    return svg_file(parts, width, round(y + LINE))


def svg_file(parts: Sequence[str], width: int, height: int) -> str:
    """A whole SVG document on a white ground."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="{FONT}" stroke-linejoin="round">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
    )


def _key(colour: str, style: str, x: float, y: float) -> str:
    """A sample of a series, from (x, y) to the right."""
    across, down = {
        "area": ([0, 16, 16, 0], [-4, -4, 4, 4]),
        "whiskers": ([8, 8], [-5, 5]),
        "ring": ([8], [0]),
        "dots": ([8], [0]),
    }.get(style, ([0, 16], [0, 0]))
    sample = Series(across, down, colour, style)  # type: ignore[arg-type]
    return mark(sample, x + np.array(across, float), y + np.array(down, float))
