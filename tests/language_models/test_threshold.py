import numpy as np
import pytest
from sklearn.metrics import accuracy_score, matthews_corrcoef

from crosslingo.language_models.threshold import find_best_threshold, fit_threshold_classifier


@pytest.mark.parametrize(
    ("metric", "compute_metric"), [("mcc", matthews_corrcoef), ("accuracy", accuracy_score)]
)
def test_find_best_threshold_matches_exhaustive_search(metric, compute_metric):
    random = np.random.default_rng(0)
    is_positive = random.random(80) < 0.7
    values = (random.normal(size=80) + is_positive).round(1)
    expected = max(compute_metric(is_positive, values >= value) for value in values)
    threshold = find_best_threshold(values, is_positive, metric)
    assert compute_metric(is_positive, values > threshold) == pytest.approx(expected)


@pytest.mark.parametrize("expected", ["mean", "sum"])
def test_normalization_is_selected_on_dev(expected):
    # Every normalization separates the training rows, which all have 10 tokens.
    train_scores, is_positive = np.array([[-20, 10], [-40, 10]]), np.array([True, False])
    dev_scores = {"mean": [[-100, 50], [-8, 2]], "sum": [[-20, 2], [-40, 50]]}[expected]
    classifier = fit_threshold_classifier(
        train_scores, is_positive, np.array(dev_scores), is_positive, "mcc"
    )
    assert classifier.normalization == expected
    assert classifier.threshold == {"mean": -3, "sum": -30}[expected]
