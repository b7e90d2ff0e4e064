from itertools import product

import numpy as np
import pytest
from benchmarks.simulation import Scenario, measure_rates
from scipy import stats

from crosslingo.stats.comparison import adjust_holm, compare_replicates
from crosslingo.stats.intervals import ALPHA
from crosslingo.stats.jackknife import resample_totals
from crosslingo.stats.variance import SeedVariance, VarianceComponents


def compare_counts(first_counts, second_counts, group_sizes=None):
    """Compare accuracies. Both `*_counts` arrays hold correct rows, as seeds x groups."""
    group_sizes = np.ones(first_counts.shape[1]) if group_sizes is None else group_sizes
    replicates = (
        resample_totals(run.T).T / resample_totals(group_sizes)
        for run in (first_counts, second_counts)
    )
    return compare_replicates(*replicates, group_sizes)


def simulate_counts(generator, accuracies, group_count):
    return generator.random((len(accuracies), group_count)) < np.c_[accuracies]


@pytest.mark.parametrize(
    ("scenario", "min_power"),
    [
        (Scenario("accuracy", 12, (0.01, 0.01), 0.2), 0.65),
        (Scenario("mcc", 40, (0.06, 0.01), 0.2), 0.7),
    ],
)
def test_simulated_level_coverage_and_power(scenario, min_power):
    rates = measure_rates(scenario, study_count=300)
    for seed_count in (2, 3, 5):
        assert rates["false positives", seed_count] <= 0.065
        assert rates["difference coverage", seed_count] >= 0.93
        assert rates["mean coverage", seed_count] >= 0.93
    assert rates["power", 3] >= min_power


@pytest.mark.parametrize("seed_count", [2, 3, 5, 10])
@pytest.mark.parametrize("system_count", [1, 2])
def test_level_holds_at_every_ratio_of_seed_and_example_variance(seed_count, system_count):
    """Integrates over the chi-squared distributions of the observed seed variances."""
    quantiles = stats.qmc.Sobol(system_count, rng=0).random(1024).T
    factors = stats.chi2.ppf(quantiles, seed_count - 1) / (seed_count - 1)
    interaction = np.array(0.2)
    for variance, ratio in product([0, 1, 3, 10, 30, 100, 300, 1000], [0, 0.02, 0.1, 1]):
        seed_variances = np.array([variance, variance * ratio])[:system_count]
        seeds = tuple(
            SeedVariance((seed_variance + interaction) * factor, interaction, seed_count)
            for seed_variance, factor in zip(seed_variances, factors, strict=True)
        )
        margins = VarianceComponents(np.array(1), np.array(1000), seeds).compute_margin(ALPHA)
        assert 2 * stats.norm.sf(margins, scale=(1 + seed_variances.sum()) ** 0.5).mean() < 0.063


def test_single_models_match_scipy_paired_t_test():
    first_counts, second_counts = np.random.default_rng(4).binomial(
        3, [[[0.72]], [[0.69]]], (2, 1, 1000)
    )
    actual = compare_counts(first_counts, second_counts, np.full(1000, 3))
    expected = stats.ttest_rel(first_counts[0] / 3, second_counts[0] / 3)
    assert actual.p_value == pytest.approx(expected.pvalue, rel=0.02)
    assert [actual.low, actual.high] == pytest.approx(expected.confidence_interval(), abs=1e-4)


def test_p_value_is_never_below_that_of_scipys_exact_permutation_test():
    generator, equal_count = np.random.default_rng(0), 0
    for _ in range(20):
        group_sizes = generator.integers(1, 9, 10)
        first_counts, second_counts = generator.binomial(group_sizes, [[[0.85]], [[0.45]]])
        expected = stats.permutation_test(
            (first_counts[0] - second_counts[0],), np.sum, permutation_type="samples"
        ).pvalue
        actual = compare_counts(first_counts, second_counts, group_sizes).p_value
        assert actual >= expected - 1e-12
        equal_count += actual == pytest.approx(expected)
    assert equal_count >= 5


def test_five_groups_cannot_reach_significance():
    comparison = compare_counts(np.full((1, 5), 9), np.ones((1, 5)), np.full(5, 10))
    assert comparison.p_value >= 2 / 2**5
    assert np.isnan(comparison.compute_detectable_difference(ALPHA))
    assert not comparison.is_limited_by_seeds(ALPHA)


def test_equivalence_test_equals_two_one_sided_t_tests():
    first_counts, second_counts = simulate_counts(
        np.random.default_rng(1), [0.7, 0.7], 2000
    ).astype(int)
    expected = max(
        stats.ttest_1samp(first_counts - second_counts, bound, alternative=side).pvalue
        for bound, side in [(-0.04, "greater"), (0.04, "less")]
    )
    actual = compare_counts(first_counts[None], second_counts[None]).compute_equivalence_p_value(
        0.04
    )
    assert actual == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("group_count", "is_equivalent"), [(20, False), (1000, True)])
def test_identical_predictions_are_equivalent_only_on_enough_rows(group_count, is_equivalent):
    correct_counts = simulate_counts(np.random.default_rng(2), [0.7], group_count)
    comparison = compare_counts(correct_counts, correct_counts)
    assert comparison.p_value == 1
    assert (comparison.compute_equivalence_p_value(0.02) < ALPHA) == is_equivalent


def test_detectable_difference_has_80_percent_power():
    generator = np.random.default_rng(3)

    def compare_simulated_runs(true_difference):
        accuracies = generator.normal([[0.6 + true_difference], [0.6]], 0.02, (2, 5))
        return compare_counts(*(simulate_counts(generator, run, 500) for run in accuracies))

    true_difference = np.mean(
        [compare_simulated_runs(0).compute_detectable_difference(ALPHA) for _ in range(50)]
    )
    assert (
        0.75
        < np.mean([compare_simulated_runs(true_difference).p_value < ALPHA for _ in range(300)])
        < 0.9
    )


def test_limiting_factor_is_the_larger_source_of_noise():
    generator = np.random.default_rng(5)
    unstable_counts, stable_counts = (
        simulate_counts(generator, run, 2000) for run in ([0.6, 0.7, 0.8], [0.7] * 3)
    )
    assert compare_counts(unstable_counts, stable_counts).is_limited_by_seeds(ALPHA)
    first_counts, second_counts = (
        simulate_counts(generator, [0.7], 100).repeat(3, axis=0) for _ in range(2)
    )
    assert not compare_counts(first_counts, second_counts).is_limited_by_seeds(ALPHA)


def test_adjust_holm_skips_undefined_p_values():
    # By hand: 0.005 x 4, 0.01 x 3, 0.03 x 2, and 0.04 raised to the running maximum.
    actual = adjust_holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005]))
    assert actual == pytest.approx([0.03, np.nan, 0.06, 0.06, 0.02], nan_ok=True)
