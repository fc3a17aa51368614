"""A quick, seeded run of the coverage study."""

import pytest

from benchmarks.coverage import CASES, measure


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_valid_methods_fail_within_their_confidence_and_invalid_ones_are_caught(case):
    if case.fits:
        found = measure(case, 1 if "defaults" in case.name else 5)
        assert found.slack > 0
    else:
        found = measure(case, 60 if case.name.startswith("Noise") else 300)
    assert found.holds == case.valid
