"""The difference between each run and the annotators, on the rows that the run was tested on."""

from collections.abc import Iterator

import numpy as np

from crosslingo.corpora.statistics import index_slices
from crosslingo.evaluation.annotators import encode_answers, score_answers, select_answered
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.samples import Sample
from crosslingo.evaluation.significance import align_large_samples, conclude_run_tests
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.heterogeneity import compute_heterogeneity_p_value


def _select_samples(evaluation: Evaluation, run: RunPredictions) -> dict[str | None, Sample]:
    """Return the annotated rows: all of them under None, and those of each category."""
    answers = list(encode_answers(run.rows).values())
    if run.is_baseline or not answers:
        return {}
    category_names = evaluation.get_category_names(run.task, run.corpus)
    slices = index_slices(run.rows.frame, "category", category_names)
    return {
        category: sample
        for category, indices in [(None, run.rows.all_rows.row_indices), *slices.items()]
        if (sample := select_answered(run.rows, indices, answers))
    }


def _score_run_and_annotators(run: RunPredictions, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    answers = list(encode_answers(run.rows).values())
    return run.score_sample(sample, ["mcc"])["mcc"], score_answers(sample, answers, ["mcc"])["mcc"]


@declare_table(
    "annotator_gap",
    title="Gap to the annotators",
    topic=Topic.ANNOTATORS,
    row="run, suite and category",
    description="A run against the annotators, on the annotated rows that the run was tested on.",
    columns=define_columns(
        "run category mcc annotators_mcc difference low high approximate n",
        "task corpus suite interval_covers",
        category=Column(str, "The linguistic phenomenon; empty for all rows."),
        mcc=Column(float, "The run's MCC."),
        annotators_mcc=Column(float, "The annotators' mean MCC."),
        difference=Column(float, "`mcc` minus `annotators_mcc`."),
    ),
)
def compute_annotator_gap(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        for category, sample in _select_samples(evaluation, run).items():
            run_mcc, human_mcc = _score_run_and_annotators(run, sample)
            yield {
                **run.keys,
                "category": category,
                "mcc": run_mcc[:, 0].mean(),
                "annotators_mcc": human_mcc[0, 0],
                **estimate_mean(run_mcc - human_mcc, None, "difference"),
                "n": len(sample),
            }


@declare_table(
    "annotator_gap_variation",
    title="Variation of the gap between categories",
    topic=Topic.ANNOTATORS,
    row="run and suite",
    description="Whether the run's MCC, and its gap to the annotators, both vary by category.",
    columns=define_columns(
        "run categories p_value p_holm conclusion task corpus suite",
        categories=Column(int, "The number of categories that are large enough to be tested."),
    ),
)
def compute_annotator_gap_variation(evaluation: Evaluation) -> list[Row]:
    rows = []
    for run in evaluation.scored_runs:
        samples = [sample for name, sample in _select_samples(evaluation, run).items() if name]
        scores = [
            (run_mcc, run_mcc - human_mcc)
            for sample in align_large_samples(run, samples)
            for run_mcc, human_mcc in [_score_run_and_annotators(run, sample)]
            if not np.isnan(run_mcc - human_mcc).any()
        ]
        if len(scores) > 1:
            # The gap of a constant predictor varies too, because the annotators' MCC does.
            p_value = max(map(compute_heterogeneity_p_value, np.stack(scores, axis=-1)))
            rows.append((run, {"categories": len(scores), "p_value": p_value}))
    return conclude_run_tests(rows)
