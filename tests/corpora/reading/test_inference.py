import json
from functools import partial

import polars as pl
import pytest
from corpus_files import read_files

from crosslingo.corpora.reading.labels import normalize_label
from crosslingo.errors import UserError
from crosslingo.study.tasks import load_tasks

read_inference = partial(read_files, "nli")

HEADER = "premise|hypothesis|label"
EXPECTED_ROWS = [
    ("en", 0, "It rains.", "It is wet.", "entailment"),
    ("en", 1, "He sleeps.", "He runs.", "contradiction"),
    ("de", 0, "Es regnet.", "Es ist nass.", "entailment"),
    ("de", 1, "Er schläft.", "Er rennt.", "contradiction"),
]


def write_labels(write_tsv, *labels):
    return [
        write_tsv(HEADER, *(f"P{index}.|H{index}.|{label}" for index, label in enumerate(labels)))
    ]


def collect_rows(result):
    return set(result.table.select("language", "item", "text", "text_pair", "label").rows())


def test_column_aliases_and_dropped_row_counts(write_tsv):
    path = write_tsv(
        "Gold Label|label1|Sentence1|Sentence2|pairID|genre",
        "Contradictory|x| A. |n/a|7c|Fiction",
        "-|x|B.|C.|8|fiction",
        "-1|x|B.|C.|8|fiction",
        "|x|B.|C.|8|fiction",
        "total|x||C.|9|fiction",
        "NEUTRAL|x|D.|E.|7c|fiction",
    )
    result = read_inference([path])
    assert result.table[
        "source_id", "text", "text_pair", "label", "genre", "language", "item"
    ].rows() == [
        ("7c", "A.", "n/a", "contradiction", "Fiction", None, 0),
        ("7c", "D.", "E.", "neutral", "Fiction", None, 1),
    ]
    assert (result.read_count, result.dropped) == (6, {"no label": 3, "empty sentence": 1})


def test_derived_ids_depend_only_on_text(write_tsv):
    first_path = write_tsv(HEADER, "A.|B.|e", "C.|D.|n")
    second_path = write_tsv(HEADER, "C.|D.|c", "A.|B.|e", name="other.tsv")
    table = read_inference([first_path, second_path]).table
    first_id, second_id, third_id, fourth_id = table["source_id"]
    assert first_id == fourth_id != second_id == third_id
    assert table["item"].to_list() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        (["entails", "Not entailment"], {}, ["entailment", "not_entailment"]),
        (["yes", "no"], {}, ["entailment", "not_entailment"]),
        (["yes", "no", "unknown"], {}, ["entailment", "contradiction", "neutral"]),
        (
            ["1.0", "-1"],
            {"1": "e", "-1": "contradiction", "9": "n"},
            ["entailment", "contradiction"],
        ),
        (["Same", "odd", "n"], {"same": "paraphrase", "odd": "drop"}, ["paraphrase", "neutral"]),
    ],
)
def test_label_sets(write_tsv, values, labels, expected):
    assert (
        read_inference(write_labels(write_tsv, *values), labels=labels).table["label"].to_list()
        == expected
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("210", "labels: {0: entailment, 1: neutral, 2: contradiction}.*--label 0=entailment"),
        ("01", "labels: {0: entailment, 1: not_entailment}"),
        (["e", "Maybe so"], 'row 3.*labels: {"Maybe so": LABEL}'),
        (["neutral", "not_entailment"], "mixes labels.*labels: {neutral: not_entailment}"),
        ("--", "no row can be used .no label: 2"),
    ],
)
def test_ambiguous_labels_raise_user_error(write_tsv, values, message):
    with pytest.raises(UserError, match=message):
        read_inference(write_labels(write_tsv, *values))


def test_normalize_label_accepts_annotator_spellings():
    assert normalize_label(" Contradictory. ", load_tasks()["nli"]) == "contradiction"
    assert normalize_label("1", load_tasks()["nli"]) is None
    assert normalize_label("1.0", load_tasks()["acceptability"]) == "acceptable"


def test_class_names_come_from_parquet_metadata(tmp_path):
    feature = {"_type": "ClassLabel", "names": ["contradiction", "entailment"]}
    pl.DataFrame({"premise": "A.", "hypothesis": "B.", "label": [0, 1, -1]}).write_parquet(
        path := tmp_path / "pairs.parquet",
        metadata={"huggingface": json.dumps({"info": {"features": {"label": feature}}})},
    )
    assert read_inference([path]).table["label"].to_list() == ["contradiction", "entailment"]


def test_column_mapping_resolves_ambiguous_and_unknown_columns(write_tsv):
    path = write_tsv("premise|sentence1|Claim|label", "A.|B.|C.|e")
    with pytest.raises(UserError, match=r"could each be the premise.*--column premise=premise"):
        read_inference([path])
    with pytest.raises(UserError, match=r"no hypothesis column.*`Claim`"):
        read_inference([path], {"premise": "sentence1"})
    with pytest.raises(UserError, match="Did you mean `hypothesis`"):
        read_inference([path], {"hypotesis": "claim"})
    table = read_inference([path], {"premise": "sentence1", "hypothesis": "claim"}).table
    assert table.select("text", "text_pair").rows() == [("B.", "C.")]


