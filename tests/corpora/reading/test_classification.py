import json
import subprocess
import sys
from functools import partial

import pytest
from corpus_files import read_files

from crosslingo.corpora.reading.corpus import read_corpus
from crosslingo.corpora.reading.source import TableSource
from crosslingo.errors import UserError
from crosslingo.study.specs.base import FileRef
from crosslingo.study.specs.sources import ReadSpec, Source
from crosslingo.study.tasks import load_tasks

read_classification = partial(read_files, "classification")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Pop music", "pop  music", "Pop music", "LOC"], ["Pop music"] * 3 + ["LOC"]),
        (["1.0", "2", "1"], ["1", "2", "1"]),
        (["-1", "0", "1", ""], ["-1", "0", "1"]),
        (["-1", "0", "1", "2"], ["0", "1", "2"]),
        (["0", "NaN", "#DIV/0!", "1"], ["0", "1"]),
        (["EU", "NA"], ["EU", "NA"]),
        (["+", "-"], ["+", "-"]),
        (["drop", "-", "-1", "no"], ["drop", "no"]),
    ],
)
def test_any_value_is_a_label(write_tsv, values, expected):
    result = read_classification([write_tsv("text|label", *(f"A.|{value}" for value in values))])
    assert result.table["label"].to_list() == expected
    assert result.read_count == len(values)


def test_a_column_of_scores_is_not_a_label(write_tsv):
    path = write_tsv("text|label", *(f"A.|0.{number}1" for number in range(1_001)))
    with pytest.raises(UserError, match="1,001 different values"):
        read_classification([path])


def test_label_spelling_ignores_test_rows(write_tsv):
    path = write_tsv("text|label|split", "A.|Art|train", "B.|art|test", "C.|art|test")
    assert read_classification([path]).table["label"].to_list() == ["Art"] * 3


@pytest.mark.parametrize("columns", [{}, {"label": "category"}])
def test_the_label_column_is_not_also_a_category(write_tsv, columns):
    table = read_classification([write_tsv("index_id|category|text", "7|art|A.")], columns).table
    assert table["source_id", "label"].rows() == [("7", "art")]
    assert "category" not in table.columns


def test_text_pair_is_detected_from_columns(write_tsv):
    pairs_path = write_tsv("sentence1|sentence2|label", "A.|B.|1")
    assert read_classification([pairs_path]).table["text", "text_pair"].rows() == [("A.", "B.")]
    assert "text_pair" not in read_classification([pairs_path], {"text_pair": []}).table.columns
    with pytest.raises(UserError, match="one has pairs of texts"):
        read_classification([pairs_path, write_tsv("text|label", "A.|1", name="single.tsv")])


def test_a_column_of_ids_is_not_indonesian_text(write_tsv):
    path = write_tsv("question_id|text|label", "7|A.|x")
    assert read_classification([path]).table["text", "language"].rows() == [("A.", None)]
    with pytest.raises(UserError, match="has no text column"):
        read_classification([write_tsv("tweet_id|body|label", "7|A.|x")])


def test_values_that_resemble_column_names_are_not_the_header(write_tsv):
    path = write_tsv("text|label|medium|form", "A.|question|tweet|review", "B.|answer|tweet|note")
    assert read_classification([path]).table["label"].to_list() == ["question", "answer"]


def test_split_precedence_is_study_then_column_then_file_name(write_tsv):
    split_values = ["TRAIN", "Valid", "validation", "val", "Test", "Extra", ""]
    path = write_tsv("text|label|Split", *(f"A.|x|{split_value}" for split_value in split_values))
    sources = [TableSource(path, name="Dev"), TableSource(path, split="matched")]
    splits = read_corpus(load_tasks()["classification"], sources).table["split"].to_list()
    assert splits == ["train", "dev", "dev", "dev", "test", "Extra", "dev"] + ["matched"] * 7


def test_a_file_with_withheld_labels_is_counted(write_tsv):
    train_path = write_tsv("id|sentence|label", "0|A.|x", name="train.tsv")
    test_path = write_tsv("id|sentence", "0|B.", name="test.tsv")
    assert read_classification([train_path, test_path]).dropped == {"no label": 1}
    misnamed_path = write_tsv("id|sentence|answer", "0|B.|x", name="test.tsv")
    with pytest.raises(UserError, match=r"test\.tsv has no label column"):
        read_classification([train_path, misnamed_path])


def test_probe_lists_splits_of_labelled_rows(write_tsv):
    def run_probe(path):
        source = Source(file=FileRef(sha256="", path=str(path)))
        request = ReadSpec(task="classification", sources=(source,)).model_dump_json()
        command = [sys.executable, "-m", "crosslingo.corpora.reading.probe"]
        return subprocess.run(command, input=request, capture_output=True, text=True)

    path = write_tsv("text|label|split", "A.|x|Train", "B.|y|valid", "C.||test", "D.|x|")
    assert json.loads(run_probe(path).stdout) == ["train", "dev", None]
    failed_process = run_probe(write_tsv("text|answer", "A.|x"))
    assert failed_process.returncode == 1
    assert failed_process.stderr.startswith(f"Error: {path} has no label column")
