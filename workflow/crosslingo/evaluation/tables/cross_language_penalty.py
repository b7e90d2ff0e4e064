"""Whether pairs of texts in two languages are harder than the same pairs in one language."""

from collections.abc import Iterator

import numpy as np

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.run_pairs import (
    drop_repeated_pairs,
    iterate_corpus_pairs,
    iterate_declared_pairs,
)
from crosslingo.evaluation.significance import (
    TEST_COLUMNS,
    compare_runs,
    conclude_family,
    create_test,
)
from crosslingo.evaluation.table import Column, Row, Topic, declare_table


def _iterate_accuracies(
    evaluation: Evaluation,
) -> Iterator[tuple[RunPredictions, np.ndarray, np.ndarray]]:
    """Yield seeds x replicates of the mean accuracy on and off the diagonal of the grid.

    Each language has the same weight in both, so their difference does not reflect its difficulty.
    """
    for run in evaluation.crossed_runs:
        if run.kind != "control" and len(run.cells.names) > 1:
            accuracy = run.cells.compute_accuracy()
            is_diagonal = np.eye(len(run.cells.names), dtype=bool)
            yield run, accuracy[..., is_diagonal].mean(-1), accuracy[..., ~is_diagonal].mean(-1)


@declare_table(
    "cross_language_penalty",
    title="Cross-language penalty",
    topic=Topic.GRID,
    row="run",
    description="Same-language against mixed-language pairs, on the same gold items.",
    columns=define_columns(
        "task run corpus same_language mixed_language",
        TEST_COLUMNS,
        same_language=Column(float, "The mean accuracy with both texts in one language."),
        mixed_language=Column(float, "The mean accuracy with the texts in two languages."),
        difference=Column(float, "The penalty: `same_language` minus `mixed_language`."),
    ),
)
def compute_cross_language_penalty(evaluation: Evaluation) -> list[Row]:
    return conclude_family(
        create_test(
            {run: same_language - mixed_language},
            run.rows.all_rows.groups,
            **run.keys,
            same_language=same_language[:, 0].mean(),
            mixed_language=mixed_language[:, 0].mean(),
        )
        for run, same_language, mixed_language in _iterate_accuracies(evaluation)
    )


@declare_table(
    "penalty_comparisons",
    title="How training changes the cross-language penalty",
    topic=Topic.COMPARISONS,
    row="declared pair of runs, and pair of one system's training corpora",
    description="Paired tests of `cross_language_penalty`. A task's tests are one family.",
    columns=define_columns(
        "task corpus run_a run_b",
        TEST_COLUMNS,
        "confounds",
        difference=Column(float, "The penalty of `run_a` minus that of `run_b`."),
    ),
)
def compute_penalty_comparisons(evaluation: Evaluation) -> Iterator[Row]:
    penalties = {
        run: same_language - mixed_language
        for run, same_language, mixed_language in _iterate_accuracies(evaluation)
    }
    for runs in group_by(penalties, lambda run: run.task).values():
        pairs = [pair for _, pair in iterate_declared_pairs(evaluation, runs)]
        yield from conclude_family(
            compare_runs(
                evaluation, {run: penalties[run] for run in pair}, pair[0].rows.all_rows.groups
            )
            for pair in drop_repeated_pairs([*pairs, *iterate_corpus_pairs(evaluation, runs)])
        )
