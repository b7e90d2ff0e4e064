from functools import partial

import pytest
from corpus_files import read_files

from crosslingo.errors import UserError

read_acceptability = partial(read_files, "acceptability")

EXPECTED_ROWS = [("Ana corre.", "acceptable"), ("Ana corren.", "unacceptable")]


def list_rows(result):
    return result.table.select("text", "label").rows()


LAYOUTS = {
    "CoLA": ["gj04|1||Ana corre.", "gj04|0|*|Ana corren."],
    "CoLA from pandas": ["gj04|1.0||Ana corre.", "gj04|0.0|*|Ana corren."],
    "GLUE": ["sentence|label|idx", "Ana corre.|1|0", "Ana corren.|0|1"],
    "ItaCoLA": ["UniqueIndexID|Acceptability|Sentence", "1|1|Ana corre.", "2|0|Ana corren."],
    "words": ["Frase|Juicio", "Ana corre.|Correct", "Ana corren.|no"],
    "spreadsheet": ["text|acceptable", "Ana corre.|TRUE", "Ana corren.|0.0"],
    "starred": ["sentence|label", "Ana corre.|1", "*Ana corren.|0"],
    "out of domain": [
        "ID|Source|Label|Source annotation|Sentence|Category",
        "a|x|1||Ana corre.|1",
        "b|x|0|*|Ana corren.|1",
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(write_tsv, layout):
    assert list_rows(read_acceptability([write_tsv(*LAYOUTS[layout])])) == EXPECTED_ROWS


def test_cola_may_start_with_a_starred_row(write_tsv):
    assert (
        list_rows(read_acceptability([write_tsv(*reversed(LAYOUTS["CoLA"]))]))
        == EXPECTED_ROWS[::-1]
    )


def test_several_files_get_splits_and_unique_ids(write_tsv):
    paths = [write_tsv(*LAYOUTS["GLUE"], name=name) for name in ("train.tsv", "dev.tsv")]
    table = read_acceptability(
        [*paths, write_tsv("text|label", "A.|1", "A.|1", name="more.tsv")]
    ).table
    assert table["split"].to_list() == ["train", "train", "dev", "dev", "more", "more"]
    assert table["source_id"].to_list()[:4] == ["0", "1", "0#2", "1#2"]
    assert table["source_id"].n_unique() == 6


def test_annotators_groups_and_unlabelled_rows(write_tsv):
    path = write_tsv(
        "text|label|Annotator 2|Annotator_1|Pair", "A.|1|0|yes|p", "B.||1|1|p", "C.|0||?|q"
    )
    result = read_acceptability([path], group_by="pair")
    assert result.dropped == {"no label": 1}
    assert result.table.select("annotator_1", "annotator_2", "group_by", "split").rows() == [
        ("acceptable", "unacceptable", "p", None),
        (None, None, "q", None),
    ]


def test_a_category_is_one_column(write_tsv):
    path = write_tsv("text|label|Category", "A.|1|Binding", "B.|0|binding", "C.|1|Binding", "D.|1|")
    table = read_acceptability([path]).table
    assert table.select("category", "categories").rows() == [
        *[("Binding", ["Binding"])] * 3,
        (None, []),
    ]
    rucola_path = write_tsv("sentence|acceptable|error_type", "A.|1|0", "B.|0|Syntax")
    assert read_acceptability([rucola_path]).table["category"].to_list() == [None, "Syntax"]


def test_a_category_is_several_columns(write_tsv):
    lines = ["text|label|Cleft|Arg. Str.", "A.|1|1|True", "B.|0|0|1", "C.|1||0"]
    columns = {"category": ["cleft", "Arg. Str."]}
    table = read_acceptability([write_tsv(*lines)], columns).table
    assert table["category"].to_list() == ["Cleft; Arg. Str.", "Arg. Str.", None]
    assert table["categories"].to_list() == [["Cleft", "Arg. Str."], ["Arg. Str."], []]
    with pytest.raises(UserError, match="row 5: `Cleft` holds '2'"):
        read_acceptability([write_tsv(*lines, "D.|1|2|0")], columns)


@pytest.mark.parametrize(("good", "bad"), [("1", "-1"), ("", "*"), ("5", "2"), ("+", "-")])
def test_other_label_scales_require_a_mapping(write_tsv, good, bad):
    path = write_tsv("text|label", f"Ana corre.|{good}", f"Ana corren.|{bad}")
    with pytest.raises(UserError, match="add `labels: "):
        read_acceptability([path])
    labels = {good: "acceptable", bad: "unacceptable"}
    assert list_rows(read_acceptability([path], labels=labels)) == EXPECTED_ROWS


def test_escola_from_the_workbook_and_the_hub(real_data):
    workbook_table = read_acceptability([real_data / "escola/EsCoLA_InDomainTrainDev.xlsx"]).table
    hub_table = read_acceptability(sorted((real_data / "hub/nbel/EsCoLA").glob("*.tsv"))).table
    assert (
        workbook_table.drop("item")
        .sort("source_id")
        .equals(hub_table.drop("item").sort("source_id"))
    )
    assert (hub_table.height, hub_table.filter(label="acceptable").height) == (9_507, 6_600)
    assert hub_table.filter(category="14", split="train").height == 1_317
    disagreement_count = sum(
        (hub_table[f"annotator_{annotator_number}"] != hub_table["label"]).cast(int)
        for annotator_number in (1, 2, 3)
    )
    assert (disagreement_count >= 2).sum() == 791


def test_cola_counts(real_data):
    table = read_acceptability(sorted((real_data / "cola").glob("*.tsv"))).table
    assert table["split"].value_counts().sort("split")["count"].to_list() == [527, 8_551, 516]


def test_a_group_column_groups_by_default(write_tsv):
    path = write_tsv("text|label|Group|pair", "A.|1|g|p", "B.|0|g|q", "C.|1||q")
    assert read_acceptability([path]).table["group_by"].to_list() == ["g", "g", None]
    assert read_acceptability([path], group_by="pair").table["group_by"].to_list() == list("pqq")
    assert read_acceptability([path], {"group": []}).table["group_by"].null_count() == 3


UNMARKED_LINES = ["text|label", "Ana corre.|1", *(f"Ana corren {number}.|0" for number in range(9))]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("*Ana salen.", "Ana salen."),
        ("* Ana salen.", "Ana salen."),
        ("?*Ana salen.", "Ana salen."),
        ("#Ana salen.", "Ana salen."),
        ("(*)Ana salen.", "Ana salen."),
        ("＊猫が走るた。", "猫が走るた。"),
        ("¿*Qué salen?", "¿Qué salen?"),
        ("Ana *salen.", "Ana salen."),
        ("Ana salen. *", "Ana salen."),
    ],
)
def test_a_single_mark_is_removed(write_tsv, marked, expected):
    assert (
        read_acceptability([write_tsv(*UNMARKED_LINES, f"{marked}|0")]).table["text"][-1]
        == expected
    )


@pytest.mark.parametrize("text", ["#1 is mine.", "2*3 is 2 * 3.", "¿Qué?", "(Ayer) vino."])
def test_text_that_resembles_a_mark_is_kept(write_tsv, text):
    assert (
        read_acceptability([write_tsv(*UNMARKED_LINES, "*A.|0", f"{text}|1")]).table["text"][-1]
        == text
    )


def test_a_sentence_of_marks_alone_is_dropped(write_tsv):
    assert read_acceptability([write_tsv(*UNMARKED_LINES, "*|0")]).dropped == {"empty sentence": 1}
