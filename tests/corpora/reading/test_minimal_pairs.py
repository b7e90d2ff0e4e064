from functools import partial

import pytest
from corpus_files import read_files

read_acceptability = partial(read_files, "acceptability")


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("sentence_good|sentence_bad", {}),
        ("sentence_good|sentence_bad", {"text": "sentence_good"}),
        ("Grammatical|Ungrammatical", {}),
        ("bien|mal", {"sentence_good": "bien", "sentence_bad": "mal"}),
    ],
)
def test_a_pair_becomes_two_rows_of_one_group(write_tsv, header, columns):
    path = write_tsv(header, "It is.|*It are.", "We go.|", "We go.|We goes.", "We go.|We goes.")
    result = read_acceptability([path], columns)
    assert result.table["text", "label"].rows() == [
        *[("It is.", "acceptable"), ("It are.", "unacceptable")],
        *[("We go.", "acceptable"), ("We goes.", "unacceptable")] * 2,
    ]
    assert result.table["minimal_pair"].rle().struct["len"].to_list() == [2, 2, 2]
    assert result.table["group_by"].equals(result.table["minimal_pair"])
    assert result.dropped == {"empty sentence": 2}


def test_pairs_of_different_files_get_distinct_ids(write_tsv):
    lines = ["pairID|sentence_good|sentence_bad", "0|A.|B."]
    table = read_acceptability([write_tsv(*lines), write_tsv(*lines, name="other.tsv")]).table
    assert table["minimal_pair"].to_list() == ["0", "0", "0#2", "0#2"]
    assert table["item"].to_list() == [0, 1, 2, 3]


def test_blimp_paradigms_are_categories(real_data):
    table = read_acceptability(sorted(real_data.glob("blimp/*.jsonl"))).table
    assert dict(table["category"].value_counts().rows()) == {"causative": 2000, "wh_island": 2000}
    assert table["minimal_pair"].n_unique() == 2000
    assert table["source_id", "text"].row(1) == ("causative-0-bad", "Aaron appeared the glass.")
