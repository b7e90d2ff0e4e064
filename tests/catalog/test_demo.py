import csv
from collections import defaultdict
from importlib.resources import files
from itertools import combinations

import pytest

LABELS = ["contradiction", "entailment", "neutral"]
NLI_ROW_COUNTS = {"train": 360, "matched": 120, "mismatched": 60, "gold": 360}


def read_rows(name):
    path = files("crosslingo.catalog") / "demo" / f"{name}.tsv"
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def group_values(rows, key, column):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row[column])
    return groups.values()


@pytest.mark.parametrize(("name", "row_count"), NLI_ROW_COUNTS.items())
def test_every_premise_has_each_label_once(name, row_count):
    rows = read_rows(name)
    assert len(rows) == row_count
    assert all(sorted(labels) == LABELS for labels in group_values(rows, "premise", "label"))


@pytest.mark.parametrize("names", list(combinations(NLI_ROW_COUNTS, 2)))
def test_no_predicate_is_in_two_files(names):
    first, second = (
        {
            row[column].split(maxsplit=2)[2]  # An English subject has two words.
            for row in read_rows(name)
            for column in ("premise", "hypothesis")
            if row.get("language", "en") == "en"
        }
        for name in names
    )
    assert first.isdisjoint(second)


def test_only_matched_shares_the_training_genres():
    train, matched, mismatched = (
        {row["genre"] for row in read_rows(name)} for name in ("train", "matched", "mismatched")
    )
    assert matched == train
    assert mismatched.isdisjoint(train)


def test_gold_is_aligned_across_languages():
    rows = read_rows("gold")
    for languages in group_values(rows, "pairID", "language"):
        assert sorted(languages) == ["de", "en", "fr", "ro"]
    assert all(len(set(labels)) == 1 for labels in group_values(rows, "pairID", "label"))
    # The same three pairs share a premise in every language.
    assert len({frozenset(ids) for ids in group_values(rows, "premise", "pairID")}) == 30


def test_acceptability_has_distinct_minimal_pairs_that_stay_in_one_split():
    rows = read_rows("acceptability")
    assert len({row["sentence"] for row in rows}) == len(rows) == 912
    assert all(sorted(labels) == ["0", "1"] for labels in group_values(rows, "group", "label"))
    assert all(first == second for first, second in group_values(rows, "group", "split"))
