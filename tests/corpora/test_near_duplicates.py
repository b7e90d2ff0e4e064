from itertools import product

import numpy as np
import polars as pl
import pytest

from crosslingo.corpora import near_duplicates
from crosslingo.corpora.groups import merge_near_duplicate_groups
from crosslingo.corpora.near_duplicates import NearDuplicateIndex


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [
        ("Juan come pan.", "¡juan COME pan!", True),
        ("Juan come pan.", "Juan comen pan.", True),
        ("Juan come pan.", "Juan come pan hoy.", True),
        ("Hoy Juan come pan.", "Juan come pan.", True),
        ("Juan come pan.", "Juan pan come.", False),
        ("Juan come pan.", "Ana come arroz.", False),
        ("Yes", "No", False),
        ("...", "!", False),
        ("वह घर जाता है", "वह घर जाती है", True),
        ("我喜欢吃苹果。", "我喜欢吃香蕉。", True),
        ("我喜欢吃苹果。", "他喜欢吃香蕉。", False),
        ("你好", "再见", False),
        ("私は毎朝コーヒーを飲みます", "私は毎朝お茶を飲みます", True),
        ("ฉันชอบกินข้าวทุกวัน", "ฉันชอบกินปลาทุกวัน", True),
        ("ฉันชอบกินข้าวทุกวัน", "เขาไปโรงเรียนทุกวัน", False),
    ],
)
def test_index_matches_texts_that_differ_by_one_word(text, reference, expected):
    assert NearDuplicateIndex(pl.Series([text])).match(pl.Series([reference])).tolist() == [
        expected
    ]


def compute_edit_distance(first, second):
    distances = np.add.outer(range(len(first) + 1), range(len(second) + 1))
    for row, column in product(range(len(first)), range(len(second))):
        distances[row + 1, column + 1] = min(
            distances[row, column + 1] + 1,
            distances[row + 1, column] + 1,
            distances[row, column] + (first[row] != second[column]),
        )
    return distances[-1, -1]


def test_near_duplicates_are_the_texts_within_one_edit(monkeypatch):
    monkeypatch.setattr(near_duplicates, "BATCH_SIZE", 16)
    generator = np.random.default_rng(0)
    texts, references = (
        [generator.choice(list("abcd"), generator.integers(3, 7)) for _ in range(size)]
        for size in (100, 40)
    )
    expected = [
        any(compute_edit_distance(text, reference) <= 1 for reference in references)
        for text in texts
    ]
    index = NearDuplicateIndex(pl.Series(map(" ".join, texts)))
    actual = index.match(pl.Series(map(" ".join, references)))
    assert 20 < sum(expected) < 80
    assert actual.tolist() == expected


def merge_groups(texts, max_group_size):
    identifiers = np.arange(len(texts), dtype=np.uint64)
    rows = pl.DataFrame(
        {"text": texts, "source_text": texts, "item": identifiers, "group": identifiers}
    )
    return merge_near_duplicate_groups(rows, "en", max_group_size)["group"].to_list()


def test_a_chain_of_near_duplicates_is_one_group():
    texts = ["a b c d", "p q r s", "a b c x", "a y c x", "k l m n"]
    assert merge_groups(texts, max_group_size=3) == [0, 1, 0, 0, 4]


def test_a_chain_above_the_limit_is_not_merged():
    chain = ["a b c", "a b d", "a b e"]
    assert merge_groups([*chain, "p q r", "p q s", "k l m", "k l n"], 2) == [0, 1, 2, 3, 3, 5, 5]


def test_templated_data_keeps_its_groups():
    texts = [
        f"the {noun} sees the {object_noun}" for noun, object_noun in product("abcdef", repeat=2)
    ]
    assert merge_groups([*texts, "p q r", "p q s"], max_group_size=4) == list(range(38))
