import random
import zipfile

import polars as pl
import pytest
from typer.testing import CliRunner

from crosslingo.annotation.agreement import score_sheets
from crosslingo.cli.annotate import app, read_rounds, write_round
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table

LABELS = ["entailment", "neutral", "contradiction"]


def get_expected_label(row):
    """The hypothesis's number determines the label, so the tests need no key."""
    return LABELS[int(row["hypothesis"].split()[-1]) % 3]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    generator = random.Random(0)
    rows = []
    for number in range(900):
        row = {"pairID": f"{number // 3}{LABELS[number % 3][0]}", "label": LABELS[number % 3]}
        for side, text in [("premise", f"=P {number // 3}"), ("hypothesis", f"H {number}")]:
            language = generator.choice(["en", "es", "hi"])
            row[side] = text if language == "en" else f"{language}: {text}"
            row |= {f"{side}_language": language, f"{side}_source": text}
        rows.append(row)
    path = tmp_path_factory.mktemp("corpus") / "train.parquet"
    pl.DataFrame(rows).write_parquet(path)
    return path


@pytest.fixture
def directory(corpus, tmp_path):
    write_round(corpus, tmp_path / "sheets", size=20)
    return tmp_path / "sheets"


def read_items(path):
    return read_table(path, ("item", "answer")).drop("_row")


def fill_sheet(path, correct_count=20, incorrect_count=0, machine_help=None):
    sheet = read_items(path)
    labels = [get_expected_label(row) for row in sheet.rows(named=True)]
    incorrect_labels = [
        LABELS[LABELS.index(label) - 1]
        for label in labels[correct_count : correct_count + incorrect_count]
    ]
    answers = [
        *labels[:correct_count],
        *incorrect_labels,
        *[None] * (sheet.height - correct_count - incorrect_count),
    ]
    machine_help_column = pl.Series([machine_help] + [None] * (sheet.height - 1), dtype=pl.String)
    return sheet.with_columns(
        answer=pl.Series(answers, dtype=pl.String), machine_help=machine_help_column
    )


def read_scores(directory):
    return (
        score_sheets(list(directory.iterdir()))
        .select("language", "annotators", "left_out", "n", "agreement")
        .rows()
    )


def test_write_defaults_to_balanced_pairs(corpus, tmp_path):
    output = tmp_path / "sheets"
    assert CliRunner().invoke(app, ["write", str(corpus), "--output", str(output)]).exit_code == 0
    sheet_names = sorted(path.stem for path in output.iterdir())
    assert sheet_names == ["es-1", "es-2", "hi-1", "hi-2"]
    first_sheet, second_sheet = read_items(output / "es-1.xlsx"), read_items(output / "es-2.xlsx")
    assert first_sheet.drop("item").equals(second_sheet.drop("item"))
    sides = [
        (premise.split()[0], hypothesis.split()[0])
        for premise, hypothesis in first_sheet.select("premise", "hypothesis").rows()
    ]
    assert sorted(sides) == [("=P", "es:")] * 50 + [("es:", "H")] * 50
    assert len(set(sides[:50])) == 2
    assert first_sheet["premise"].str.strip_prefix("es: ").n_unique() == 100


def test_sheet_content_is_independent_of_labels(corpus, directory, tmp_path):
    relabelled_corpus = pl.read_parquet(corpus).with_columns(pl.col("label", "pairID").reverse())
    relabelled_corpus.write_parquet(tmp_path / "other.parquet")
    write_round(tmp_path / "other.parquet", tmp_path / "other", size=20)
    with (
        zipfile.ZipFile(directory / "es-1.xlsx") as original_archive,
        zipfile.ZipFile(tmp_path / "other" / "es-1.xlsx") as relabelled_archive,
    ):
        member_names = [name for name in original_archive.namelist() if name.startswith("xl/")]
        assert [*map(original_archive.read, member_names)] == [
            *map(relabelled_archive.read, member_names)
        ]
        assert b'"entailment,neutral,contradiction"' in original_archive.read(
            "xl/worksheets/sheet2.xml"
        )


