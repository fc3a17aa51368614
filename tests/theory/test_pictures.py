from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

from eout import InputError, theory
from eout.theory.charts.style import dress, new_figure, save

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]


@pytest.fixture
def axis():
    return new_figure()[1][0]


def lines(axis):
    return {line.get_label(): line.get_xydata() for line in axis.lines}


def test_penalties_are_drawn_where_the_formulas_put_them(axis):
    theory.plot_penalties(axis, 3, 0.1, "power")
    n, drawn = lines(axis)["VC"][40]
    assert drawn == theory.vc_penalty(n, 3, 0.1, "power")


def test_growth_that_is_only_bounded_is_drawn_as_bounds(axis):
    theory.plot_growth(axis, theory.Rectangles(2), 5)
    assert lines(axis)["lower bound on m(N)"][-1].tolist() == [5, 25]
    assert lines(axis)["upper bound on m(N)"][-1].tolist() == [5, 31]


def test_the_two_impossible_labellings_of_a_square_are_shaded(axis):
    theory.plot_dichotomies(axis, theory.Perceptrons(2), CORNERS)
    assert [i for i, cell in enumerate(axis.patches) if cell.get_facecolor()[3]] == [0b0110, 0b1001]
    with pytest.raises(InputError, match="a picture holds 64"):
        theory.plot_dichotomies(axis, theory.PositiveIntervals(), range(20))


@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 0, 1]])
def test_the_line_drawn_is_where_the_score_is_zero(axis, y):
    run = theory.run_pla(CORNERS, y)
    theory.plot_pla(axis, run)
    ends = lines(axis)["PLA's weights"]
    assert np.c_[np.ones(2), ends] @ run.weights[0] == pytest.approx([0, 0])


def test_the_pockets_curve_ends_at_its_error(axis):
    run = theory.run_pla(CORNERS, [0, 1, 1, 0], pocket=True)
    theory.plot_pla_errors(axis, run)
    assert lines(axis)["in the pocket"][-1].tolist() == [50, run.e_in[0]]


def test_the_animation_has_a_frame_for_each_update():
    theory.animate_pla(theory.run_pla(CORNERS, [0, 1, 1, 0], max_updates=3), "run.gif")
    with Image.open("run.gif") as gif:
        assert gif.n_frames == 4


def test_a_picture_is_repeatable_safe_and_leaves_no_settings_behind(axis):
    dress(axis, "$\\nonsense$ <b>")
    save(axis.figure, "a.svg")
    save(axis.figure, "b.SVG")
    assert Path("a.svg").read_bytes() == Path("b.SVG").read_bytes()
    assert matplotlib.rcParams["svg.hashsalt"] is None


@pytest.mark.parametrize(("name", "words"), [("a.jpg", ".png or .svg"), ("no/a.png", "no folder")])
def test_a_bad_file_name_gets_one_clear_line(axis, name, words):
    with pytest.raises(InputError, match=words):
        save(axis.figure, name)
