"""Turns sentence log-probabilities into binary judgements."""

from dataclasses import dataclass

import numpy as np

from crosslingo.stats.metrics import compute_score, score_counts

# Each maps token counts to the divisor of the log-probability. `penalty` is Lau et al.'s PenLP.
LENGTH_NORMALIZATIONS = frozendict(
    mean=lambda token_counts: token_counts,
    penalty=lambda token_counts: ((5 + token_counts) / 6) ** 0.8,
    sum=lambda token_counts: 1,
)


@dataclass(frozen=True)
class ThresholdClassifier:
    """Takes arrays with a row per sentence: its log-probability and its token count."""

    normalization: str
    threshold: float
    scale: float  # The standard deviation of the normalized training scores.

    def compute_logits(self, scores: np.ndarray) -> np.ndarray:
        """Return a logit for each row of `scores`, positive if the sentence is acceptable."""
        return (_normalize_scores(scores, self.normalization) - self.threshold) / self.scale


def _normalize_scores(scores: np.ndarray, normalization: str) -> np.ndarray:
    return scores[:, 0] / LENGTH_NORMALIZATIONS[normalization](scores[:, 1])


def find_best_threshold(values: np.ndarray, is_positive: np.ndarray, metric: str) -> float:
    """Return the threshold for which `values > threshold` maximizes `metric`."""
    unique_values, indices = np.unique(values, return_inverse=True)
    thresholds = np.r_[
        unique_values[0] - 1, (unique_values[:-1] + unique_values[1:]) / 2, unique_values[-1] + 1
    ]
    counts = np.zeros((len(thresholds), 2))
    np.add.at(counts, (indices + 1, is_positive.astype(int)), 1)
    counts_below = counts.cumsum(axis=0)
    counts_above = counts_below[-1] - counts_below
    true_positives = np.column_stack([counts_below[:, 0], counts_above[:, 1]])
    predicted_counts = np.column_stack([counts_below.sum(axis=1), counts_above.sum(axis=1)])
    scores = score_counts(
        metric, np.stack([true_positives, counts_below + counts_above, predicted_counts], axis=1)
    )
    return float(thresholds[np.nan_to_num(scores, nan=-1).argmax()])


def fit_threshold_classifier(
    train_scores: np.ndarray,
    train_is_positive: np.ndarray,
    dev_scores: np.ndarray,
    dev_is_positive: np.ndarray,
    metric: str,
) -> ThresholdClassifier:
    """Fit each normalization's threshold on train, and select the normalization on dev."""

    def fit_normalization(normalization: str) -> ThresholdClassifier:
        values = _normalize_scores(train_scores, normalization)
        threshold = find_best_threshold(values, train_is_positive, metric)
        return ThresholdClassifier(normalization, threshold, float(values.std()) or 1.0)

    def score_on_dev(classifier: ThresholdClassifier) -> float:
        predicted = classifier.compute_logits(dev_scores) > 0
        return np.nan_to_num(compute_score(metric, dev_is_positive, predicted), nan=-1)

    return max(map(fit_normalization, LENGTH_NORMALIZATIONS), key=score_on_dev)
