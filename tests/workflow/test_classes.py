"""Corpora that are read separately must agree on their classes and inputs."""

import polars as pl
import pytest
from projects import Project, sample_sentences

from crosslingo.errors import UserError

STUDY = """
name: classes
classification:
  corpora:
    first: {train: first-train.tsv, test: first-test.tsv}
    second: SECOND
    both: {concat: [first, second]}
"""
TRAINING_CORPUS = "{train: second-train.tsv, test: second-test.tsv}"


def create_project(directory, second_labels, **second_columns):
    """The first word of a text determines its label."""
    texts = iter(sample_sentences(240, seed=0))
    for name, labels in {"first": ("Sport", "Travel"), "second": second_labels}.items():
        for split in ("train", "test"):
            rows = [
                (f"{word} {next(texts)}", label)
                for word, label in zip(("goal", "trip") * 30, labels * 30, strict=True)
            ]
            table = pl.DataFrame(rows, ["text", "label"], orient="row")
            table = table.with_columns(**second_columns) if name == "second" else table
            table.write_csv(directory / f"{name}-{split}.tsv", separator="\t")
    return Project(directory)


def test_labels_that_differ_in_case_are_one_class(tmp_path):
    project = create_project(tmp_path, ("sport", "TRAVEL"))
    summary = project.make_tables(STUDY.replace("SECOND", "{test: second-test.tsv}"))["summary"]
    scores = summary.filter(run="char-ngram/first", metric="accuracy")
    assert set(scores.filter(pl.col("mean") > 0.9)["corpus"]) == {"first", "second", "both"}


@pytest.mark.parametrize(
    ("labels", "columns", "message"),
    [
        (("sport", "travel"), {}, "Give both the same names"),
        (("good", "bad"), {}, "`evaluate_on`"),
        (("Sport", "Travel"), {"text_pair": "text"}, "One corpus has a pair of texts"),
    ],
)
def test_training_corpora_with_mismatched_labels_or_inputs_raise(
    tmp_path, labels, columns, message
):
    with pytest.raises(UserError, match=message):
        create_project(tmp_path, labels, **columns).make_results(
            STUDY.replace("SECOND", TRAINING_CORPUS)
        )
