import gc
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

# Test processes already fill the cores. The last variable makes 1 the default of `jobs`, so a test
# of threads must ask for them.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(variable, "1")
# Most objects here belong to imported libraries, so frequent collections would find little garbage.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("EOUT_TEST_DATA", Path(__file__).parent / "../shared/data")).resolve()


@pytest.fixture(scope="session")
def data():
    """The folder of public tables and known answers, which is no part of this project."""
    if not DATA.is_dir():
        pytest.skip("the reference data is absent; point EOUT_TEST_DATA at it")
    return DATA


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("plan", "--json").out`."""
    from eout.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return run


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
