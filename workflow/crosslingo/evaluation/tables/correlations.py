"""Scores against the quality of a language's translations, and against a category's size."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.corpora.statistics import index_slices
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.significance import align_large_samples, conclude_run_tests
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.evaluation.tables.phenomena import compute_phenomena
from crosslingo.evaluation.tables.translation import QUALITY_COLUMNS, compute_translation_quality
from crosslingo.stats.correlation import compute_correlation
from crosslingo.stats.heterogeneity import compute_heterogeneity_p_value

MIN_POINT_COUNT = 8
SPEARMAN = Column(
    float, f"Spearman's rank correlation, which is tested from {MIN_POINT_COUNT} points on."
)


def _correlate_columns(rows: pl.DataFrame, first_column: str, second_column: str) -> Row:
    correlation = compute_correlation(list(rows[first_column]), list(rows[second_column]))
    return correlation if rows.height >= MIN_POINT_COUNT else correlation | {"p_value": None}


@declare_table(
    "quality_accuracy",
    title="Translation quality and accuracy",
    topic=Topic.TRANSLATION,
    row="run and translated language",
    description="The quality of a language's training translations beside the run's accuracy.",
    columns=define_columns(
        "run language bleu chrf accuracy task",
        **QUALITY_COLUMNS,
        accuracy=Column(float, "The mean of the language's row and column of the gold grid."),
    ),
)
def compute_quality_accuracy(evaluation: Evaluation) -> Iterator[Row]:
    qualities = compute_translation_quality(evaluation)
    for run in evaluation.crossed_runs:
        corpus = evaluation.find_corpus(run.task, run.system.train_on)
        if run.is_baseline or not corpus or not corpus.translators:
            continue
        with np.errstate(invalid="ignore"):
            cells = np.ma.masked_invalid(run.cells.correct.mean(0).sum(0) / run.cells.total.sum(0))
        accuracies = ((cells.mean(0) + cells.mean(1)) / 2).filled(np.nan)
        for language, accuracy in zip(run.cells.names, accuracies, strict=True):
            translator = corpus.translators.get(language, "")
            matches = qualities.filter(task=run.task, language=language, translator=translator)
            for quality in matches.iter_rows(named=True):
                yield quality | run.keys | {"accuracy": float(accuracy)}


@declare_table(
    "quality_correlation",
    title="Correlation of translation quality with accuracy",
    topic=Topic.TRANSLATION,
    row="run and measure",
    description="Over the translated languages, so without the source language.",
    columns=define_columns(
        "run measure languages pearson spearman p_value p_holm conclusion task",
        measure=Column(str, "`bleu` or `chrf`."),
        languages=Column(int, "The number of languages."),
        pearson=Column(float, "Pearson's correlation."),
        spearman=SPEARMAN,
    ),
)
def compute_quality_correlation(evaluation: Evaluation) -> list[Row]:
    points = compute_quality_accuracy(evaluation).drop_nulls("accuracy")
    points_by_run = points.partition_by("task", "run", as_dict=True)
    return conclude_run_tests(
        (
            run,
            {"measure": measure, "languages": rows.height}
            | _correlate_columns(rows, measure, "accuracy"),
        )
        for run in evaluation.crossed_runs
        if (rows := points_by_run.get((run.task, run.run))) is not None
        for measure in QUALITY_COLUMNS
    )


def _compute_variation_p_value(evaluation: Evaluation, run: RunPredictions) -> float:
    """Test whether MCC varies by category. Unlike accuracy, it ignores their label shares."""
    category_names = evaluation.get_category_names(run.task, run.corpus)
    samples = map(
        run.rows.select_sample, index_slices(run.rows.frame, "category", category_names).values()
    )
    scores = [
        run.score_sample(sample, ["mcc"])["mcc"] for sample in align_large_samples(run, samples)
    ]
    scores = [replicates for replicates in scores if not np.isnan(replicates).any()]
    return compute_heterogeneity_p_value(np.stack(scores, axis=-1)) if len(scores) > 1 else 1.0


@declare_table(
    "size_correlation",
    title="Correlation of a category's size with its score",
    topic=Topic.PHENOMENA,
    row="run and suite",
    description="Whether categories with more rows have higher scores in `phenomena`.",
    columns=define_columns(
        "run categories spearman p_value p_holm conclusion task corpus suite",
        categories=Column(int, "The number of categories that have a score."),
        spearman=SPEARMAN,
    ),
)
def compute_size_correlation(evaluation: Evaluation) -> list[Row]:
    points = compute_phenomena(evaluation).filter(by="category").drop_nulls("score")
    points_by_run, tests = points.partition_by("task", "corpus", "suite", "run", as_dict=True), []
    for run in evaluation.scored_runs:
        if (rows := points_by_run.get((run.task, run.corpus, run.suite, run.run))) is not None:
            correlation = _correlate_columns(rows, "n", "score")
            if correlation["p_value"] is not None:
                variation_p_value = _compute_variation_p_value(evaluation, run)
                correlation["p_value"] = max(correlation["p_value"], variation_p_value)
            tests.append((run, {"categories": rows.height} | correlation))
    return conclude_run_tests(tests)
