"""Stratified folds that keep each group together."""

from collections import Counter

import numpy as np
import polars as pl

from crosslingo.corpora.keys import hash_texts
from crosslingo.errors import UserError


def assign_stratified_parts(rows: pl.DataFrame, part_count: int, *salt: object) -> np.ndarray:
    """Assign each group, largest first, to the part with the fewest rows of its strata.

    A stratum is a label and a category. Returns each row's part index.
    """
    category = pl.col("category") if "category" in rows.columns else pl.lit(None, pl.String)
    groups = (
        rows.select(
            "group",
            row_index=pl.int_range(pl.len()),
            stratum=pl.concat_str("label", category.fill_null("")).rank("dense"),
            label=pl.col("label").rank("dense"),
            tie_breaker=hash_texts(rows["text"], *salt),
        )
        .group_by("group", maintain_order=True)
        .agg("row_index", "stratum", "label", pl.min("tie_breaker"))
        .sort(
            pl.col("row_index").list.len(),
            pl.col("stratum").list.min(),
            "tie_breaker",
            descending=[True, False, False],
            maintain_order=True,
        )
    )
    stratum_counts: list[Counter[int]] = [Counter() for _ in range(part_count)]
    label_counts: list[Counter[int]] = [Counter() for _ in range(part_count)]
    parts = np.empty(len(rows), dtype=np.int64)
    for row_indices, strata, labels in groups.select("row_index", "stratum", "label").iter_rows():
        *_, part = min(
            (
                sum(stratum_counts[part][stratum] for stratum in strata),
                sum(label_counts[part][label] for label in labels),
                label_counts[part].total(),
                part,
            )
            for part in range(part_count)
        )
        stratum_counts[part].update(strata)
        label_counts[part].update(labels)
        parts[row_indices] = part
    return parts


def split_dev_test(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    if rows["group"].n_unique() < 2:
        raise UserError(
            "There are too few distinct examples, or groups, for a dev and a test half. Add "
            "rows, or lower `folds`. If a `group` column does not mark related rows, "
            "ignore it with `columns: {group: []}`."
        )
    is_test = assign_stratified_parts(rows, 2, "half", seed) == 1
    return rows.filter(~is_test), rows.filter(is_test)


def make_folds(rows: pl.DataFrame, fold_count: int, seed: int) -> dict[str, pl.DataFrame]:
    """Return the splits `1-train`, `1-dev`, `1-test`, `2-train` and so on."""
    folds = assign_stratified_parts(rows, fold_count, "fold", seed) + 1
    splits: dict[str, pl.DataFrame] = {}
    for fold in range(1, fold_count + 1):
        dev, test = split_dev_test(rows.filter(folds == fold), seed)
        splits |= {
            f"{fold}-train": rows.filter(folds != fold),
            f"{fold}-dev": dev,
            f"{fold}-test": test,
        }
    return splits
