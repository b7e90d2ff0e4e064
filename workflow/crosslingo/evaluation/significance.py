"""Derive conclusions from tests: minimum seed counts and multiple-testing correction."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from crosslingo.evaluation.confounds import describe_confounds
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import describe_interval
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.samples import Sample
from crosslingo.evaluation.table import Row
from crosslingo.stats.comparison import Comparison, adjust_holm, compare_replicates
from crosslingo.stats.heterogeneity import MIN_SLICE_GROUPS
from crosslingo.stats.intervals import ALPHA

TEST_COLUMNS = (
    "difference low high p_value p_holm n seeds conclusion interval_covers "
    "detectable_difference limited_by"
)


@dataclass(frozen=True)
class PairedTest:
    columns: Row
    comparison: Comparison
    lacks_seeds: bool


def _lacks_seeds(run: RunPredictions) -> bool:
    """Return whether `run` is stochastic (`seed` is not None) and has fewer than two seeds."""
    return run.system.seed is not None and len(run.seeds) < 2


def create_test(
    replicates: Mapping[RunPredictions, np.ndarray], groups: np.ndarray, **columns: Any
) -> PairedTest:
    """Test the first run's `replicates` against the second run's, or against 0 if it is alone."""
    first_replicates, *other_replicates = replicates.values()
    comparison = compare_replicates(
        first_replicates, other_replicates[0] if other_replicates else None, np.bincount(groups)
    )
    seeded_replicates = [
        values for run, values in replicates.items() if run.system.seed is not None
    ]
    columns |= describe_interval(min(seeded_replicates, key=len, default=first_replicates)) | {
        "n": len(groups)
    }
    return PairedTest(columns, comparison, any(map(_lacks_seeds, replicates)))


def compare_runs(
    evaluation: Evaluation,
    replicates: Mapping[RunPredictions, np.ndarray],
    groups: np.ndarray,
    **columns: Any,
) -> PairedTest:
    """Test the difference between two runs, and name them and their confounds."""
    first, second = replicates
    confounds = describe_confounds(evaluation, first.system, second.system)
    columns |= {"run_a": first.run, "run_b": second.run, "confounds": confounds}
    return create_test(replicates, groups, **first.keys, **columns)


def _select_conclusion(lacks_seeds: bool, p_holm: float, equivalence_p_holm: float = 1) -> str:
    if lacks_seeds:
        return "insufficient_seeds"
    # A difference within the margin does not matter to the user, even if it is significant.
    if equivalence_p_holm < ALPHA:
        return "equivalent"
    return "different" if p_holm < ALPHA else "inconclusive"


def _compute_equivalence_p_value(test: PairedTest) -> float:
    margin = test.columns.get("equivalence_margin")
    return test.comparison.compute_equivalence_p_value(margin) if margin else np.nan


def conclude_family(family: Iterable[PairedTest]) -> list[Row]:
    """Correct `family` for multiple testing, and return a row with `TEST_COLUMNS` for each test."""
    tests, rows = list(family), []
    p_values = adjust_holm(np.array([test.comparison.p_value for test in tests]))
    equivalence_p_values = adjust_holm(np.array(list(map(_compute_equivalence_p_value, tests))))
    for test, p_holm, equivalence_p_holm in zip(tests, p_values, equivalence_p_values, strict=True):
        comparison = test.comparison
        row = test.columns | {
            "difference": comparison.difference,
            "low": comparison.low,
            "high": comparison.high,
            "p_value": comparison.p_value,
            "p_holm": p_holm,
            "conclusion": _select_conclusion(test.lacks_seeds, p_holm, equivalence_p_holm),
        }
        if row["conclusion"] == "inconclusive":
            # Holm's threshold for the first test that was not rejected.
            alpha = ALPHA / max(int((p_values >= ALPHA).sum()), 1)
            detectable_difference = comparison.compute_detectable_difference(alpha)
            row["detectable_difference"] = (
                detectable_difference if detectable_difference < 1 else None
            )
            row["limited_by"] = "seeds" if comparison.is_limited_by_seeds(alpha) else "test_rows"
        rows.append(row)
    return rows


def conclude_run_tests(family: Iterable[tuple[RunPredictions, Row]]) -> list[Row]:
    """Correct a family of tests of single runs. A row whose `p_value` is None has no conclusion."""
    tests = list(family)
    p_values = adjust_holm(np.array([row["p_value"] for _, row in tests], dtype=float))
    return [
        run.keys
        | row
        | {
            "p_holm": p_holm,
            "conclusion": None
            if np.isnan(p_holm)
            else _select_conclusion(_lacks_seeds(run), p_holm),
        }
        for (run, row), p_holm in zip(tests, p_values, strict=True)
    ]


def align_large_samples(run: RunPredictions, samples: Iterable[Sample]) -> list[Sample]:
    """Keep the `samples` that a test of heterogeneity can use, on one index of groups."""
    large_samples = [sample for sample in samples if sample.group_count >= MIN_SLICE_GROUPS]
    return run.rows.align_groups(large_samples) if large_samples else []
