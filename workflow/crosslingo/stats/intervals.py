"""95% confidence intervals that cover the sampling of test rows and, with several seeds, seeds."""

import numpy as np
from scipy.special import stdtrit

from crosslingo.stats.variance import estimate_variance, floor_variance

ALPHA = 0.05


def compute_interval(
    replicates: np.ndarray, value_range: tuple[float, float] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean over seeds, and its bounds, for seeds x replicates x ....

    A score has a `value_range`, and a difference has none. The bounds are NaN if a replicate is.
    """
    mean, group_count = replicates[:, 0].mean(0), replicates.shape[1] - 1
    components = estimate_variance(replicates)
    if value_range is None:
        margin = floor_variance(components, group_count).compute_margin(ALPHA)
        return mean, mean - margin, mean + margin
    low, high = _compute_wilson_bounds(
        mean, components.compute_margin(ALPHA), group_count, value_range
    )
    # Macro-F1 is biased downwards where classes are rare, so also cover the bias-corrected value.
    bias = (group_count - 1) * (replicates[:, 1:].mean((0, 1)) - mean)
    low, high = low - np.maximum(bias, 0), high - np.minimum(bias, 0)
    return mean, np.clip(low, value_range[0], mean), np.clip(high, mean, value_range[1])


def _compute_wilson_bounds(
    mean: np.ndarray, margin: np.ndarray, group_count: int, value_range: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval at the sample size that `margin` implies (Korn and Graubard).

    At either end of `value_range` the margin is 0, and the sample size is `group_count`.
    """
    minimum, width = value_range[0], value_range[1] - value_range[0]
    share, margin = (mean - minimum) / width, margin / width
    variance = np.maximum(share * (1 - share), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        shrinkage = np.where(
            (variance < 1e-12) & ~np.isnan(margin),
            stdtrit(group_count - 1, ALPHA / 2) ** 2 / group_count,
            margin**2 / variance,
        )
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    half_width = np.sqrt(shrinkage * variance + shrinkage**2 / 4) / (1 + shrinkage)
    return minimum + width * (centre - half_width), minimum + width * (centre + half_width)
