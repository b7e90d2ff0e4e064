import contextlib
import io

import polars as pl
import pytest
from annotation_sheets import edit_table, map_column
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from typer.testing import CliRunner

from crosslingo.annotation.agreement import compute_alpha
from crosslingo.cli.annotate import app
from crosslingo.corpora.reading.corpus import read_file
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table

LABELS = {f"Frase número {index}.": "un" * (index % 2) + "acceptable" for index in range(12)}
SENTENCES = list(LABELS)


@pytest.fixture(autouse=True)
def corpus_directory(tmp_path):
    with contextlib.chdir(tmp_path):
        corpus = pl.DataFrame({"text": SENTENCES, "label": LABELS.values(), "language": "es"})
        write_table(corpus.with_row_index("id"), tmp_path / "corpus.tsv")
        yield


def run_annotate(command_line):
    result = CliRunner().invoke(app, command_line, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def read_overall_row(result):
    return pl.read_csv(io.StringIO(result.stdout), separator="\t").row(-1, named=True)


def answer_sheets(directory, overrides=frozendict()):
    """Answer with the corpus's label, except for `overrides`: answers by annotator and sentence."""
    for path in directory.glob("*.xlsx"):
        answers = LABELS | overrides.get(path.stem.partition("-")[2], {})
        edit_table(path, answer=map_column("sentence", answers, "acceptable"))


def test_statistics_match_scikit_learn(tmp_path):
    run_annotate("write corpus.tsv --output sheets --annotators ana,ben")
    overrides = {"ana": {SENTENCES[1]: "acceptable"}, "ben": dict.fromkeys(SENTENCES[:4], "u")}
    answer_sheets(tmp_path / "sheets", overrides)
    row = read_overall_row(run_annotate("read sheets"))
    labels = list(LABELS.values())
    ana_answers, ben_answers = (
        [labels[0], "acceptable", *labels[2:]],
        ["unacceptable"] * 4 + labels[4:],
    )
    expected = {
        "agreement": 21 / 24,
        "kappa": cohen_kappa_score(ana_answers, ben_answers),
        # 3 of 12 items disagree, and the 24 answers split 11 to 13.
        "alpha": 1 - 23 * 3 / (11 * 13),
        "mcc_ana": matthews_corrcoef(labels, ana_answers),
        "mcc_ben": matthews_corrcoef(labels, ben_answers),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_alpha_matches_published_example_with_missing_answers():
    """The four observers of Krippendorff's "Computing Krippendorff's Alpha-Reliability"."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = pl.DataFrame([list(values) for values in observers]).select(
        pl.all().replace(".", None)
    )
    assert compute_alpha(ratings) == pytest.approx(0.743, abs=5e-4)


def test_text_correction_invalidates_only_its_answers_and_labels_are_reloaded(tmp_path):
    run_annotate("write corpus.tsv --output sheets")
    answer_sheets(tmp_path / "sheets")
    edit_table(
        tmp_path / "corpus.tsv",
        text=pl.col("text").replace(SENTENCES[0], "Frase, número 0."),
        label=map_column("id", {"1": "acceptable", "2": None}, pl.col("label")),
        id=pl.col("id").reverse(),
    )
    result = run_annotate("read sheets")
    row = read_overall_row(result)
    assert (row["n"], row["agreement"]) == (30, 0.9)
    assert "6 answers to 2 items" in result.stderr
    assert "differ from the key: 1." in result.stderr


@pytest.mark.parametrize("annotators", ["3", "ana,ben,cem"])
def test_annotators_keep_identity_across_rounds(tmp_path, annotators):
    run_annotate(f"write corpus.tsv --output first --size 8 --annotators {annotators}")
    answer_sheets(tmp_path / "first")
    run_annotate("read first --annotated annotated.tsv")
    answered_text = read_table(tmp_path / "annotated.tsv").drop_nulls("Annotator_1")["text"][0]
    edit_table(
        tmp_path / "annotated.tsv", text=pl.col("text").replace(answered_text, "Otra frase.")
    )
    run_annotate("write annotated.tsv --output second --after first")
    for path in (tmp_path / "second").iterdir():
        sheet = edit_table(path, answer=map_column("sentence", LABELS))
        assert sheet.height == 5

    run_annotate("read second --annotated final.tsv")
    answers = read_file("acceptability", tmp_path / "final.tsv").select("^annotator_.*$")
    assert answers.count().row(0) == (11, 11, 11)
    row = read_overall_row(run_annotate("read first second --corpus final.tsv"))
    assert (row["annotators"], row["n"]) == (3, 33)


def test_invalid_cells_and_edited_sentence_are_reported_and_excluded(tmp_path):
    run_annotate("write corpus.tsv --output sheets --annotators 1")
    sheet = edit_table(
        tmp_path / "sheets/es-1.xlsx",
        answer=map_column("sentence", LABELS | {SENTENCES[0]: "?"}),
        sentence=pl.col("sentence").replace(SENTENCES[1], SENTENCES[2]),
    )
    greeting = pl.DataFrame({"item": ["¡Gracias!", None], "answer": [None, "Saludos"]})
    write_table(pl.concat([sheet, greeting], how="diagonal"), tmp_path / "sheets/es-1.xlsx")
    result = run_annotate("read sheets")
    assert read_overall_row(result)["n"] == 10
    for expected in ("answer `?`", f"`{SENTENCES[1]}` was rewritten", "`¡Gracias!`", "`Saludos`"):
        assert expected in result.stderr


def test_greeting_below_csv_rows_is_ignored(tmp_path):
    run_annotate("write corpus.tsv --output sheets --annotators 1")
    sheet = edit_table(tmp_path / "sheets/es-1.xlsx", answer=map_column("sentence", LABELS))
    (tmp_path / "sheets/es-1.xlsx").unlink()
    (tmp_path / "sheets/returned.csv").write_text(f"{sheet.write_csv()}\nUn saludo,\nAna\n")
    result = run_annotate("read sheets")
    assert read_overall_row(result)["n"] == 12
    assert "Un saludo" in result.stderr


def test_adjudication_sheet_round_trip(tmp_path):
    run_annotate("write corpus.tsv --output sheets --annotators ana,ben")
    overrides = {"ana": {SENTENCES[1]: "a", SENTENCES[3]: "a"}, "ben": {SENTENCES[3]: "a"}}
    answer_sheets(tmp_path / "sheets", overrides)
    edit_table(
        tmp_path / "sheets/es-ben.xlsx", comment=map_column("sentence", {SENTENCES[4]: "raro"})
    )
    run_annotate("read sheets --disputed disputed.xlsx")
    decisions = map_column("id", {"3": "acceptable", "4": "drop"})
    disputed_rows = edit_table(tmp_path / "disputed.xlsx", decision=decisions)
    assert disputed_rows.select("id", "answer_ana", "answer_ben", "comments").rows() == [
        ("3", "acceptable", "acceptable", None),
        ("1", "acceptable", "unacceptable", None),
        ("4", "acceptable", "acceptable", "ben: raro"),
    ]

    run_annotate(
        "read sheets --adjudicated disputed.xlsx --annotated final.tsv --disputed open.tsv"
    )
    labels = dict(read_file("acceptability", tmp_path / "final.tsv")["text", "label"].rows())
    expected = LABELS | {SENTENCES[3]: "acceptable"}
    del expected[SENTENCES[4]]
    assert labels == expected
    assert read_table(tmp_path / "open.tsv")["id"].to_list() == ["1"]

    edit_table(tmp_path / "disputed.xlsx", decision=pl.lit("perhaps"))
    with pytest.raises(UserError, match=r"(?s)row 2: `perhaps`.*row 4: `perhaps`"):
        run_annotate("read sheets --adjudicated disputed.xlsx --annotated other.tsv")


def test_instructions_come_from_file_for_language(tmp_path):
    (tmp_path / "instructions.es.txt").write_text("Lea cada frase.\n\nElija una respuesta.\n")
    run_annotate("write corpus.tsv --output sheets --instructions instructions.{language}.txt")
    instructions = pl.read_excel(tmp_path / "sheets/es-1.xlsx", sheet_name="instructions")
    assert instructions.to_series().to_list() == ["Lea cada frase.", "Elija una respuesta."]


def test_classification_corpus_is_annotated_with_own_labels(tmp_path):
    (tmp_path / "topics.csv").write_text("text,topic\nGoal!,sport\nVote now,politics\nRun,sport\n")
    run_annotate("write topics.csv --task classification --output sheets --annotators 1")
    edit_table(tmp_path / "sheets/und-1.xlsx", answer=pl.lit("Sport"))
    assert read_overall_row(run_annotate("read sheets --annotated final.tsv"))["n"] == 3
    assert set(read_file("classification", tmp_path / "final.tsv")["annotator_1"]) == {"sport"}


@pytest.mark.parametrize("has_header", [True, False])
def test_annotated_corpus_aligns_answers_with_marked_rows(tmp_path, has_header):
    rows = [
        f"book\t{1 - index % 2}\t{'*' * (index % 2)}\t{text}" for index, text in enumerate(LABELS)
    ]
    if has_header:
        rows = ["group\tlabel\tmark\tsentence", f"book\t\t?\t{SENTENCES[0]}", *rows]
    (tmp_path / "corpus.tsv").write_text("\n".join(rows), encoding="utf-8")
    run_annotate("write corpus.tsv --output sheets --languages es --annotators 1")
    answer_sheets(tmp_path / "sheets")
    run_annotate("read sheets --annotated final.tsv")
    table = read_file("acceptability", tmp_path / "final.tsv")
    assert dict(table["text", "annotator_1"].rows()) == LABELS
    assert ("group" in read_table(tmp_path / "final.tsv").columns) == has_header


def test_key_inside_directory_without_annotator_column_is_read(tmp_path):
    """The layout that release 0.1 wrote."""
    (tmp_path / "sheets").mkdir()
    (tmp_path / "sheets/key-do-not-send.tsv").write_text(
        "item\tsheet\ttask\tlanguage\tchoices\tsentence\tcorpus_id\tgold\n"
        f"es-2-xab12-1\tes-2-xab12\tacceptability\tes\tacceptable|unacceptable\t{SENTENCES[1]}\t1\t"
        "acceptable\n"
    )
    (tmp_path / "sheets/es-2.csv").write_text("item,answer,machine_help\nes-2-xab12-1,u,\n")
    assert read_overall_row(run_annotate("read sheets"))["agreement"] == 0
    assert read_overall_row(run_annotate("read sheets --corpus corpus.tsv"))["agreement"] == 1
