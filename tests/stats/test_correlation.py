import pytest

from crosslingo.stats.correlation import compute_correlation


def test_four_monotonic_points_have_the_exact_p_value():
    # By hand: 2 of the 24 orders are monotonic, and Pearson's r is 25 / sqrt(5 x 129).
    expected = {"pearson": 25 / 645**0.5, "spearman": 1, "p_value": 2 / 24}
    assert compute_correlation([1, 2, 3, 4], [1, 4, 9, 16]) == pytest.approx(expected)


def test_constant_values_have_no_correlation():
    assert set(compute_correlation([1, 2, 3], [0.5] * 3).values()) == {None}
