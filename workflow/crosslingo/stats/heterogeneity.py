"""A test of whether one system's estimates differ between slices, such as languages."""

import numpy as np
from scipy.special import fdtrc

from crosslingo.stats.jackknife import compute_deviations
from crosslingo.stats.variance import MIN_VARIANCE, estimate_variance

MIN_SLICE_GROUPS = 50  # The smallest slice with which the test's level is simulated.


def compute_heterogeneity_p_value(replicates: np.ndarray) -> float:
    """Test that seeds x replicates x slices have equal means, allowing for shared rows and seeds.

    This is the ANOVA-type statistic of Brunner, Dette and Munk, on slices weighted by precision.
    """
    if np.isnan(replicates).any():
        return np.nan
    slice_variances = estimate_variance(replicates).examples
    if not slice_variances.any():
        return 1.0
    # The floor keeps a slice whose variance is underestimated from dominating.
    weights = 1 / np.maximum(slice_variances, np.median(slice_variances[slice_variances > 0]))
    weighted_mean = np.average(replicates, axis=2, weights=weights, keepdims=True)
    contrasts = (replicates - weighted_mean) * np.sqrt(weights / weights.max())

    components, seed_count = estimate_variance(contrasts), len(replicates)
    deviations = compute_deviations(contrasts).mean(0)
    covariance = deviations.T @ deviations
    seed_share = 0.0
    for seed in components.seeds:
        excess_variance = max(seed.observed.sum() - seed.interaction.sum(), 0)
        seed_covariance = np.cov(contrasts[:, 0], rowvar=False)
        covariance += (
            seed_covariance * excess_variance / max(np.trace(seed_covariance), MIN_VARIANCE)
        )
        seed_share = (excess_variance + seed.interaction.sum()) / max(
            np.trace(covariance), MIN_VARIANCE
        )
    total_variance = np.trace(covariance)
    if total_variance < MIN_VARIANCE:
        return 1.0
    numerator_dof = total_variance**2 / (covariance**2).sum()
    denominator_dof = 1 / max(seed_share / max(seed_count - 1, 1), 1 / (len(deviations) - 1))
    statistic = (contrasts[:, 0].mean(0) ** 2).sum() / total_variance
    return float(fdtrc(numerator_dof, numerator_dof * denominator_dof, statistic))
