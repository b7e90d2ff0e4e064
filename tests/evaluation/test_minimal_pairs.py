"""A classifier's preference between the two sentences of a minimal pair."""

import polars as pl
import pytest
from scored_studies import read_predictions, replace_predictions, score_study

STUDY = """
name: pairs
acceptability:
  corpora:
    judged: {path: judged.tsv, folds: 2, language: en}
    pairs: {test: pairs.jsonl, language: en}
"""
# Each pair's category, and the probability of `unacceptable` for its good and its bad sentence.
PROBABILITIES = [
    ("agreement", 0.6, 0.9),  # Correct, although `sentence_good` is misclassified.
    ("agreement", 1e-12, 1e-10),  # Correct, although both round to an acceptability of 1.
    ("agreement", 0.3, 0.3),
    ("islands", 0.2, 0.1),
    ("islands", None, 0.9),
    ("islands", 0.1, 0.8),
]


@pytest.fixture
def project(empty_project):
    pl.DataFrame(
        {
            "sentence_good": f"surely the {index} poets sing",
            "sentence_bad": f"never the {index} poets sings",
            "category": category,
        }
        for index, (category, _, _) in enumerate(PROBABILITIES)
    ).write_ndjson(empty_project.directory / "pairs.jsonl")
    empty_project.make_results(STUDY)
    return empty_project


def test_pair_is_correct_if_acceptable_sentence_has_higher_odds(project):
    probability_by_text = {
        text.format(index): probability
        for index, (_, *pair) in enumerate(PROBABILITIES)
        for text, probability in zip(
            ["surely the {} poets sing", "never the {} poets sings"], pair, strict=True
        )
    }
    probability = pl.col("text").replace_strict(
        probability_by_text, default=0.5, return_dtype=pl.Float32
    )
    replace_predictions(
        project,
        "char-ngram/judged",
        lambda rows: rows.with_columns(p_unacceptable=probability, p_acceptable=1 - probability),
    )
    scores = score_study(project)["minimal_pairs"]
    assert scores.filter(run="char-ngram/judged")["category", "accuracy", "n"].rows() == [
        (None, pytest.approx(3.5 / 6), 6),
        ("agreement", pytest.approx(2.5 / 3), 3),
        ("islands", pytest.approx(1 / 3), 3),
    ]
    assert set(scores.filter(run="majority/judged")["accuracy", "ties"].rows()) == {(0.5, 1.0)}
    (rows,) = read_predictions(project, "acceptability", "majority/judged", "pairs", "test")
    assert rows["minimal_pair"].n_unique() == 6
