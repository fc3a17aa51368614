"""The private names of other libraries that eout uses. pyproject.toml caps each of those libraries.

Raise a cap once this file passes on the new version. Polars' description of row groups is tested
with the cutting of Parquet files.
"""

import re
import tomllib

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from eout.estimators.recognise import recognise
from eout.solvers.compiled import kernel, prefetch


@pytest.mark.parametrize("library", ["numba", "polars", "scikit-learn"])
def test_the_library_has_a_cap(pytestconfig, library):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    assert any(re.fullmatch(rf"{library}>=[\d.]+,<[\d.]+", x) for x in project["dependencies"])


def test_numba_compiles_a_prefetch_and_counts_no_references(monkeypatch):
    @kernel
    def compiled(values):
        prefetch(values, 1)
        return values[1]

    # The code of a kernel that was loaded from the cache cannot be inspected.
    monkeypatch.setattr(type(compiled), "_caching", False)
    assert compiled(np.array([3.0, 4.0])) == 4
    (code,) = compiled._compiled.inspect_llvm().values()
    assert "llvm.prefetch" in code
    with pytest.raises(Exception, match="NRT"):
        kernel(lambda n: np.zeros(n)[0])(3)


def test_scikit_learn_checks_settings_without_fitting():
    assert recognise(Ridge()) is not None
    assert recognise(Ridge(fit_intercept="perhaps")) is None
