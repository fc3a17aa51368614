import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from eout.parallel.runner import thread_map
from eout.solvers.perceptron import fit_perceptron

KERNELS = """
    import sys
    import numpy as np
    from eout.solvers.compiled import kernel, prefetch

    @kernel
    def square(x):
        return x * x

    @kernel
    def total(values):
        prefetch(values, 10**9)
        return square(values[0]) + square(values[1])

    assert "numba" not in sys.modules
    assert total(np.array([3.0, 4.0])) == 25
"""


def run_script(extra="", **environment):
    script = Path("script.py")
    if not script.exists():
        script.write_text(textwrap.dedent(KERNELS) + textwrap.dedent(extra))
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    done = subprocess.run(
        [sys.executable, script], env=inherited | environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_a_kernel_compiles_at_its_first_call_and_later_processes_load_it():
    assert run_script("print(len(total._compiled.stats.cache_hits))") == "0"
    assert run_script() == "1"


def test_kernels_run_where_no_cache_can_be_written():
    # A file where each folder should be stops even the superuser.
    Path("__pycache__").touch()
    home = str(Path("__pycache__").resolve())
    assert run_script("print('ran')", HOME=home, XDG_CACHE_HOME=home) == "ran"
    assert not list(Path().rglob("*.nbi"))


def test_kernels_run_when_the_cache_is_damaged():
    run_script("print('ran')")
    for index in Path().rglob("*.nbi"):
        index.write_bytes(b"")
    assert run_script() == "ran"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_kernels_run_and_compile_in_a_forked_child():
    forking = """
        import os
        if os.fork() == 0:
            os._exit(int(total(np.array([3.0, 4.0])) + total(np.array([1, 2]))))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_script(forking) == "30"


def test_threads_give_the_answers_of_one_thread():
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(500, 5)), rng.integers(2, size=500)

    def fit(seed):
        return fit_perceptron(X, codes, 2, order="random", max_epochs=20, seed=seed).coef

    np.testing.assert_array_equal(thread_map(fit, range(16), 4), thread_map(fit, range(16), 1))
