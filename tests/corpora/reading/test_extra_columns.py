import pytest
from corpus_files import read_files

from crosslingo.corpora.reading.source import TableSource
from crosslingo.errors import UserError

CORPUS_LINES = ["id|text|label", "1|A.|1", "2|B.|0", "3|C.|1"]


@pytest.fixture
def read_joined(write_tsv):
    def read_with_extra_columns(
        extra_lines, columns=frozendict(), corpus_lines=CORPUS_LINES, **options
    ):
        extra_source = TableSource(write_tsv(*extra_lines, name="extra.tsv"), columns)
        paths = [write_tsv(*corpus_lines)]
        return read_files("acceptability", paths, extra_columns=extra_source, **options).table

    return read_with_extra_columns


@pytest.mark.parametrize("columns", [{}, {"category": ["Cleft", "Question"]}])
def test_flag_columns_become_categories_of_the_matched_rows(read_joined, columns):
    table = read_joined(["id|text|Cleft|Question", "3.0|X.|1|1", "1|Y.|0|0", "Total||2|5"], columns)
    assert table["text", "categories"].rows() == [
        ("A.", []),
        ("B.", None),
        ("C.", ["Cleft", "Question"]),
    ]


def test_any_column_may_come_from_the_second_file(read_joined):
    table = read_joined(["key|split|page", "2|Test|p1"], {"id": "key"}, group_by="page")
    assert table["split", "group_by"].rows() == [(None, None), ("test", "p1"), (None, None)]


@pytest.mark.parametrize(
    ("extra_lines", "corpus_lines", "message"),
    [
        (["id|category", "7|x"], CORPUS_LINES, "none of its ids is in the corpus"),
        (["id|category", "1|x", "1|y"], CORPUS_LINES, "row 3: the id `1` is repeated"),
        (["id|category", "1|x"], [*CORPUS_LINES, "1|D.|0"], "different texts have the id `1`"),
        (["id|text|Art", "1|A.|x"], CORPUS_LINES, "adds no column that is known"),
        (["number|category", "1|x"], CORPUS_LINES, r"extra\.tsv has no id column"),
    ],
)
def test_invalid_join_raises_user_error(read_joined, extra_lines, corpus_lines, message):
    with pytest.raises(UserError, match=message):
        read_joined(extra_lines, corpus_lines=corpus_lines)
