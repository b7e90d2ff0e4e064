"""The variance of a mean over seeds, by source, and the margin of error that follows from it.

`python -m benchmarks.simulation` simulates the level, coverage and power of these margins.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from crosslingo.stats.jackknife import compute_deviations

MIN_P_VALUE = 1e-12
MIN_VARIANCE = 1e-24  # Anything smaller is rounding error.


@dataclass(frozen=True)
class SeedVariance:
    """The variance that one system's seeds add to their mean."""

    observed: np.ndarray
    interaction: np.ndarray  # The seed x example term, which the jackknife variance includes too.
    seed_count: int

    @property
    def excess(self) -> np.ndarray:
        return np.maximum(self.observed - self.interaction, 0)


@dataclass(frozen=True)
class VarianceComponents:
    """The variance components of one system's mean score, or of a difference of two means."""

    examples: np.ndarray
    example_degrees_of_freedom: np.ndarray
    seeds: tuple[SeedVariance, ...]  # One for each system with several seeds.

    @property
    def total(self) -> np.ndarray:
        return self.examples + sum(seed.excess for seed in self.seeds)

    def compute_margin(self, alpha: float) -> np.ndarray:
        """Return the half-width of the interval with confidence 1 - `alpha`."""
        if len(self.seeds) == 2:
            return -stdtrit(self._compute_pair_degrees_of_freedom(), alpha / 2) * self.total**0.5
        example_factor = stdtrit(self.example_degrees_of_freedom, alpha / 2) ** 2
        if not self.seeds:
            return np.sqrt(example_factor * self.examples)
        # Banerjee's interval: each component has its own critical value.
        (seed,) = self.seeds
        seed_term = stdtrit(seed.seed_count - 1, alpha / 2) ** 2 * seed.observed
        example_term = example_factor * np.maximum(self.examples - seed.interaction, 0)
        return np.sqrt(np.maximum(seed_term + example_term, example_factor * self.examples))

    def compute_p_value(self, distance: float) -> float:
        """Return the alpha at which the margin equals `distance`. For scalar components."""
        if distance <= MIN_VARIANCE**0.5:
            return 1.0
        if self.compute_margin(MIN_P_VALUE) <= distance:
            return MIN_P_VALUE
        log_alpha = brentq(
            lambda log_alpha: self.compute_margin(np.exp(log_alpha)) - distance,
            np.log(MIN_P_VALUE),
            0,
            xtol=1e-8,
        )
        return float(np.exp(log_alpha))

    def double_seeds(self) -> VarianceComponents:
        """Extrapolate to twice as many seeds."""
        interaction = sum(seed.interaction for seed in self.seeds)
        return replace(
            self,
            examples=np.maximum(self.examples - interaction / 2, self.examples / 2),
            seeds=tuple(
                SeedVariance(seed.observed / 2, seed.interaction / 2, seed.seed_count * 2)
                for seed in self.seeds
            ),
        )

    def double_examples(self) -> VarianceComponents:
        """Extrapolate to twice as many groups."""
        seeds = tuple(
            SeedVariance(seed.excess + seed.interaction / 2, seed.interaction / 2, seed.seed_count)
            for seed in self.seeds
        )
        return VarianceComponents(self.examples / 2, self.example_degrees_of_freedom * 2, seeds)

    def _compute_pair_degrees_of_freedom(self) -> np.ndarray:
        """From `seed_count - 1`, if one system's seeds dominate the variance, to three times that.

        With two seeds, Satterthwaite's formula rejects up to 11% of true null hypotheses. The
        constants here keep that rate near 5% at every ratio of the components.
        """
        first, second = (seed.excess + seed.interaction for seed in self.seeds)
        seed_count = min(seed.seed_count for seed in self.seeds)
        imbalance = np.minimum(np.abs(first - second) / np.maximum(self.total, MIN_VARIANCE), 1)
        divisor = np.maximum(imbalance ** min((seed_count - 1) / 3, 1), 1 / 3)
        return np.minimum((seed_count - 1) / divisor, self.example_degrees_of_freedom)


def estimate_variance(first: np.ndarray, second: np.ndarray | None = None) -> VarianceComponents:
    """Decompose the variance of the mean of `first`, less that of `second` if it is given.

    Each is seeds x replicates x ..., on the same groups. Seeds are independent between the two.
    """
    mean_deviations, seeds = np.zeros(()), []
    for sign, replicates in [(1, first)] if second is None else [(1, first), (-1, second)]:
        deviations, seed_count = compute_deviations(replicates), len(replicates)
        mean_deviations = mean_deviations + sign * deviations.mean(0)
        if seed_count > 1:
            observed = replicates[:, 0].var(0, ddof=1) / seed_count
            interaction = deviations.var(0, ddof=1).sum(0) / seed_count
            seeds.append(SeedVariance(observed, interaction, seed_count))
    squares = mean_deviations**2
    variance, group_count = squares.sum(0), len(squares)
    # Satterthwaite's formula: a variance that comes from few of the groups is itself uncertain.
    with np.errstate(divide="ignore", invalid="ignore"):
        degrees_of_freedom = np.fmin(
            2 * variance**2 / squares.var(0) / group_count, group_count - 1
        )
    example_variance = np.where(variance < MIN_VARIANCE, 0, variance)
    return VarianceComponents(example_variance, degrees_of_freedom, tuple(seeds))


def floor_variance(components: VarianceComponents, group_count: int) -> VarianceComponents:
    """Replace a difference's variance of 0 by the variance that one discordant group would give.

    Agreement on every group of a sample does not imply agreement on the population.
    """
    is_zero = components.examples == 0
    degrees_of_freedom = np.where(
        is_zero, min(2, group_count - 1), components.example_degrees_of_freedom
    )
    examples = np.where(is_zero, group_count**-2.0, components.examples)
    return VarianceComponents(examples, degrees_of_freedom, components.seeds)
