"""Scores by linguistic phenomenon and by sentence length, systems beside annotators."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.corpora.statistics import index_slices
from crosslingo.evaluation.annotators import (
    encode_answers,
    find_majority,
    score_answers,
    select_answered,
)
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.samples import Sample, SuiteRows
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.metrics import count_classes, score_counts

MAX_WORDS_BY_BAND = frozendict({"1-4": 4, "5-6": 6, "7-8": 8, "9-10": 10, "11-14": 14})
LAST_BAND = "15+"

type Slices = dict[tuple[str, str], np.ndarray]  # Row indices by column and value.


def _index_phenomena(evaluation: Evaluation, run: RunPredictions, rows: SuiteRows) -> Slices:
    frame = rows.frame
    if (
        "text" in frame.columns
        and (words := evaluation.tokenize_texts(run.task, frame)) is not None
    ):
        bands = np.searchsorted(list(MAX_WORDS_BY_BAND.values()), words.list.len().to_numpy())
        frame = frame.with_columns(length=pl.Series([*MAX_WORDS_BY_BAND, LAST_BAND]).gather(bands))
    category_names = evaluation.get_category_names(run.task, run.corpus)
    return {
        (column, value): row_indices
        for column in ("category", "subtype", "length")
        for value, row_indices in index_slices(frame, column, category_names).items()
    }


def _list_metrics(run: RunPredictions) -> list[str]:
    return list(dict.fromkeys([run.metrics[0], "mcc", "accuracy"]))


def _describe_scores(scores: dict[str, np.ndarray], sample: Sample) -> Row:
    metric = next(iter(scores))
    means = {name: scores[name][:, 0].mean() for name in ("mcc", "accuracy")}
    estimate = estimate_mean(scores[metric], metric, "score")
    return means | estimate | {"metric": metric, "n": len(sample)}


def _compute_fold_mean(run: RunPredictions, sample: Sample) -> object:
    if "fold" not in run.rows.frame.columns:
        return None
    folds = run.rows.frame["fold"].to_numpy()[sample.row_indices]
    scores: list[float] = []
    for model in (model for seed in run.seeds for model in seed):
        predicted = model.predicted[sample.row_indices]
        counts = count_classes(sample.labels, predicted, run.rows.class_count, folds)
        scores.extend(score_counts(run.metrics[0], counts[np.unique(folds)]))
    return pl.Series(scores, dtype=pl.Float64).drop_nans().mean()


def _read_annotated_rows(evaluation: Evaluation, run: RunPredictions) -> SuiteRows:
    """Annotators are scored on all of a cross-validated corpus, also on rows no fold tests."""
    corpus = evaluation.find_corpus(run.task, run.corpus)
    if corpus and corpus.fold_count:
        return evaluation.results.read_suite_rows(((corpus.splits["all"], None),))
    return run.rows


def _list_annotator_scores(evaluation: Evaluation, run: RunPredictions) -> Iterator[Row]:
    rows = _read_annotated_rows(evaluation, run)
    answers = encode_answers(rows)
    panels = {f"annotator {number}": [answer] for number, answer in answers.items()}
    if len(answers) > 1:
        panels["annotators' mean"] = list(answers.values())
        panels["annotators' majority"] = [find_majority(list(answers.values()))]
    for key, row_indices in (_index_phenomena(evaluation, run, rows) if panels else {}).items():
        for name, panel in panels.items():
            if sample := select_answered(rows, row_indices, panel):
                scores = _describe_scores(score_answers(sample, panel, _list_metrics(run)), sample)
                yield (
                    run.keys
                    | scores
                    | {"by": key[0], "value": key[1], "run": name, "kind": "human"}
                )


@declare_table(
    "phenomena",
    title="Scores by phenomenon",
    topic=Topic.PHENOMENA,
    row="run or annotator, suite and slice",
    description=(
        "A row counts in each of its categories. Rows that were never annotated with phenomena "
        "are left out, and those annotated with none form the slice `(none)`."
    ),
    columns=define_columns(
        "by value run kind mcc low high approximate fold_mean accuracy n",
        "task corpus suite metric score interval_covers",
        by=Column(str, "What defines the slice: `category`, `subtype` or `length` in words."),
        value=Column(str, "The slice."),
        mcc=Column(float, "The Matthews correlation coefficient."),
        accuracy=Column(float, "The share of rows that are classified correctly."),
        fold_mean=Column(float, "The mean of the single folds' scores on `metric`."),
        score=Column(float, "The score on the task's leading `metric`; `low` and `high` bound it."),
    ),
)
def compute_phenomena(evaluation: Evaluation) -> Iterator[Row]:
    runs_by_suite = group_by(evaluation.scored_runs, lambda run: (run.task, run.corpus, run.suite))
    for suite_runs in runs_by_suite.values():
        for rows, runs in group_by(suite_runs, lambda run: run.rows).items():
            for (column, value), indices in _index_phenomena(evaluation, runs[0], rows).items():
                sample = rows.select_sample(indices)
                for run in runs:
                    yield {
                        **run.keys,
                        **_describe_scores(run.score_sample(sample, _list_metrics(run)), sample),
                        "by": column,
                        "value": value,
                        "fold_mean": _compute_fold_mean(run, sample),
                    }
        yield from _list_annotator_scores(evaluation, suite_runs[0])
