"""Convert jackknife replicates to table columns."""

import numpy as np

from crosslingo.evaluation.table import Row
from crosslingo.stats.intervals import compute_interval
from crosslingo.stats.jackknife import MIN_RELIABLE_GROUPS, resample_totals
from crosslingo.stats.metrics import METRIC_RANGES


def resample_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return seeds x replicates of the mean of `values`, which is seeds x rows."""
    totals = np.stack([resample_totals(np.bincount(groups, seed_values)) for seed_values in values])
    with np.errstate(invalid="ignore"):
        return totals / resample_totals(np.bincount(groups))


def describe_interval(replicates: np.ndarray) -> Row:
    """Return the interval metadata columns for `replicates` (seeds x replicates x ...)."""
    seed_count, group_count = len(replicates), replicates.shape[1] - 1
    return {
        "seeds": seed_count,
        "approximate": group_count < MIN_RELIABLE_GROUPS,
        "interval_covers": "examples and seeds" if seed_count > 1 else "examples",
    }


def estimate_mean(replicates: np.ndarray, metric: str | None, column: str = "mean") -> Row:
    """Return the mean over seeds under `column`, with its interval and standard deviation.

    `replicates` is seeds x replicates. `metric` bounds the interval; it is None for a difference.
    """
    mean, low, high = compute_interval(replicates, METRIC_RANGES[metric] if metric else None)
    sd = float(replicates[:, 0].std(ddof=1)) if len(replicates) > 1 else None
    estimate = {column: float(mean), "low": float(low), "high": float(high), "sd": sd}
    return estimate | describe_interval(replicates)
