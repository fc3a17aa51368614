import numpy as np
import pytest

from eout.stats.moments import joint_moments


@pytest.mark.parametrize("n", [5, 600, 2100])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("outlier_row", [0, 3])
def test_joint_moments_are_those_of_two_plain_passes(n, weighted, outlier_row):
    rng = np.random.default_rng(n)
    rows = rng.normal(size=(n, 6))
    rows[:, 0] += 1e8
    rows[:, 1], rows[:, 2], rows[outlier_row, 3] = 0.1, rows[:, 2].round(), 1e10
    weights = rng.random(n) if weighted else None
    found = joint_moments(rows[:, :4], rows[:, 4:], weights)

    shares = np.ones(n) if weights is None else weights
    gaps = rows - rows[1]
    shift = np.average(gaps, axis=0, weights=shares)
    scatter = (gaps - shift).T * shares @ (gaps - shift)
    sizes = np.sqrt(scatter.diagonal())
    assert found.weight == pytest.approx(shares.sum())
    assert found.mean == pytest.approx(rows[1] + shift, rel=1e-12, abs=1e-12)
    # A mean near 1e8 is rounded by 1e-8, which merging blocks passes on. A constant gives just 0.
    tolerance = np.where(np.arange(6) == 0, 1e-8, 1e-12)
    allowed = np.maximum.outer(tolerance, tolerance) * np.outer(sizes, sizes)
    assert (abs(found.scatter - scatter) <= allowed).all()
