import re
import signal
from pathlib import Path

import pytest

from eout.cli import usage
from eout.cli.app import COMMANDS
from eout.learners.registry import LEARNERS

THEORY = ["bound", "growth", "separable", "pla", "risk", "simulate"]
SIMULATIONS = ["coins", "gap", "bias-variance"]
EVERY_COMMAND = [
    "",
    *COMMANDS,
    *(f"theory {name}" for name in THEORY),
    *(f"theory simulate {name}" for name in SIMULATIONS),
]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("fit --no-reprot t.csv --target y", "no option --no-reprot. Did you mean --no-report?"),
        ("fit t.csv --taget=y", "no option --taget. Did you mean --target?"),
        ("fit t.csv --target y -o here", "no option -o. Did you mean --out?"),
        ("certify --taget y t.csv --pred a", "Did you mean --target?"),
        ("inspect --jsn t.csv", "Did you mean --json?"),
        ("inspect --jsn=1", "Did you mean --json?"),
        ("monitor --jsn m", "Did you mean --json?"),
        ("inspect --jsn", "Did you mean --json?"),
        ("theory pla --pockett t.csv", "Did you mean --pocket?"),
        ("predict m --verbose", "no option --verbose. See eout predict --help."),
        ("fit t.csv", "--target is required."),
        ("predict m", "TABLE is required."),
        ("fit t.csv --target", "--target needs a value."),
        ("fit t.csv --target y --range 1", "--range needs 2 values."),
        ("inspect t.csv --missing --json", "--missing needs a value before --json."),
        ("certify t.csv --target y --pred a b", 'unexpected argument "b". Repeat an option'),
        ("fit t.csv --target y --groups a --groups b", "takes one value. If two columns"),
        ("plan --max-error 5%", "Write a share as 0.05"),
        ("fit t.csv --target y --seed x", '--seed takes a whole number, not "x".'),
        ("theory bound --n many", '--n "many" is not a whole number'),
        ("fti t.csv", 'Did you mean "fit"?'),
    ],
)
def test_a_slip_is_named_in_one_line(cli, words, said):
    done = cli(*words.split())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert said in done.err


@pytest.mark.parametrize(
    "words", ["--missing -none -- -t.csv", "./-t.csv --header --missing=-none"]
)
def test_a_value_may_begin_with_a_hyphen(cli, words):
    Path("-t.csv").write_text("a,b\n1,2\n-none,3\n4,5\n")
    assert '"missing": 1' in cli("inspect", "--json", *words.split()).out


def test_counts_are_written_alike_in_plan_and_theory(cli):
    for command in ("plan", "theory bound"):
        assert "878" in cli(*command.split(), "--hypotheses", "2^20", "--epsilon", "0.1").out


@pytest.mark.parametrize("command", EVERY_COMMAND)
def test_help_reads_well_at_80_columns(cli, monkeypatch, command):
    shown = {}
    for width in (80, 200):
        monkeypatch.setenv("COLUMNS", str(width))
        shown[width] = cli(*command.split(), "--help").out
    narrow, wide = (re.findall(r"Example: (.*\S)", text) for text in shown.values())
    assert narrow == wide != [], "an example is broken across lines"
    assert all(example.startswith(f"eout {command}") for example in narrow)
    assert not re.search(r"\bSTR\b|\bFLOAT\b|default: (False|True)", shown[80])


def test_the_help_of_fit_names_every_learner(cli):
    assert {learner.name for learner in LEARNERS} <= set(re.findall(r"\w+", cli("fit", "-h").out))


def fail_in_place_of_the_interrupt(*_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ValueError("not a valid buffer format string") from None


def test_ctrl_c_is_an_interruption_even_if_a_library_raises_something_else(cli, monkeypatch):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        monkeypatch.setattr(usage, "dispatch", fail_in_place_of_the_interrupt)
        done = cli("plan")
        assert (done.status, done.err) == (130, "error: interrupted.\n")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        monkeypatch.setattr(usage, "dispatch", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli("plan")
    finally:
        signal.signal(signal.SIGINT, before)
