"""Tests of a paired difference against the sampling of test rows and of seeds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crosslingo.stats.intervals import ALPHA
from crosslingo.stats.sign_flip import compute_sign_flip_p_value
from crosslingo.stats.variance import VarianceComponents, estimate_variance, floor_variance

POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    """A difference between means over seeds. Where it is undefined, every p-value is NaN."""

    replicates: np.ndarray
    group_shares: np.ndarray  # Each group's fraction of the rows.
    variance: VarianceComponents

    @property
    def difference(self) -> float:
        return float(self.replicates[0])

    @property
    def low(self) -> float:
        return self.difference - float(self.variance.compute_margin(ALPHA))

    @property
    def high(self) -> float:
        return 2 * self.difference - self.low

    @cached_property
    def p_value(self) -> float:
        return self._compute_p_value(null_value=0)

    def compute_equivalence_p_value(self, margin: float) -> float:
        """Two one-sided tests of the hypothesis that the difference is `margin` or more in size."""
        if abs(self.difference) >= margin:
            return 1.0
        return float(np.max([self._compute_p_value(bound) / 2 for bound in (-margin, margin)]))

    def compute_detectable_difference(self, alpha: float) -> float:
        """Return the smallest true difference that is found with probability `POWER`.

        NaN if the groups are too few for the exact test to reach `alpha`.
        """
        if 2.0 ** (1 - len(self.group_shares)) >= alpha:
            return np.nan
        return _compute_detectable_difference(self.variance, alpha)

    def is_limited_by_seeds(self, alpha: float) -> bool:
        """Whether doubling the seeds would add more power than doubling the test rows."""
        detectable_difference = self.compute_detectable_difference(alpha)
        is_exact_test_binding = self.variance.compute_margin(alpha) < abs(self.difference)
        if np.isnan(detectable_difference) or (is_exact_test_binding and self.p_value >= alpha):
            return False
        with_seeds, with_examples = (
            _compute_detectable_difference(variance, alpha)
            for variance in (self.variance.double_seeds(), self.variance.double_examples())
        )
        return with_seeds < with_examples

    def _compute_p_value(self, null_value: float) -> float:
        """Where the exact test applies, both tests must reject."""
        if np.isnan(self.low):
            return np.nan
        shifted_replicates = self.replicates - null_value
        # For accuracy, each group's difference in correct rows, divided by the number of rows.
        contributions = shifted_replicates[0] - (1 - self.group_shares) * shifted_replicates[1:]
        exact_p_value = compute_sign_flip_p_value(contributions) or 0.0
        return max(self.variance.compute_p_value(abs(shifted_replicates[0])), exact_p_value)


def _compute_detectable_difference(variance: VarianceComponents, alpha: float) -> float:
    return float(variance.compute_margin(alpha) + variance.compute_margin(2 * (1 - POWER)))


def compare_replicates(
    first: np.ndarray, second: np.ndarray | None, group_sizes: np.ndarray
) -> Comparison:
    """Compare two systems, each seeds x replicates on the same groups.

    If `second` is None, `first` is a difference within each seed, and is compared with 0.
    """
    replicates = first.mean(0) - (0 if second is None else second.mean(0))
    variance = floor_variance(estimate_variance(first, second), len(group_sizes))
    return Comparison(replicates, group_sizes / group_sizes.sum(), variance)


def adjust_holm(p_values: np.ndarray) -> np.ndarray:
    """Apply Holm's step-down correction to a family of tests. NaN values are skipped."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted_p_values = np.full(len(p_values), np.nan)
    adjusted_p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted_p_values.clip(max=1)
