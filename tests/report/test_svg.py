import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eout.report.svg.axes import Scale
from eout.report.svg.plot import Series, draw

UNIT = Scale("", 0, 1, {0: "0", 1: "1"})


def drawn(series, x=UNIT, y=UNIT, about=""):
    return ElementTree.fromstring(draw([series], x, y, about))


def centres(svg):
    return [(float(one.get("cx")), float(one.get("cy"))) for one in svg.iter("circle")]


def test_a_point_stands_at_the_ticks_of_its_values():
    x, y = Scale.logarithmic("rows", [10, 1000]), Scale.linear("error", [0, 42])
    svg = drawn(Series([100], [30], "red", "dots"), x, y)
    labels = {one.text: one for one in svg.iter("text")}
    ((across, down),) = centres(svg)
    assert across == float(labels["100"].get("x"))
    grid = [float(at) for at in re.findall(r" ([\d.]+)H", svg[0][0].get("d"))]
    assert down == grid[list(y.ticks).index(30)]
    assert grid == sorted(grid, reverse=True)


def test_what_lies_outside_is_drawn_at_the_edge():
    outside = drawn(Series([-5, np.inf], [9, -1], "red", "dots"))
    assert centres(outside) == centres(drawn(Series([0, 1], [1, 0], "red", "dots")))


def test_a_line_breaks_at_a_missing_value():
    svg = drawn(Series([0, 0.2, 0.5, 0.8, 1], [0, 0.1, np.nan, 0.3, 1], "red", "marked"))
    assert re.sub("[^A-Za-z]", "", svg.find("g/path[@stroke='red']").get("d")) == "MLML"
    assert len(centres(svg)) == 4


def test_a_users_words_stay_text():
    words = '</text>"$x$ &amp; 收入'
    svg = drawn(Series([], [], "red"), Scale(words + "\x00", 0, 1, {0: "x" * 99}), about=words)
    assert svg.get("aria-label") == words
    assert {words + "\\x00", "x" * 47 + "..."} <= {one.text for one in svg.iter("text")}


@given(st.floats(-1e3, 1e3), st.floats(0, 1e3), st.sampled_from([1e-100, 1e-6, 1, 1e9, 1e100]))
def test_a_linear_scale_covers_its_values_with_a_few_distinct_ticks(start, span, unit):
    values = [round(start, 9) * unit, round(start + span, 9) * unit]
    scale = Scale.linear("", values)
    assert scale.low <= values[0] <= values[1] <= scale.high
    assert 2 <= len(set(scale.ticks.values())) == len(scale.ticks) <= 6
    places = scale.place(list(scale.ticks))
    assert places == pytest.approx(places.clip(0, 1), abs=1e-3)
