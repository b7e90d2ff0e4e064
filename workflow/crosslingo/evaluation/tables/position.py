"""Whether a language is harder as the first text of a pair than as the second."""

from collections.abc import Iterator

import numpy as np

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import describe_interval, estimate_mean
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.significance import conclude_run_tests
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.heterogeneity import compute_heterogeneity_p_value
from crosslingo.stats.variance import estimate_variance


def _iterate_margins(
    evaluation: Evaluation,
) -> Iterator[tuple[RunPredictions, np.ndarray, np.ndarray]]:
    """Yield seeds x replicates x languages of the accuracy as the first and the second text."""
    for run in evaluation.crossed_runs:
        if not run.is_baseline and len(run.cells.names) > 1:
            accuracy = np.ma.masked_invalid(run.cells.compute_accuracy())
            yield run, accuracy.mean(-1).filled(np.nan), accuracy.mean(-2).filled(np.nan)


@declare_table(
    "position",
    title="Languages as premise and as hypothesis",
    topic=Topic.GRID,
    row="run and language",
    description="The mean of the language's row of the gold grid, against that of its column.",
    columns=define_columns(
        "run language as_premise as_hypothesis difference low high approximate",
        "task corpus interval_covers",
        as_premise=Column(float, "The mean accuracy with the first text in this language."),
        as_hypothesis=Column(float, "The mean accuracy with the second text in this language."),
        difference=Column(float, "`as_premise` minus `as_hypothesis`."),
    ),
)
def compute_position(evaluation: Evaluation) -> Iterator[Row]:
    for run, as_premise, as_hypothesis in _iterate_margins(evaluation):
        for index, language in enumerate(run.cells.names):
            yield {
                **run.keys,
                "language": language,
                "as_premise": as_premise[:, 0, index].mean(),
                "as_hypothesis": as_hypothesis[:, 0, index].mean(),
                **estimate_mean((as_premise - as_hypothesis)[..., index], None, "difference"),
            }


@declare_table(
    "position_effect",
    title="Position effect",
    topic=Topic.GRID,
    row="run",
    description="Whether the differences in `position` are larger than noise.",
    columns=define_columns(
        "run mean_absolute noise p_value p_holm conclusion interval_covers task corpus",
        mean_absolute=Column(float, "The mean absolute difference over the languages."),
        noise=Column(float, "Its expected value if the position has no effect."),
    ),
)
def compute_position_effect(evaluation: Evaluation) -> list[Row]:
    rows = []
    for run, as_premise, as_hypothesis in _iterate_margins(evaluation):
        differences = as_premise - as_hypothesis
        standard_errors = np.sqrt(estimate_variance(differences).total)
        effect = {
            "mean_absolute": np.abs(differences[:, 0].mean(0)).mean(),
            "noise": standard_errors.mean() * np.sqrt(2 / np.pi),  # The half-normal mean.
            # The differences sum to 0, so they are all equal only if they are all 0.
            "p_value": compute_heterogeneity_p_value(differences),
        }
        rows.append((run, effect | describe_interval(differences)))
    return conclude_run_tests(rows)
