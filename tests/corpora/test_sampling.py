from collections import Counter

import polars as pl
import pytest
from example_rows import LANGUAGES, SEEDS, create_pair_rows, create_pair_table, create_rows
from hypothesis import given
from hypothesis import strategies as st

from crosslingo.corpora.sampling import divide_items, sample_items, sample_stratified


@given(SEEDS, st.integers(4, 400))
def test_divide_items_keeps_each_premise_in_one_split(seed, count):
    text = (
        pl.when(pl.col("item") % 3 == 0).then(pl.col("text").str.to_uppercase()).otherwise("text")
    )
    rows = create_rows(create_pair_table(count).with_columns(text), by_first_text=True)
    dev_rows, test_rows = divide_items(rows, 0.7, "en", True, seed)
    assert not set(dev_rows["text"].str.to_lowercase()) & set(test_rows["text"].str.to_lowercase())
    assert len(dev_rows) + len(test_rows) == count
    assert len(dev_rows) == pytest.approx(0.7 * count, abs=3)


def test_divide_items_by_row_gives_the_papers_sizes():
    splits = divide_items(create_pair_rows(9815), 0.7, "en", False, 0)
    assert [len(split) for split in splits] == [6870, 2945]


@given(SEEDS, st.booleans())
def test_item_samples_are_nested_and_keep_all_translations(seed, by_group):
    rows = create_pair_rows(300, LANGUAGES)
    small_sample, large_sample = (
        sample_items(rows, size, "en", by_group, seed) for size in (30, 90)
    )
    assert set(Counter(small_sample["language"]).values()) == {30}
    assert set(Counter(large_sample["language"]).values()) == {90}
    assert set(small_sample["id"]) < set(large_sample["id"])


@given(SEEDS, st.integers(3, 199))
def test_stratified_samples_are_nested_and_proportional(seed, size):
    label_counts = {"a": 140, "b": 56, "c": 4}
    labels = list(Counter(label_counts).elements())
    texts = [f"Text {index}" for index in range(200)]
    rows = create_rows({"text": texts, "label": labels, "language": ["de", "en"] * 100})
    sample, larger_sample = (sample_stratified(rows, count, seed) for count in (size, size + 1))
    assert len(sample) == size
    assert set(sample["id"]) < set(larger_sample["id"])
    for label, count in label_counts.items():
        languages = sample.filter(label=label)["language"].to_list()
        assert len(languages) >= 1
        assert len(languages) == pytest.approx(size * count / 200, abs=1.5)
        assert abs(languages.count("de") - languages.count("en")) <= 1
