"""Classification metrics from counts by class, which can be summed over rows and resampled."""

import numpy as np

METRIC_RANGES = {"accuracy": (0, 1), "kappa": (-1, 1), "macro_f1": (0, 1), "mcc": (-1, 1)}


def count_classes(
    gold: np.ndarray,
    predicted: np.ndarray,
    class_count: int,
    group: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Count each class's true positives, gold labels and predictions: 3 x `class_count`.

    With `group` (0, 1, ...), the result has a leading axis of groups. A `predicted` of -1 is a
    missing prediction, which counts as incorrect.
    """
    shape = (1 if group is None else int(group.max()) + 1, class_count)
    offset = np.zeros(len(gold), np.int64) if group is None else group.astype(np.int64) * shape[1]
    weights = np.ones(len(gold)) if weights is None else weights
    counts = [
        np.bincount(offset + classes.clip(min=0), weights * mask, np.prod(shape)).reshape(shape)
        for classes, mask in ((gold, gold == predicted), (gold, 1), (predicted, predicted >= 0))
    ]
    return np.concatenate(counts) if group is None else np.stack(counts, axis=1)


def score_counts(metric: str, counts: np.ndarray) -> np.ndarray:
    """Score the last two axes of `counts`, from `count_classes`. NaN stands for undefined."""
    if metric not in METRIC_RANGES:
        raise ValueError(f"metric={metric!r} must be one of {', '.join(METRIC_RANGES)}.")
    true_positives, gold, predicted = np.moveaxis(np.asarray(counts, np.float64), -2, 0)
    row_count, correct_count = gold.sum(-1), true_positives.sum(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        if metric == "accuracy":
            return correct_count / row_count
        if metric == "macro_f1":
            # As in scikit-learn, the mean omits a class that is neither gold nor predicted.
            f1 = 2 * true_positives / (gold + predicted)
            return np.nansum(f1, -1) / np.count_nonzero(gold + predicted, -1)
        chance_agreement = (gold * predicted).sum(-1)
        if metric == "kappa":
            return (correct_count * row_count - chance_agreement) / (
                row_count**2 - chance_agreement
            )
        missing_count = row_count - predicted.sum(-1)
        gold_variance = row_count**2 - (gold**2).sum(-1)
        predicted_variance = row_count**2 - (predicted**2).sum(-1) - missing_count**2
        mcc = (correct_count * row_count - chance_agreement) / np.sqrt(
            gold_variance * predicted_variance
        )
    # Constant predictions score 0; constant gold labels leave the correlation undefined.
    return np.where(gold_variance == 0, np.nan, np.where(predicted_variance == 0, 0.0, mcc))


def compute_score(metric: str, gold: np.ndarray, predicted: np.ndarray) -> float:
    """Score `predicted` against `gold`, both arrays of class indices."""
    class_count = int(max(gold.max(initial=0), predicted.max(initial=0))) + 1
    return float(score_counts(metric, count_classes(gold, predicted, class_count)))
