import json
import platform
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import eout

COMMAND = """
import atexit, sys
from eout.cli.app import run
def after():
    print(sorted({"sklearn", "pandas", "lightgbm"} & set(sys.modules)), file=sys.stderr)
atexit.register(after)
run()
"""


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="not hidden")
def test_the_command_grows_the_same_trees_without_importing_scikit_learn():
    x, z = np.random.default_rng(0).normal(size=(2, 200))
    pl.DataFrame({"x": x, "z": z, "y": x * z}).write_csv("t.csv")
    words = ["fit", "t.csv", "--target", "y", "--models", "boosted", "--no-report", "--json"]
    done = subprocess.run([sys.executable, "-c", COMMAND, *words], capture_output=True, check=True)
    assert done.stderr.decode().splitlines()[-1] == "['lightgbm']"
    expected = eout.fit("t.csv", "y", models="boosted").model.digest
    assert json.loads(done.stdout)["model"]["digest"] == expected


def test_a_program_that_calls_eout_keeps_the_whole_of_lightgbm():
    from eout.learners.loading import import_lightgbm

    import_lightgbm()
    assert sys.modules["lightgbm"].compat.SKLEARN_INSTALLED