def test_a_file_without_a_header_keeps_its_first_row(write_tsv):
    columns = {"label": "column_1", "premise": "column_2", "hypothesis": "column_3"}
    result = read_inference([write_tsv("entailment|A.|B.", "neutral|C.|D.")], columns)
    assert result.table["text"].to_list() == ["A.", "C."]


@pytest.fixture(params=["nested", "nested JSON", "wide", "by order", "by id"])
def multilingual(request, write_tsv, tmp_path):
    if request.param == "wide":
        return write_tsv(
            "premise_en|hypothesis_en|Premise (German)|de_hypothesis|label",
            "It rains.|It is wet.|Es regnet.|Es ist nass.|e",
            "He sleeps.|He runs.|Er schläft.|Er rennt.|c",
        )
    if request.param == "by order":
        return write_tsv(
            f"language|{HEADER}", *("|".join((row[0], *row[2:])) for row in EXPECTED_ROWS)
        )
    if request.param == "by id":
        rows = [EXPECTED_ROWS[index] for index in (0, 1, 3, 2)]
        return write_tsv(f"language|pairID|{HEADER}", *("|".join(map(str, row)) for row in rows))
    table = pl.DataFrame(
        {
            "premise": [
                {"en": "It rains.", "de": "Es regnet."},
                {"en": "He sleeps.", "de": "Er schläft."},
            ],
            "hypothesis": [
                {"language": ["en", "de"], "translation": ["It is wet.", "Es ist nass."]},
                {"language": ["de", "en"], "translation": ["Er rennt.", "He runs."]},
            ],
            "label": ["entailment", "contradiction"],
        }
    )
    (table.write_parquet if request.param == "nested" else table.write_ndjson)(tmp_path / "pairs")
    return tmp_path / "pairs"


def test_multilingual_layouts_give_identical_rows(multilingual):
    multilingual_result, english_result = (
        read_inference([multilingual], is_parallel=True),
        read_inference([multilingual], languages=["en"]),
    )
    assert collect_rows(multilingual_result) == set(EXPECTED_ROWS)
    assert collect_rows(english_result) == set(EXPECTED_ROWS[:2])
    assert english_result.dropped == {"in another language": 2}
    assert set(multilingual_result.table["source_id"]) == set(english_result.table["source_id"])
    with pytest.raises(UserError, match="no text in `fr`"):
        read_inference([multilingual], languages=["fr"])


def test_an_item_that_lacks_a_language_keeps_the_others(write_tsv):
    rows = ["1|en|A.|B.|e", "2|en|C.|D.|n", "1|de|E.|F.|e", "2|de|G.|H.|n", "2|oto|I.|J.|n"]
    result = read_inference([write_tsv(f"id|language|{HEADER}", *rows)], is_parallel=True)
    assert (result.table["item"].to_list(), result.dropped) == ([0, 1, 0, 1, 1], {})


def test_a_file_for_each_language(write_tsv):
    english_path = write_tsv(HEADER, "It rains.|It is wet.|e", "He sleeps.|He runs.|c", "A.|B.|n")

    def read_with_german_rows(*rows):
        paths = {"en": english_path, "de": write_tsv(HEADER, *rows, name="de.tsv")}
        return read_inference(paths, is_parallel=True)

    result = read_with_german_rows("Es regnet.|Es ist nass.|e", "Er schläft.|Er rennt.|c", "A.||n")
    assert collect_rows(result) == {*EXPECTED_ROWS, ("en", 2, "A.", "B.", "neutral")}
    assert result.dropped == {"empty sentence": 1}
    with pytest.raises(UserError, match=r"has 3 rows, but .* has 1"):
        read_with_german_rows("A.|B.|e")
    with pytest.raises(
        UserError, match=r"row 3 \(en\) is labelled contradiction, but .*de.tsv, row 3"
    ):
        read_with_german_rows("A.|B.|e", "A.|B.|n", "A.|B.|n")


def test_published_counts(real_data):
    mnli_paths = sorted((real_data / "hub/nyu-mll/multi_nli/data").iterdir())
    train, matched, mismatched = (read_inference([path]).table for path in mnli_paths)
    assert (train.height, matched.height) == (75_031, 9_815)
    assert train.filter(text_pair="n/a").height == 6
    assert mismatched["label"].value_counts().sort("label")["count"].to_list() == [1392, 1421, 1099]
    xnli = read_inference(sorted((real_data / "hub/facebook/xnli/all_languages").iterdir())).table
    assert (xnli.height, xnli["item"].n_unique()) == (15 * 7_500, 7_500)
