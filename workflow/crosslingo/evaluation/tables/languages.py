"""Scores in each language, and their unweighted mean."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.table import Column, Row, Topic, declare_table

SCORE_COLUMNS = "metric mean low high n sd seeds approximate interval_covers kind system train_on"


@declare_table(
    "by_language",
    title="Scores by language",
    topic=Topic.LANGUAGES,
    row="run, suite, language and metric",
    description=(
        "Each language is scored on all of its rows. A pair of texts counts only if both are in "
        "the language."
    ),
    columns=define_columns("task run corpus suite language", SCORE_COLUMNS),
)
def compute_by_language(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        for language, sample in run.rows.by_language.items():
            keys = run.keys | {"language": language, "n": len(sample)}
            for metric, replicates in run.score_sample(sample).items():
                yield keys | {"metric": metric} | estimate_mean(replicates, metric)


@declare_table(
    "same_language_average",
    title="Same-language average",
    topic=Topic.LANGUAGES,
    row="run, suite with several languages, and metric",
    description=(
        "The mean of the scores in `by_language`, in which every language has the same weight. "
        "Papers on XNLI report this as the average."
    ),
    columns=define_columns(
        "task run corpus suite languages",
        SCORE_COLUMNS,
        languages=Column(int, "The number of languages."),
    ),
)
def compute_same_language_average(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        samples = list(run.rows.by_language.values())
        if len(samples) < 2:
            continue
        totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
        for sample in run.rows.align_groups(samples):
            for metric, replicates in run.score_sample(sample).items():
                totals[metric] = totals[metric] + replicates
        keys = run.keys | {"languages": len(samples), "n": sum(map(len, samples))}
        for metric, total in totals.items():
            yield keys | {"metric": metric} | estimate_mean(total / len(samples), metric)
