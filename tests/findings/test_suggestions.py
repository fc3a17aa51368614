"""Options that messages suggest, pasted into a real shell and then into the command line."""

import json
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

from eout.text import suggested, wrapped

NAMES = [
    "plain",
    "cost in $HOME",
    'size (5" nail)',
    "it's `date`!",
    "back\\slash\\",
    "-minus",
    "--help",
    "a, b; c & d | e > f",
    "[bold]*?~#",
    "名前\u200c'x",
    "bell\x07\x1b[2J",
    "How satisfied are you, all things considered, with " + "the service and " * 12 + "the price?",
]

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="bash is absent")


def pasted(text):
    """The arguments that a shell makes of some text."""
    done = subprocess.run(["bash", "-c", f"printf '%s\\0' {text}"], capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


@needs_bash
@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_suggestion_to_keep_a_column_works_when_pasted(cli, name):
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    pl.DataFrame({"x": x, name: 2 * (x + noise), "y": x + noise}).write_parquet("t.parquet")
    fit = ["fit", "t.parquet", "--target", "y", "--models", "ridge", "--no-report", "--no-certify"]
    fit += ["--select", "none", "--cv", "2"]
    (option,) = re.findall(r"(--keep[ =]\S.*)\.$", cli(*fit).out, re.MULTILINE)
    again = cli(*fit, *pasted(option), "--json")
    leaks = [f for f in json.loads(again.out)["findings"] if f["code"] == "target_leak"]
    assert [(f["column"], "as --keep asks" in f["message"]) for f in leaks] == [(name, True)]


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_suggestion_is_printable_and_is_never_wrapped(name):
    option = suggested("--drop", name)
    assert option.isprintable()
    for words in range(12, 22):
        assert option in wrapped("word " * words + f"give {option}. More words follow.", "  ")


def test_no_message_puts_a_shortened_name_after_an_option(pytestconfig):
    by_hand = re.compile(r"(?i)(give|add|with|try|use) --[a-z-]+ (\"\s+f\")?\{(quoted\(|shown\})")
    sources = (pytestconfig.rootpath / "src").rglob("*.py")
    assert [path.name for path in sources if by_hand.search(path.read_text("utf-8"))] == []
