"""A quick, seeded run of the coverage study."""

import pytest

from benchmarks.coverage import all_cases
from benchmarks.coverage.study import measure


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_valid_methods_fail_within_their_confidence_and_invalid_ones_are_caught(case):
    found = measure(case, case.quick)
    assert found.slack > 0 or not case.fits
    assert found.holds == case.valid
