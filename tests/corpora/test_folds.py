import numpy as np
import polars as pl
import pytest
from example_rows import SEEDS, create_rows
from hypothesis import given
from hypothesis import strategies as st

from crosslingo.corpora.folds import make_folds
from crosslingo.errors import UserError


def create_table(size, seed, text_numbers=None, groups=None):
    generator = np.random.default_rng(seed)
    categories = generator.choice(["a", "b", "c", None], size - 1, p=[0.6, 0.2, 0.1, 0.1])
    numbers = range(size) if text_numbers is None else text_numbers
    return pl.DataFrame(
        {
            "source_id": range(size),
            "text": [f"Frase{number}" for number in numbers],
            "label": generator.choice(["acceptable", "unacceptable"], size, p=[0.7, 0.3]),
            "category": ["rare", *categories],
            "group_by": pl.Series(groups or [None] * size, dtype=pl.String),
        }
    )


def make_fold_table(table, seed):
    """Return a row for each row of `table` and fold, with its `split`."""
    return pl.concat(
        rows.with_columns(fold=pl.lit(fold), split=pl.lit(split))
        for name, rows in make_folds(create_rows(table), 5, seed).items()
        for fold, split in [name.split("-")]
    ).join(table.select("source_id", "group_by"), on="source_id")


@given(SEEDS, st.integers(20, 400))
def test_folds_are_stratified_80_10_10_and_hold_out_each_row_once(seed, size):
    folds = make_fold_table(create_table(size, seed), seed)
    assert sorted(folds.remove(split="train")["source_id"]) == list(range(size))
    for keys in ([], ["label"], ["label", "category"]):
        for _, stratum in folds.group_by("fold", *keys):
            for split, share in {"train": 0.8, "dev": 0.1, "test": 0.1}.items():
                assert abs((stratum["split"] == split).sum() - share * len(stratum)) < 1


@given(SEEDS)
def test_equal_texts_and_groups_share_a_split(seed):
    generator = np.random.default_rng(seed)
    groups = [str(group) if group < 150 else None for group in generator.integers(400, size=300)]
    table = create_table(300, seed, generator.integers(1000, size=300), groups)
    folds = make_fold_table(table, seed)
    for column in ("text", "group_by"):
        split_counts = folds.drop_nulls(column).group_by("fold", column).agg(pl.n_unique("split"))
        assert set(split_counts["split"]) == {1}
    assert folds.filter(split="test")["fold"].unique_counts().is_between(20, 40).all()


def test_row_order_changes_no_fold():
    table = create_table(100, 0)
    splits, reversed_splits = (
        make_fold_table(rows, 0).sort("fold", "source_id")["split"]
        for rows in (table, table.reverse())
    )
    assert splits.equals(reversed_splits)


def test_too_few_rows_raise_user_error():
    with pytest.raises(UserError, match="lower `folds`"):
        make_fold_table(create_table(7, 0), 0)
