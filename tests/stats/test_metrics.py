import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from crosslingo.stats.metrics import compute_score, count_classes, score_counts


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(-1, 6)), min_size=2).filter(
        lambda rows: len({gold for gold, _ in rows}) > 1
    )
)
def test_metrics_equal_scikit_learn_with_missing_predictions(rows):
    gold, predicted_labels = np.array(rows).T
    classes = sorted({*gold, *predicted_labels} - {-1})
    expected = {
        "accuracy": metrics.accuracy_score(gold, predicted_labels),
        "mcc": metrics.matthews_corrcoef(gold, predicted_labels),
        "kappa": metrics.cohen_kappa_score(gold, predicted_labels),
        "macro_f1": metrics.f1_score(gold, predicted_labels, labels=classes, average="macro"),
    }
    actual = {metric: compute_score(metric, gold, predicted_labels) for metric in expected}
    assert actual == pytest.approx(expected)


def test_mcc_is_undefined_for_constant_labels_and_zero_for_constant_predictions():
    assert np.isnan(compute_score("mcc", np.array([1, 1]), np.array([0, 1])))
    assert compute_score("mcc", np.array([0, 1]), np.array([1, 1])) == 0


def test_count_classes_by_group_omits_rows_of_weight_zero():
    gold, predicted_labels, group = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 1, 0]])
    counts = count_classes(gold, predicted_labels, 2, group, weights=np.array([1, 1, 1, 0]))
    assert counts.tolist() == [[[0, 0], [0, 1], [1, 0]], [[1, 1], [1, 1], [1, 1]]]


@pytest.mark.parametrize("metric", ["f1", "MCC", ""])
def test_score_counts_rejects_an_unknown_metric(metric):
    with pytest.raises(ValueError, match="must be one of accuracy, kappa, macro_f1, mcc"):
        score_counts(metric, np.ones((3, 2)))
