"""Baseline classifiers, which measure the score attainable without a pretrained model."""

from collections.abc import Callable

import numpy as np

from crosslingo.models.examples import Examples

Classify = Callable[[Examples], np.ndarray]
MAX_TRAINING_ROWS = 50_000  # A sample limits the fit to about a minute on a login node.


def fit_majority(training_set: Examples, class_count: int) -> Classify:
    assert training_set.label is not None
    priors = np.bincount(training_set.label, minlength=class_count) / len(training_set)
    return lambda examples: np.tile(priors, (len(examples), 1))


def fit_char_ngram(training_set: Examples, class_count: int, class_weights: bool) -> Classify:
    """Fit logistic regression on TF-IDF of each text column's character 1- to 4-grams."""
    from scipy.sparse import hstack
    from scipy.special import softmax
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    assert training_set.label is not None
    rows = np.random.default_rng(0).permutation(len(training_set))[:MAX_TRAINING_ROWS]
    if len(set(training_set.label[rows])) < 2:
        return fit_majority(training_set, class_count)
    vectorizers = [
        TfidfVectorizer(
            analyzer="char", ngram_range=(1, 4), max_features=100_000, sublinear_tf=True
        )
        for _ in training_set.text_columns
    ]
    features = [
        vectorizer.fit_transform([column[row] for row in rows])
        for vectorizer, column in zip(vectorizers, training_set.text_columns, strict=True)
    ]
    model = LogisticRegression(class_weight="balanced" if class_weights else None, max_iter=300)
    model.fit(hstack(features, format="csr"), training_set.label[rows])
    weights = np.split(model.coef_.T, np.cumsum([matrix.shape[1] for matrix in features])[:-1])

    def predict_probabilities(examples: Examples) -> np.ndarray:
        # Logits are additive over columns, so each distinct text is vectorized once.
        logits = model.intercept_
        for vectorizer, weight, column in zip(
            vectorizers, weights, examples.text_columns, strict=True
        ):
            text_indices: dict[str, int] = {}
            indices = [text_indices.setdefault(text, len(text_indices)) for text in column]
            logits = logits + (vectorizer.transform(list(text_indices)) @ weight)[indices]
        if logits.shape[1] == 1:
            logits = np.column_stack([np.zeros(len(logits)), logits])
        probabilities = np.zeros((len(logits), class_count))
        probabilities[:, model.classes_] = softmax(logits, axis=1)
        return probabilities

    return predict_probabilities
