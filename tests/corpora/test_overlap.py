import pytest
from example_rows import LANGUAGES, create_pair_rows, create_rows

from crosslingo.corpora.classes import map_to_classes
from crosslingo.corpora.overlap import drop_shared_items
from crosslingo.errors import UserError


def test_groups_ignore_case_and_punctuation():
    columns = {"text": ["¿Vino él?", "vino él", "Vino el.", "🙂", "🙁"]}
    groups = create_rows(columns)["group"]
    assert groups[0] == groups[1]
    assert groups.n_unique() == 4
    assert create_rows(columns, drop_overlap=False)["group"].n_unique() == 5


@pytest.mark.parametrize(("by_first_text", "expected"), [(False, [0, 2, 3]), (True, [3])])
def test_shared_example_is_dropped_in_every_language(by_first_text, expected):
    test_rows = create_rows({"text": "DE premise 0", "text_pair": "de: HYPOTHESIS  1!"})
    rows = drop_shared_items(create_pair_rows(4, LANGUAGES), [test_rows], by_first_text)
    assert len(rows) == len(expected) * len(LANGUAGES)
    assert rows.filter(language="en")["text_pair"].to_list() == [
        f"Hypothesis {index}." for index in expected
    ]


def test_machine_translation_matches_its_source_and_its_text():
    translated_rows = create_rows({"text": ["Eins."], "source_text": ["One."]})
    rows = create_rows({"text": ["one", "eins", "two"]})
    assert drop_shared_items(rows, [translated_rows], False)["text"].to_list() == ["two"]


def test_three_way_labels_merge_into_two_classes():
    rows, merges = create_pair_rows(3), dict.fromkeys(["neutral", "contradiction"], "other")
    merged_rows = map_to_classes(rows, ["entailment", "other"], merges, "test")
    assert merged_rows["label"].to_list() == ["entailment", "other", "other"]
    with pytest.raises(UserError, match="test rows have the label `contradiction`"):
        map_to_classes(rows, ["entailment", "neutral"], merges, "test")
