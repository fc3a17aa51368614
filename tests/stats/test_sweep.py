import numpy as np
import pytest

from eout.stats.sweep import inverse_root


@pytest.mark.parametrize("size", [2, 5, 8, 9])
@pytest.mark.parametrize("batch", [(6,), (4, 10)])
def test_roots_invert_regular_matrices_and_are_nan_for_the_others(size, batch):
    rng = np.random.default_rng(size)
    rows = rng.normal(size=(int(np.prod(batch)), 20, size))
    rows[0, :, -1], rows[1, :, 0], rows[2, 0, 0] = 3 * rows[0, :, 0], 0, np.nan
    units = np.geomspace(1e-8, 1e8, size)
    matrices = (rows * units).mT @ (rows * units)
    roots = inverse_root(matrices.reshape(*batch, size, size)).reshape(matrices.shape) * units
    assert np.isnan(roots[:3]).all()
    expected = np.linalg.inv(rows[3:].mT @ rows[3:])
    assert roots[3:].mT @ roots[3:] == pytest.approx(expected, abs=1e-12)
