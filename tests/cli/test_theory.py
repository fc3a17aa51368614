import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

TABLES = {
    "and.dat": "0 0 -1\n0 1 -1\n1 0 -1\n1 1 1\n",
    "xor.csv": "a,b,label\n0,0,no\n0,1,yes\n1,0,Yes\n1,1,no\n",
    "turned.csv": "label,b,a\nno,0,0\nyes,1,0\n",
    "named.csv": "name,a,b,label\nann,0,1,1\nbo,2,,0\ncy,1,1,0\n",
    "wide.dat": "1 2 3 1\n3 2 1 -1\n",
    "three.dat": "1 1\n2 2\n3 3\n",
}


@pytest.fixture
def theory(cli):
    for name, text in TABLES.items():
        Path(name).write_text(text)

    def run(line, *more, status=0):
        result = cli("theory", *line.split(), *more)
        assert result.status == status, result.err
        if "--json" in line:
            return json.loads(result.out)
        return " ".join(result.out.split()) if status == 0 else result

    return run


def test_a_sample_size_stands_beside_the_rule_of_thumb(theory):
    line = "bound --vc-dimension 3 --epsilon 0.1 --confidence 0.9 --growth power"
    assert "29,300 rows suffice for a gap of 0.1 Rule of thumb 30 rows" in theory(line)
    assert theory(f"{line} --json")["sample_size"] == 29300


def test_the_four_penalties_and_the_interval_are_given(theory):
    found = theory("bound --n 10,000 --break-point 51 --growth power --e-in 0.1 --json")
    known = {"vc": 0.63217, "rademacher": 0.33131, "parrondo": 0.2237, "devroye": 0.21523}
    assert found["penalties"] == pytest.approx(known, abs=1e-5)
    assert found["interval"] == pytest.approx([0, 0.73217], abs=1e-5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bound --n 1000 --hypotheses 100 --epsilon 0.05", "<= 1.348 (vacuous)"),
        ("bound --n 100 --vc-dimension 3 --e-in 0.1", "from 0 to 1.317 (vacuous)"),
        ("bound --n 1e12 --epsilon 0.001", "<= 2.174e-868589"),
        ("bound --n 1e12 --vc-dimension 1e4 --delta 1e-300 --epsilon 1e-3", "e+33064 (vacuous)"),
        ("bound --n 4 --break-point 3", "B(N, 3) = 11"),
        ("growth perceptrons --n 8", "break point 4. m(8) = 58."),
        ("growth rectangles --n 5", "m(5) is from 25 to 31"),
        ("growth convex --n 1e12", "= 2^1000000000000"),
        ("growth perceptrons --dimension 2000 --n 1e12", "= about 6.031e+18264"),
        ("growth intervals --points -1,2,3 --list", "Impossible + - +"),
        ("growth perceptrons --points-file xor.csv --drop label", "14 of the 16"),
        ("separable and.dat", "PLA halts within 51 updates"),
        ("separable xor.csv", "lines 2, 3, 4, 5: the convex hulls"),
        ("pla and.dat", "halted after 18 updates"),
        ("pla and.dat --max-updates 3", "raise --max-updates"),
        ("pla xor.csv --max-updates 9", "not separable. Try --pocket"),
        ("pla xor.csv --pocket --runs 3 --test turned.csv", "test error"),
        ("risk xor.csv --max-degree 2", "2 6 0.0000"),
        ("simulate bias-variance --noise 0.1 --runs 9", "infinite variance"),
        ("simulate gap perceptrons --label-noise 0 --n 5 9 --runs 3", "Median updates"),
        ("simulate bias-variance --no-intercept --runs 9", "degree 1 through the origin"),
        ("simulate bias-variance --degree 5 --penalty 2 --runs 9", "with a penalty of 2,"),
        ("simulate free-lunch --bits 3 --n 5 --runs 9", "8 targets agree with the 5 training rows"),
        ("simulate ghost intervals --n 10 --runs 9", "211 P[C]"),
        ("simulate posterior --prior laplace --scale 2 --runs 9", "log loss + 0.5 |w|"),
        ("pla xor.csv --cost YES=3 --runs 4 --test turned.csv", "on copied rows 8"),
        ("pla and.dat --cost -1=2.5 --cost +1=1", "N is still 4"),
    ],
)
def test_the_answer_is_in_the_text_and_the_json_parses(theory, line, words):
    assert words in theory(line)
    assert isinstance(theory(f"{line} --json"), dict)


def test_typed_points_get_every_dichotomy(theory):
    found = theory("growth perceptrons --json --points", "(0.1, 0.2), (0.2, 0.3), (0.3, 0.4)")
    assert (found["count"], found["shattered"]) == (6, False)
    assert found["impossible_labelling"] not in found["dichotomies"]


