import numpy as np
import pytest
from scipy import stats

from crosslingo.stats.intervals import compute_interval
from crosslingo.stats.jackknife import MAX_GROUPS, index_groups, resample_totals
from crosslingo.stats.metrics import count_classes, score_counts


def resample_mean(values):
    """Seeds x replicates of the mean of `values`, which is seeds x rows."""
    counts = np.stack([values, np.ones_like(values)], -1).swapaxes(0, 1)
    totals = resample_totals(counts)
    return (totals[..., 0] / totals[..., 1]).T


@pytest.mark.parametrize("correct_count", [0, 700, 950, 1000])
def test_accuracy_on_independent_rows_has_wilsons_interval(correct_count):
    replicates = resample_mean(np.arange(1000)[None] < correct_count)
    expected = stats.binomtest(correct_count, 1000).proportion_ci(method="wilson")
    assert compute_interval(replicates, (0, 1))[1:] == pytest.approx(expected, abs=5e-4)


def test_seed_noise_alone_gives_students_interval():
    scores = np.array([0.70, 0.72, 0.75])
    replicates = np.repeat(scores[:, None], 2001, axis=1)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert compute_interval(replicates)[1:] == pytest.approx(expected, abs=1e-4)


def test_interval_of_two_distant_seeds_stays_in_the_value_range():
    replicates = resample_mean(np.arange(500) < np.array([[200], [450]]))
    _, low, high = compute_interval(replicates, (0, 1))
    assert 0 <= low < 0.4 < 0.9 < high <= 1


def test_merged_groups_give_the_interval_of_the_unmerged_groups():
    generator = np.random.default_rng(0)
    group_ids = generator.integers(2**63, size=25_000)
    group_accuracies = generator.binomial(3, generator.beta(2, 1, len(group_ids))) / 3
    groups = index_groups(group_ids)
    totals = resample_totals(
        np.column_stack([np.bincount(groups, group_accuracies), np.bincount(groups)])
    )
    _, low, high = compute_interval((totals[:, 0] / totals[:, 1])[None])
    assert len(totals) == 1 + MAX_GROUPS
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(group_accuracies), rel=0.05)


def test_interval_covers_macro_f1_where_classes_are_rare():
    generator, class_count, row_count = np.random.default_rng(0), 50, 150
    coverage_flags = []
    for _ in range(100):
        gold_labels = generator.integers(class_count, size=row_count)
        offsets = generator.integers(1, class_count, row_count) * (
            generator.random(row_count) > 0.7
        )
        counts = count_classes(
            gold_labels, (gold_labels + offsets) % class_count, class_count, np.arange(row_count)
        )
        replicates = score_counts("macro_f1", resample_totals(counts))
        _, low, high = compute_interval(replicates[None], (0, 1))
        coverage_flags.append(low <= 0.7 <= high)  # By symmetry, each class's F1 is the accuracy.
    assert np.mean(coverage_flags) >= 0.93


def test_trailing_axes_are_independent_estimates():
    generator = np.random.default_rng(1)
    slices = [resample_mean(generator.random((3, 40)) < share) for share in (0.3, 0.8, 1)]
    actual = np.array(compute_interval(np.stack(slices, -1), (0, 1))).T
    assert actual == pytest.approx(
        np.array([compute_interval(slice_replicates, (0, 1)) for slice_replicates in slices])
    )


@pytest.mark.parametrize("replicates", [[1.0, np.nan], [1.0, 1.0, np.nan, 1.0]])
@pytest.mark.parametrize("value_range", [None, (0, 1)])
def test_an_undefined_replicate_leaves_the_bounds_undefined(replicates, value_range):
    mean, low, high = compute_interval(np.array([replicates]), value_range)
    assert mean == 1
    assert np.isnan([low, high]).all()
