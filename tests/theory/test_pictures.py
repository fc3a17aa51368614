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


@pytest.mark.parametrize(
    "family",
    [
        theory.PositiveRays(),
        theory.PositiveIntervals(),
        theory.ConvexSets(),
        *(
            kind(d)
            for kind in (theory.Stumps, theory.Rectangles, theory.Perceptrons)
            for d in (1, 2)
        ),
    ],
    ids=lambda family: family.name,
)
def test_each_dichotomy_is_drawn_with_a_shape_that_holds_just_its_positive_points(axis, family):
    d = getattr(family, "d", 2 if isinstance(family, theory.ConvexSets) else 1)
    # On so small a grid, points coincide and fall in line.
    for points in np.random.default_rng(0).integers(0, 4, (4, 5, d)) * 7 - 100:
        axis.clear()
        theory.plot_dichotomies(axis, family, points)
        positive, negative, shapes = axis.collections
        assert len(shapes.get_paths()) == len(family.dichotomies(points)) - 1  # all -1 has none
        for marks, inside in ((positive, True), (negative, False)):
            at = marks.get_offsets()
            held = np.any([shape.contains_points(at) for shape in shapes.get_paths()], axis=0)
            shaded = [cell.get_bbox() for cell in axis.patches if cell.get_facecolor()[3]]
            possible = np.array([not any(box.contains(*xy) for box in shaded) for xy in at])
            assert (held[possible] == inside).all()


@pytest.mark.parametrize("rows", [6, 60])
def test_a_run_of_pla_stays_between_the_floor_and_the_ceiling_of_its_proof(axis, rows):
    X = np.random.default_rng(0).uniform(-1, 1, (rows, 3))
    y = X @ [1, 2, -1] > 0.1
    theory.plot_pla_proof(axis, run := theory.run_pla(X, y))
    best, drawn = theory.separability(X, y), lines(axis)
    (t, length), (_, along) = drawn["length ‖w‖"].T, drawn["inner product w · w*"].T
    assert (t[-1], length[-1]) == (run.updates[0], pytest.approx(np.linalg.norm(run.weights)))
    assert (np.diff(along) >= best.margin - 1e-9).all()
    assert (along <= length + 1e-9).all() and (length <= best.radius * np.sqrt(t) + 1e-9).all()
    assert int(drawn[r"$t = R^2/\rho^2$"][0, 0]) == best.update_bound
    with pytest.raises(InputError, match="not separable"):
        theory.plot_pla_proof(axis, theory.run_pla(CORNERS, [0, 1, 1, 0], max_updates=3))


def test_the_weighted_pockets_curve_ends_at_its_cost(axis):
    run = theory.run_pla(CORNERS, [0, 1, 1, 0], cost={0: 2, 1: 5})
    theory.plot_pla_errors(axis, run)
    assert lines(axis)["in the pocket"][-1].tolist() == [50, run.cost_in[0]]


@pytest.mark.parametrize("prior", ["gaussian", "laplace"])
def test_the_mode_is_drawn_where_loss_plus_penalty_is_least(axis, prior):
    theory.plot_prior(axis, theory.simulate_posterior(9, prior=prior, runs=2), 9)
    w, total = lines(axis)["their sum: −ln posterior"].T
    assert lines(axis)["posterior's mode"][0, 0] == pytest.approx(w[total.argmin()], abs=0.02)


def test_a_pdf_holds_no_date(axis):
    save(axis.figure, "a.pdf")
    content = Path("a.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"CreationDate" not in content


def test_a_picture_is_repeatable_safe_and_leaves_no_settings_behind(axis):
    dress(axis, "$\\nonsense$ <b>")
    save(axis.figure, "a.svg")
    save(axis.figure, "b.SVG")
    assert Path("a.svg").read_bytes() == Path("b.SVG").read_bytes()
    assert matplotlib.rcParams["svg.hashsalt"] is None


@pytest.mark.parametrize(
    ("name", "words"), [("a.jpg", ".png, .svg or .pdf"), ("no/a.png", "no folder")]
)
def test_a_bad_file_name_gets_one_clear_line(axis, name, words):
    with pytest.raises(InputError, match=words):
        save(axis.figure, name)
