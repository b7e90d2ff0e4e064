"""Accuracy on a crossed suite, for each pair of languages."""

import polars as pl

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table

ACCURACY = Column(float, "The share of rows that are classified correctly.")


def _add_constants(cells: pl.DataFrame, constants: Row) -> pl.DataFrame:
    return cells.with_columns(**{name: pl.lit(value) for name, value in constants.items()})


def _concatenate_frames(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames or [pl.DataFrame()], how="vertical_relaxed")


@declare_table(
    "grid",
    title="Language pairs, by model",
    topic=Topic.GRID,
    row="model and pair of languages",
    description=(
        "The gold grid holds every gold item with its first text in one language and its second "
        "text in another, for all pairs of languages."
    ),
    columns=define_columns(
        "run encoder train_on seed premise_language hypothesis_language accuracy n low high",
        "task corpus",
        premise_language=Column(str, "The language of the first text."),
        hypothesis_language=Column(str, "The language of the second text."),
        accuracy=ACCURACY,
    ),
)
def compute_grid(evaluation: Evaluation) -> pl.DataFrame:
    return _concatenate_frames(
        [
            _add_constants(
                run.cells.select_seed(index).tabulate_cells(
                    "premise_language", "hypothesis_language"
                ),
                run.keys | {"seed": folds[0].system.seed},
            )
            for run in evaluation.crossed_runs
            if not run.is_baseline
            for index, folds in enumerate(run.seeds)
        ]
    )


@declare_table(
    "grid_mean",
    title="Language pairs, by run",
    topic=Topic.GRID,
    row="run and pair of languages, families or scripts",
    description="The gold grid, averaged over seeds.",
    columns=define_columns(
        "run kind by premise hypothesis accuracy low high approximate n",
        "task corpus interval_covers",
        by=Column(str, "What the cells are: `language`, `family` or `script`."),
        premise=Column(str, "The language, family or script of the first text."),
        hypothesis=Column(str, "The language, family or script of the second text."),
        accuracy=ACCURACY,
    ),
)
def compute_grid_mean(evaluation: Evaluation) -> pl.DataFrame:
    return _concatenate_frames(
        [
            _add_constants(
                cells.tabulate_cells("premise", "hypothesis"), run.keys | {"by": attribute}
            )
            for run in evaluation.crossed_runs
            for attribute in ("language", "family", "script")
            for cells in [run.cells if attribute == "language" else run.cells.merge_by(attribute)]
        ]
    )