def test_course_files_give_the_known_answers(theory, data):
    train = data / "course/hw1_15_train.dat"
    assert theory("separable --json", train)["margin"] == pytest.approx(0.06646, abs=5e-6)
    found = theory("pla --json", train)
    assert (found["updates"], found["update_bound"]) == (45, 952)
    train, test = data / "course/hw1_18_train.dat", data / "course/hw1_18_test.dat"
    found = theory("pla --json --pocket --runs 400", train, "--test", test)
    assert found["e_out"] == pytest.approx(0.1327, abs=4 * 0.0249 / 400**0.5)


@pytest.mark.parametrize(
    "line",
    [
        "bound --n 500 --vc-dimension 3",
        "bound --epsilon 0.1 --hypotheses 2^100",
        "growth convex --n 1e6",
        "growth rays --points 1,2,3",
        "separable and.dat",
        "separable xor.csv",
        "pla and.dat",
        "pla wide.dat --pocket",
        "risk and.dat --test and.dat",
        "simulate coins --runs 20",
        "simulate gap stumps --n 10 20 --runs 5",
        "simulate bias-variance --runs 20",
        "simulate free-lunch --runs 20",
        "simulate ghost --n 1 --runs 2",
        "simulate posterior --n 1 --runs 2",
    ],
)
def test_every_command_draws_its_picture(theory, line):
    theory(f"{line} --plot p.svg")
    assert len(ElementTree.parse("p.svg").findall(".//{*}path")) > 10


def test_costs_that_would_need_too_many_copies_still_get_the_weighted_pocket(theory):
    found = theory("pla xor.csv --cost yes=1e9 --json")["cost"]
    assert (found["copied"], found["weighted"]["cost_in"]) == (None, 0.25)


def test_the_help_says_what_no_intercept_does(theory):
    said = theory("simulate bias-variance --help").replace("│ ", "")
    assert "--no-intercept Leave out the constant term" in said


@pytest.mark.parametrize("kind", ["png", "gif"])
def test_pla_is_drawn_still_or_moving(theory, kind):
    theory(f"pla and.dat --max-updates 2 --plot p.{kind}")
    with Image.open(f"p.{kind}") as picture:
        assert (picture.format, picture.n_frames) == (kind.upper(), 3 if kind == "gif" else 1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bound", "give --n"),
        ("bound --n 0", "at least 1"),
        ("bound --n 2.5", "not a whole number"),
        ("bound --n 9^99999", "not a whole number"),
        ("bound --n 9 --delta 2", "delta must be above 0 and below 1"),
        ("bound --n 9 --delta 0.1 --confidence 0.9", "Give one"),
        ("bound --n 9 --e-in 7", "--e-in must be"),
        ("bound --n 9 --hypotheses 2 --vc-dimension 2", "only one"),
        ("bound --n 9 --plot p.gif", ".png, .svg or .pdf"),
        ("growth rays --dimension 2", "have dimension 1"),
        ("growth perceptrons --points a,b", "--points cannot be"),
        ("growth convex --points " + ";".join(f"{i},0" for i in range(30)), "4,000,000 labels"),
        ("separable absent.csv", "absent.csv"),
        ("separable named.csv", 'text or dates in "name"'),
        ("separable named.csv --drop name", 'line 3: no usable value in "b"'),
        ("separable three.dat", "3 different values"),
        ("pla and.dat --test wide.dat", "4 columns"),
        ("pla wide.dat --plot p.gif", "two columns"),
        ("pla and.dat --runs 0", "runs must be"),
        ("simulate coins --mu 2", "mu must be"),
        ("explore --out and.dat", "ends in .html"),
        ("explore --out no/page.html", "no folder no"),
        ("pla xor.csv --cost yse=2", 'Did you mean "yes"'),
        ("pla xor.csv --cost yes", "is not LABEL=COST"),
        ("pla xor.csv --cost yes=0", 'the cost of "yes" must be'),
        ("pla xor.csv --cost yes=2 --order cyclic", "Leave out the order"),
        ("simulate free-lunch --bits 6", "an n of at least 42"),
        ("simulate free-lunch --bits 2", "leave none of the 4 inputs unseen"),
        ("simulate free-lunch --runs 1e9", "runs must be at most"),
        ("simulate ghost --n 1e6", "n must be at most 5,000"),
        ("simulate ghost --n 5000 --runs 1e6", "rows times runs"),
        ("simulate posterior --n 1e9", "n must be at most 1,000"),
        ("simulate posterior --scale 0", "the scale must be"),
    ],
)
def test_bad_input_gets_one_line_and_no_result(theory, line, words):
    result = theory(line, status=2)
    assert words in result.err
    assert (result.out, result.err.count("\n")) == ("", 1)


@pytest.mark.parametrize(
    "name", ["", "bound", "growth", "separable", "pla", "risk", "simulate", "simulate gap"]
)
def test_help_has_an_example(theory, name):
    assert "Example: eout theory" in theory(f"{name} --help")


def test_a_bound_loads_no_numerical_library():
    code = (
        "import sys; from eout.cli.app import main; main(['theory', 'bound', '--n', '9']); "
        "sys.exit(any(name in sys.modules for name in ('scipy', 'numba', 'matplotlib')))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
