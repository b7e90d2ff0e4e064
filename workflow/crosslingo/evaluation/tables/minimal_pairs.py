"""How often a system ranks the two texts of a minimal pair correctly."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.corpora.statistics import index_slices
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean, resample_means
from crosslingo.evaluation.predictions import Predictions
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.jackknife import index_groups

TIE_CREDIT = 0.5


def find_pairs(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the row indices of both members of each pair that is complete in `rows`."""
    pairs = (
        rows.with_row_index("row_index")
        .drop_nulls("minimal_pair")
        .group_by("minimal_pair", "language", maintain_order=True)
        .agg(
            first=pl.first("row_index"),
            second=pl.last("row_index"),
            is_complete=(pl.len() == 2) & (pl.n_unique("label") == 2),
        )
        .filter("is_complete")
    )
    return pairs["first"].to_numpy(), pairs["second"].to_numpy()


def _compute_credits(predictions: Predictions, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return 1 for a pair whose odds favour its own labels over the swapped ones, else 0.

    Odds, unlike one class's probability, still differ where that probability rounds to 1.
    """
    rows = predictions.read_rows()
    classes = rows["label"].unique().to_list()
    labels = rows["label"].cast(pl.Enum(classes)).to_physical().to_numpy()
    probabilities = rows.select(f"p_{name}" for name in classes).cast(pl.Float64).to_numpy()
    correct_likelihood = probabilities[first, labels[first]] * probabilities[second, labels[second]]
    swapped_likelihood = probabilities[first, labels[second]] * probabilities[second, labels[first]]
    return np.where(
        correct_likelihood == swapped_likelihood,
        TIE_CREDIT,
        correct_likelihood > swapped_likelihood,
    )


@declare_table(
    "minimal_pairs",
    title="Minimal pairs",
    topic=Topic.PHENOMENA,
    row="run, corpus of minimal pairs and category",
    description=(
        "A minimal pair is an acceptable sentence and a nearly identical unacceptable one. A "
        "system is right if it gives the acceptable one the higher odds of being acceptable. A tie "
        "counts half, so chance is 0.5."
    ),
    columns=define_columns(
        "run corpus category accuracy low high n ties",
        "task suite kind sd seeds approximate interval_covers",
        category=Column(str, "The linguistic phenomenon; empty for all pairs."),
        accuracy=Column(float, "The share of pairs that the system gets right."),
        n=Column(int, "The number of pairs."),
        ties=Column(float, "The share of pairs in which it prefers neither sentence."),
    ),
)
def compute_minimal_pairs(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        if "minimal_pair" not in run.rows.frame.columns:
            continue
        first_indices, second_indices = find_pairs(run.rows.frame)
        if not len(first_indices):
            continue
        credits = np.array(  # Seeds x folds x pairs.
            [
                [_compute_credits(fold, first_indices, second_indices) for fold in folds]
                for folds in run.seeds
            ]
        )
        category_names = evaluation.get_category_names(run.task, run.corpus)
        categories = index_slices(run.rows.frame[first_indices], "category", category_names)
        for category, indices in [(None, np.arange(len(first_indices))), *categories.items()]:
            groups = index_groups(run.rows.group_ids[first_indices[indices]])
            replicates = resample_means(credits[..., indices].mean(1), groups)
            tie_fraction = (credits[..., indices] == TIE_CREDIT).mean()
            keys = run.keys | {"category": category, "n": len(indices), "ties": tie_fraction}
            yield keys | estimate_mean(replicates, "accuracy", "accuracy")
