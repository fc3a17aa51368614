import pytest
from scipy import stats

from eout.bounds.paired import holm, sign_p_value


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (3, 40), (0, 4)])
def test_the_sign_test_is_the_exact_binomial_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    assert sign_p_value(wins, losses) == pytest.approx(expected)


def test_holm_keeps_the_order_and_stops_at_one():
    assert holm([0.6, 0.001, 0.02, 0.7]) == pytest.approx([1, 0.004, 0.06, 1])
    assert holm([]) == []
