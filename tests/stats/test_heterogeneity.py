import numpy as np
import pytest
from scipy import stats

from crosslingo.stats.heterogeneity import compute_heterogeneity_p_value
from crosslingo.stats.jackknife import resample_totals
from crosslingo.stats.metrics import count_classes, score_counts


def resample_means(values):
    """Seeds x replicates x slices, from seeds x groups x slices."""
    totals = resample_totals(values.swapaxes(0, 1)).swapaxes(0, 1)
    return totals / resample_totals(np.ones((values.shape[1], 1)))


def test_two_slices_of_one_model_match_scipy_paired_t_test():
    values = np.random.default_rng(0).normal([0, 0.2], 1, (1, 100, 2))
    expected = stats.ttest_rel(*values[0].T).pvalue
    assert compute_heterogeneity_p_value(resample_means(values)) == pytest.approx(expected)


@pytest.mark.parametrize(("seed_count", "seed_sd"), [(1, 0), (2, 0.1), (2, 0.4), (3, 0.2), (5, 1)])
def test_level_holds_when_each_seed_has_its_own_effects(seed_count, seed_sd):
    generator = np.random.default_rng(1)

    def simulate_p_value():
        shapes = [(1, 50, 6), (seed_count, 50, 6), (seed_count, 1, 6)]
        values = sum(
            generator.normal(0, sd, shape)
            for sd, shape in zip((1, 0.5, seed_sd), shapes, strict=True)
        )
        return compute_heterogeneity_p_value(resample_means(values))

    assert np.mean([simulate_p_value() < 0.05 for _ in range(500)]) <= 0.065


def test_level_holds_on_unequal_slices_and_heterogeneity_is_detected():
    generator, slices = np.random.default_rng(2), np.repeat(range(4), [50, 50, 100, 400])

    def simulate_p_value(accuracies):
        gold_labels = (generator.random(len(slices)) < 0.7).astype(int)
        predicted_labels = gold_labels ^ (
            generator.random(len(slices)) > np.array(accuracies)[slices]
        )
        groups = np.arange(len(slices))
        counts = [
            count_classes(gold_labels, predicted_labels, 2, groups, slices == index)
            for index in range(4)
        ]
        replicates = score_counts("mcc", resample_totals(np.stack(counts, 1)))
        return compute_heterogeneity_p_value(replicates[None])

    assert np.mean([simulate_p_value([0.7] * 4) < 0.05 for _ in range(500)]) <= 0.065
    assert simulate_p_value([0.8, 0.8, 0.4, 0.8]) < 0.01


def test_constant_estimates_are_not_heterogeneous():
    assert compute_heterogeneity_p_value(np.zeros((3, 51, 4))) == 1
