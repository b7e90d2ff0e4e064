"""Misclassified rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import polars.selectors as cs

from crosslingo.evaluation.annotators import PREFIX
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.table import Column, Row, Topic, declare_table

SAMPLED_ERROR_COUNT = 10
TEXT = Column(str, "The text, or the first of a pair.")
LABEL = Column(str, "The correct class.")


@declare_table(
    "errors",
    title="Sampled errors",
    topic=Topic.ERRORS,
    row="sampled error",
    description=f"Up to {SAMPLED_ERROR_COUNT} random errors of each run's first seed, on the test "
    "rows of its own corpus if it has them.",
    columns=define_columns(
        "task run text text_pair language pair_language label predicted confidence corpus",
        text=TEXT,
        text_pair=Column(str, "The second text of a pair."),
        language=Column(str, "The language of `text`."),
        pair_language=Column(str, "The language of `text_pair`."),
        label=LABEL,
        predicted=Column(str, "The system's answer; empty if it could not be parsed."),
        confidence=Column(float, "The probability that the system gives its answer."),
    ),
)
def compute_errors(evaluation: Evaluation) -> Iterator[Row]:
    test_runs = [
        run for run in evaluation.scored_runs if run.suite == "test" and not run.is_baseline
    ]
    for suites in group_by(test_runs, lambda run: (run.task, run.run)).values():
        run = next((run for run in suites if run.corpus == run.system.train_on), suites[0])
        errors = run.seeds[0][0].read_rows().filter(pl.col("label").ne_missing(pl.col("predicted")))
        sampled_indices = np.random.default_rng(0).permutation(errors.height)[:SAMPLED_ERROR_COUNT]
        for row in errors[sampled_indices].iter_rows(named=True):
            yield row | run.keys | {"confidence": row.get(f"p_{row['predicted']}")}


@declare_table(
    "hard_sentences",
    title="Sentences that every model gets wrong",
    topic=Topic.ERRORS,
    row="such sentence",
    description="Candidates for a wrong label, in a test set of single texts that has phenomena, "
    "annotators or judgements of acceptability. Controls do not count.",
    columns=define_columns(
        "id text label category annotators_right task corpus",
        id=Column(str, "The sentence's id in its file."),
        text=TEXT,
        label=LABEL,
        category=Column(str, "Its linguistic phenomenon."),
        annotators_right=Column(int, "The number of annotators who gave the correct class."),
    ),
)
def compute_hard_sentences(evaluation: Evaluation) -> Iterator[Row]:
    test_runs = [
        run for run in evaluation.scored_runs if run.suite == "test" and run.kind != "control"
    ]
    for (task, corpus), runs in group_by(test_runs, lambda run: (run.task, run.corpus)).items():
        rows = runs[0].rows.frame
        annotations = rows.select(cs.starts_with(PREFIX, "category"))
        is_annotated = any(column.count() for column in annotations)
        is_judged = evaluation.plan.sections[task].task.preferred_label is not None
        if "text_pair" in rows.columns or not (is_annotated or is_judged):
            continue
        for run in runs:
            misclassified_rows = run.rows.frame.filter(run.compute_correctness().max(0) == 0)
            rows = rows.join(misclassified_rows, on="id", how="semi", maintain_order="left")
        annotator_columns = rows.select(cs.starts_with(PREFIX)).columns
        for row in rows.iter_rows(named=True):
            answers = [row[column] for column in annotator_columns if row[column] is not None]
            yield row | {
                "task": task,
                "corpus": corpus,
                "id": row["source_id"],
                "annotators_right": answers.count(row["label"]) if answers else None,
            }