def test_sample_depends_only_on_seed_and_language(corpus, directory, tmp_path):
    write_round(corpus, tmp_path / "same", languages=["hi"], size=20, annotators="1")
    write_round(corpus, tmp_path / "other", languages=["hi"], size=20, seed=1)
    assert read_items(tmp_path / "same" / "hi-1.xlsx").equals(read_items(directory / "hi-1.xlsx"))
    assert not read_items(tmp_path / "other" / "hi-1.xlsx").equals(
        read_items(directory / "hi-1.xlsx")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": ["es,fr"]}, "no text in `fr`"),
        ({"size": 500}, "Lower --size"),
        ({}, "exists"),
    ],
)
def test_write_rejects_invalid_options(corpus, directory, options, message):
    with pytest.raises(UserError, match=message):
        write_round(corpus, directory, **options)


def test_agreement_excludes_incomplete_and_machine_assisted_sheets(directory):
    write_table(fill_sheet(directory / "es-1.xlsx", 12, 3), directory / "es-1.xlsx")
    write_table(fill_sheet(directory / "es-2.xlsx", 14), directory / "es-2.xlsx")
    write_table(fill_sheet(directory / "hi-1.xlsx", 10, 10, "No"), directory / "hi-1.xlsx")
    write_table(fill_sheet(directory / "hi-2.xlsx", 20, 0, "Yes, DeepL"), directory / "hi-2.xlsx")
    assert read_scores(directory) == [
        ("es", 1, 1, 15, 12 / 15),
        ("hi", 1, 1, 20, 10 / 20),
        ("overall", 2, 2, 35, 22 / 35),
    ]


def test_read_accepts_resaved_sheet(directory):
    sheet = fill_sheet(directory / "es-1.xlsx", 15, 5).sort("hypothesis")
    sheet = sheet.with_columns(" " + pl.col("answer").str.head(1).str.to_uppercase() + " ")
    text = sheet.rename(str.title).write_csv(separator=";").replace("\n", "\r\n;;;;;\r\n")
    (directory / "María final (2).csv").write_bytes(f"My answers\r\n{text}".encode("utf-16"))
    write_table(sheet, directory / "the same again.xlsx")
    (directory / "~$es-1.xlsx").write_text("lock")
    (directory / "notes.txt").write_text("Ask María\nabout row 3, please\n", encoding="utf-8")
    read_rounds([directory], output=directory / "table.tsv")
    assert read_scores(directory) == [("es", 1, 0, 20, 0.75), ("overall", 1, 0, 20, 0.75)]


def test_read_lists_all_problems_in_one_error(directory):
    sheet = fill_sheet(directory / "es-1.xlsx")
    sheet[0, "answer"], sheet[1, "machine_help"], sheet[2, "item"] = "1", "a bit", "es-1-x0000-03"
    write_table(sheet, directory / "returned.csv")
    with pytest.raises(UserError) as error:
        read_scores(directory)
    for expected in (
        "2: the answer `1`",
        "3: `machine_help` is `a bit`",
        "4: the item `es-1-x0000",
    ):
        assert f"returned.csv, row {expected}" in str(error.value)


def test_read_rejects_separately_sorted_columns(directory):
    sheet = fill_sheet(directory / "es-1.xlsx").with_columns(pl.col("item").reverse())
    write_table(sheet, directory / "mine.csv")
    with pytest.raises(UserError, match="sorted without"):
        read_scores(directory)


def test_conflicting_copies_require_annotator_names(directory):
    write_table(fill_sheet(directory / "es-1.xlsx"), directory / "a.csv")
    second_copy = fill_sheet(directory / "es-1.xlsx", 10, 10)
    write_table(second_copy, directory / "b.csv")
    with pytest.raises(UserError, match="same sheet with different answers"):
        read_scores(directory)
    write_table(second_copy.with_columns(annotator=pl.lit("b")), directory / "b.csv")
    assert read_scores(directory)[0] == ("es", 2, 0, 40, 0.75)


def test_read_requires_key(directory):
    directory.with_name("sheets.key-do-not-send.tsv").unlink()
    with pytest.raises(UserError, match="no key"):
        score_sheets([directory / "es-1.xlsx"])
