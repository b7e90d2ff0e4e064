"""Correlation over a few languages or categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import PermutationMethod, pearsonr, rankdata


def compute_correlation(first: Sequence[Any], second: Sequence[Any]) -> dict[str, object]:
    """Pearson's and Spearman's coefficients, and a two-sided permutation test of Spearman's.

    The usual t approximation gives p = 0 to three monotonic points.
    """
    x, y = np.array(first, dtype=float), np.array(second, dtype=float)
    if len(x) < 3 or np.ptp(x) < 1e-12 or np.ptp(y) < 1e-12:
        return dict.fromkeys(("pearson", "spearman", "p_value"))
    spearman = pearsonr(rankdata(x), rankdata(y), method=PermutationMethod(rng=0))
    return {
        "pearson": float(pearsonr(x, y).statistic),
        "spearman": float(spearman.statistic),
        "p_value": float(spearman.pvalue),
    }
