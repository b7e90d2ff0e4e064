"""Seeded samples and two-way divisions. An item's translations are never separated."""

import numpy as np
import polars as pl

from crosslingo.corpora.groups import select_item_rows
from crosslingo.corpora.keys import hash_rows, hash_texts


def _shuffle_items(
    rows: pl.DataFrame, source_language: str, by_group: bool, *salt: object
) -> pl.DataFrame:
    """One row for each item, in an order that depends on the texts and `salt` alone."""
    items = select_item_rows(rows, source_language)
    keys = [hash_rows(items, *salt)]
    if by_group:
        keys.append(hash_texts(items["group"].cast(pl.String), *salt))
    return items.select("item", "group")[np.lexsort(keys)]


def sample_items(
    rows: pl.DataFrame, item_count: int | None, source_language: str, by_group: bool, seed: int
) -> pl.DataFrame:
    """Keep `item_count` items, in their order. A larger sample contains a smaller one."""
    if item_count is None or item_count >= len(rows):
        return rows
    items = _shuffle_items(rows, source_language, by_group, "sample", seed)["item"][:item_count]
    return rows.filter(pl.col("item").is_in(items.implode()))


def divide_items(
    rows: pl.DataFrame, first_share: float, source_language: str, by_group: bool, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Partition `rows` in two. The first part is empty if there is only one group."""
    items = _shuffle_items(rows, source_language, by_group, "split", seed)
    first_count = int(len(items) * first_share)
    if by_group:
        starts = np.flatnonzero(np.diff(items["group"].to_numpy())) + 1
        first_count = int(starts[np.abs(starts - first_count).argmin()]) if len(starts) else 0
    is_first = pl.col("item").is_in(items["item"][:first_count].implode())
    return rows.filter(is_first), rows.remove(is_first)


def sample_stratified(rows: pl.DataFrame, row_count: int, seed: int) -> pl.DataFrame:
    """Keep `row_count` rows, in proportion to the labels and to each label's languages.

    Rows are ranked once, so a larger sample contains a smaller one. Each label's first row ranks
    before any label's second.
    """

    def compute_quantile(*strata: str) -> pl.Expr:
        return (pl.int_range(pl.len()) / pl.len()).over(strata)

    ranked_rows = (
        rows.select("label", "language", tie_breaker=hash_texts(rows["id"], "train size", seed))
        .with_row_index("position")
        .sort("tie_breaker")
        .sort(compute_quantile("label", "language"), maintain_order=True)
        .sort(compute_quantile("label"), maintain_order=True)
    )
    return rows[ranked_rows["position"][:row_count].sort()]
