"""Simulate the level and power of comparisons, and the coverage of intervals."""

import argparse
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit
from scipy.stats.qmc import Halton

from crosslingo.stats.comparison import Comparison, compare_replicates
from crosslingo.stats.intervals import ALPHA, compute_interval
from crosslingo.stats.jackknife import resample_totals
from crosslingo.stats.metrics import METRIC_RANGES, count_classes, score_counts

SEED_COUNTS = (2, 3, 5)
POWER_SEED_COUNT = 3
POSITIVE_SHARE = 0.7
# Of the latent difficulty of a row: by group, by row, by run and row, and by model and row. Two
# seeds of a run then disagree on about 12% of the rows.
VARIANCE_SHARES = (0.10, 0.70, 0.08, 0.12)


@dataclass(frozen=True)
class Scenario:
    """Two runs with equal expected scores. `seed_sds` and `gap` are in units of `metric`."""

    metric: str
    group_count: int
    seed_sds: tuple[float, float]
    gap: float  # The true difference at which power is measured.

    @property
    def mean_group_size(self) -> int:
        return 3 if self.metric == "accuracy" else 19

    @property
    def expected_score(self) -> float:
        return 0.76 if self.metric == "accuracy" else 0.43

    def convert_to_accuracy(self, scores: np.ndarray) -> np.ndarray:
        """Return the accuracy, equal in both classes, at which the population has `scores`."""
        if self.metric == "accuracy":
            return scores.clip(0, 1)
        balance = 4 * POSITIVE_SHARE * (1 - POSITIVE_SHARE)
        return (1 + scores / np.sqrt(balance + scores**2 * (1 - balance))) / 2


SCENARIOS = [
    Scenario(metric, group_count, seed_sds, gap)
    for metric, noise, gaps in [
        ("accuracy", [(0.01, 0.01), (0.03, 0.005)], (0.2, 0.14, 0.06, 0.04)),
        ("mcc", [(0.03, 0.03), (0.06, 0.01)], (0.25, 0.18, 0.12, 0.10)),
    ]
    for seed_sds in noise
    for group_count, gap in zip((12, 30, 200, 1000), gaps, strict=True)
] + [Scenario("accuracy", 1000, (0.003, 0.003), 0.02)]


def simulate_study(
    scenario: Scenario, seed_effects: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the replicates of two runs and of the first plus the gap, and the group sizes.

    `seed_effects` is runs x seeds, and standard normal.
    """
    group_sizes = generator.integers(1, 2 * scenario.mean_group_size, scenario.group_count)
    groups = np.repeat(np.arange(scenario.group_count), group_sizes)
    gold_labels = (generator.random(len(groups)) < POSITIVE_SHARE).astype(np.int64)
    effects = [generator.standard_normal(scenario.group_count)[groups]] + [
        generator.standard_normal((*shape, len(groups)), np.float32)
        for shape in ((), (2, 1), seed_effects.shape)
    ]
    difficulty = sum(
        share**0.5 * effect for share, effect in zip(VARIANCE_SHARES, effects, strict=True)
    )
    scores = scenario.expected_score + np.c_[list(scenario.seed_sds)] * seed_effects

    def resample_run(run: int, gap: float = 0, seed_count: int | None = None) -> np.ndarray:
        thresholds = ndtri(scenario.convert_to_accuracy(scores[run, :seed_count] + gap))
        predictions = gold_labels ^ (difficulty[run, :seed_count] >= thresholds[:, None])
        counts = [count_classes(gold_labels, predicted, 2, groups) for predicted in predictions]
        return score_counts(scenario.metric, resample_totals(np.stack(counts, 1))).T

    improved_replicates = resample_run(0, scenario.gap, POWER_SEED_COUNT)
    return resample_run(0), resample_run(1), improved_replicates, group_sizes


def is_rejected(comparison: Comparison) -> bool:
    # The interval is checked first because the exact test is slower.
    return not comparison.low <= 0 <= comparison.high and comparison.p_value < ALPHA


def is_rejected_by_welch(comparison: Comparison) -> bool:
    """The baseline: Welch's test alone, with degrees of freedom capped at those of the seeds."""
    variance = comparison.variance
    welch_denominator = sum(
        (seed.excess + seed.interaction) ** 2 / (seed.seed_count - 1) for seed in variance.seeds
    )
    max_degrees_of_freedom = sum(seed.seed_count - 1 for seed in variance.seeds)
    critical_value = -stdtrit(
        1 / max(welch_denominator / variance.total**2, 1 / max_degrees_of_freedom), ALPHA / 2
    )
    return bool(abs(comparison.difference) > critical_value * variance.total**0.5)


def measure_rates(scenario: Scenario, study_count: int) -> dict[tuple[str, int], float]:
    """Return each rate, keyed by its name and seed count, over `study_count` studies."""
    generator, outcomes = np.random.default_rng(0), defaultdict(list)
    # Quasi-random seed effects estimate the same rates as random ones, with less sampling error.
    quantiles = Halton(2 * max(SEED_COUNTS), rng=generator).random(study_count)
    for seed_effects in ndtri(quantiles).reshape(study_count, 2, -1):
        first_replicates, second_replicates, improved_replicates, group_sizes = simulate_study(
            scenario, seed_effects, generator
        )
        for seed_count in SEED_COUNTS:
            null_comparison = compare_replicates(
                first_replicates[:seed_count], second_replicates[:seed_count], group_sizes
            )
            _, low, high = compute_interval(
                first_replicates[:seed_count], METRIC_RANGES[scenario.metric]
            )
            for name, outcome in {
                "false positives": is_rejected(null_comparison),
                "Welch false positives": is_rejected_by_welch(null_comparison),
                "difference coverage": null_comparison.low <= 0 <= null_comparison.high,
                "mean coverage": low <= scenario.expected_score <= high,
            }.items():
                outcomes[name, seed_count].append(outcome)
        alternative_comparison = compare_replicates(
            improved_replicates, second_replicates[:POWER_SEED_COUNT], group_sizes
        )
        outcomes["power", POWER_SEED_COUNT].append(is_rejected(alternative_comparison))
        outcomes["Welch power", POWER_SEED_COUNT].append(
            is_rejected_by_welch(alternative_comparison)
        )
    return {key: float(np.mean(values)) for key, values in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="for each scenario")
    study_count = parser.parse_args().studies
    for index, scenario in enumerate(SCENARIOS):
        columns = defaultdict(list)
        for (name, _), rate in measure_rates(scenario, study_count).items():
            columns[name].append(f"{100 * rate:.1f}")
        cells = {
            "metric": scenario.metric,
            "groups": scenario.group_count,
            "seed sd": ", ".join(map(str, scenario.seed_sds)),
            "gap": scenario.gap,
        } | {name: " / ".join(rates) for name, rates in columns.items()}
        if index == 0:
            print("|", " | ".join(cells), "|\n" + "|---" * len(cells) + "|")
        print("|", " | ".join(map(str, cells.values())), "|", flush=True)


if __name__ == "__main__":
    main()
