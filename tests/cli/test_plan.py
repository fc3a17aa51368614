import json
import subprocess
import sys

import pytest


def rows(cli, options):
    done = cli("plan", *options.split(), "--json")
    assert (done.status, done.err) == (0, "")
    return json.loads(done.out)["rows"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--max-error 0.05 --expected-error 0.03", 694),
        ("--max-error 0.15 --expected-error 0.1", 304),
        ("--max-error 0.01 --expected-error 0", 299),
        ("--difference 1 --disagreement 1", 6),
        ("--hypotheses 100 --epsilon 0.1", 415),
        ("--hypotheses 100 --epsilon 0.05 --confidence 0.97", 1761),
        ("--hypotheses 1e100 --epsilon 0.1", 11698),
        ("--vc-dimension 3 --epsilon 0.1 --confidence 0.9", 27735),
        ("--vc-dimension 3 --epsilon 0.1 --confidence 0.9 --growth power", 29300),
    ],
)
def test_the_known_sizes_come_first_in_text_and_in_json(cli, options, expected):
    assert rows(cli, options) == expected
    assert cli("plan", *options.split()).out.startswith(f"{expected:,} t")


@pytest.mark.parametrize(
    "question", ["--max-error 0.05 --expected-error 0.03", "--difference 0.02 --disagreement 0.1"]
)
def test_more_assurance_or_confidence_takes_more_rows(cli, question):
    usual = rows(cli, question)
    assert rows(cli, f"{question} --assurance 0.95") > usual
    assert rows(cli, f"{question} --confidence 0.99") > usual


@pytest.mark.parametrize(
    "options",
    [
        "--max-error 0.03 --expected-error 0.05",
        "--max-error 0.05 --expected-error 0.05",
        "--max-error 0 --expected-error 0",
        "--max-error 1e-300 --expected-error 0",
        "--difference 0 --disagreement 0.1",
        "--difference 1e-300 --disagreement 0.1",
    ],
)
def test_an_impossible_target_gets_a_sentence_and_no_number(cli, options):
    assert rows(cli, options) is None
    assert cli("plan", *options.split()).out.startswith("No ")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("", "nothing to plan"),
        ("--max-error 0.05", "--expected-error"),
        ("--max-error 5 --expected-error 3", "--max-error"),
        ("--max-error 0.05 --expected-error nan", "--expected-error"),
        ("--max-error 0.05 --expected-error 0.03 --epsilon 0.1", "one pair"),
        ("--max-error 0.05 --expected-error 0.03 --confidence 95", "--confidence"),
        ("--max-error 0.05 --expected-error 0.03 --assurance 1", "--assurance"),
        ("--difference 0.2 --disagreement 0.1", "cannot exceed"),
        ("--hypotheses 0 --epsilon 0.1", "--hypotheses"),
        ("--hypotheses 2.5 --epsilon 0.1", "--hypotheses"),
        ("--hypotheses many --epsilon 0.1", "--hypotheses"),
        ("--hypotheses 1e999999999 --epsilon 0.1", "--hypotheses"),
        ("--hypotheses 10 --epsilon 0.1 --growth power", "one pair"),
        ("--vc-dimension 3 --epsilon 0", "epsilon"),
    ],
)
def test_a_bad_value_gets_one_line(cli, options, named):
    done = cli("plan", *options.split())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert named in done.err


def test_planning_loads_no_heavy_library():
    script = """
import sys
from eout.cli.app import main
main("plan --max-error 0.05 --expected-error 0.03".split())
main("plan --vc-dimension 3 --epsilon 0.1".split())
print(sorted({"sklearn", "numba", "matplotlib", "polars", "scipy.stats"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[]", done.stderr


def test_a_class_share_sizes_a_test_set_for_a_recall(cli):
    question = "--max-error 0.2 --expected-error 0.1"
    assert rows(cli, f"{question} --class-share 1") == rows(cli, question)
    said = " ".join(cli("plan", *question.split(), "--class-share", "0.05").out.split())
    assert said.startswith("1,799 test rows") and "recall or specificity of 80%" in said


@pytest.mark.parametrize(
    "options",
    [
        "--max-error 0.2 --expected-error 0.1 --class-share 0",
        "--max-error 0.2 --expected-error 0.1 --class-share 5",
        "--difference 0.02 --disagreement 0.1 --class-share 0.1",
    ],
)
def test_a_class_share_that_makes_no_sense_is_refused(cli, options):
    done = cli("plan", *options.split())
    assert done.status == 2 and "--class-share" in done.err
