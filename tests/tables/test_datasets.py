import os
import socket

import datasets
import pytest

from crosslingo.corpora.reading.corpus import read_file
from crosslingo.errors import UserError
from crosslingo.tables.datasets import convert_dataset
from crosslingo.tables.read import read_table


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    attempts = []

    def refuse_connection(*address, **_):
        attempts.append(address)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse_connection)
    monkeypatch.setattr(socket.socket, "connect", refuse_connection)
    yield
    assert not attempts


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror").mkdir()
    return tmp_path / "mirror"


def test_delimited_files_keep_every_row(mirror, tmp_path):
    (mirror / "train.tsv").write_text('Sentence\tLabel\n"One\t1\nn/a\t0\nTwo"\t1\n')
    row_counts = convert_dataset(mirror, tmp_path / "out")
    assert row_counts == {"train": 3}
    assert read_table(tmp_path / "out/train.parquet")["Sentence"].to_list() == [
        '"One',
        "n/a",
        'Two"',
    ]


def test_class_names_are_preserved_and_only_the_requested_split_is_read(mirror, tmp_path):
    pairs = datasets.Dataset.from_dict({"premise": ["A."], "hypothesis": ["B."], "label": [0]})
    pairs = pairs.cast_column("label", datasets.ClassLabel(names=["neutral", "entailment"]))
    pairs.to_parquet(mirror / "test.parquet")
    (mirror / "train.parquet").write_text("not to be opened")
    assert convert_dataset(mirror, tmp_path / "out", splits=["test"]) == {"test": 1}
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["test.parquet"]
    assert read_file("nli", tmp_path / "out/test.parquet")["label"].to_list() == ["neutral"]


def test_replaced_file_is_reloaded_regardless_of_mtime(mirror, tmp_path):
    for word, mtime in (("old", 2_000_000), ("new", 2_000_000), ("odd", 1_000_000)):
        (mirror / "train.jsonl").write_text(f'{{"text": "{word}"}}\n')
        os.utime(mirror / "train.jsonl", (mtime, mtime))
        convert_dataset(mirror, tmp_path / "out")
        assert read_table(tmp_path / "out/train.parquet")["text"].to_list() == [word]


def test_missing_files_and_splits_raise_user_error(mirror, tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        convert_dataset(mirror, tmp_path / "out")
    (mirror / "train.csv").write_text("text,label\nA.,1\n")
    with pytest.raises(UserError, match=r"no split `test`.*train"):
        convert_dataset(mirror, tmp_path / "out", splits=["test"])


def test_a_card_may_name_the_columns_and_declare_other_splits(mirror, tmp_path):
    (mirror / "a.csv").write_text("A.,1\nB.,0\n")
    (mirror / "b.jsonl").write_text('{"text": "A."}\n')
    (mirror / "README.md").write_text(
        """---
configs:
- {config_name: bare, data_files: a.csv, column_names: [text, label]}
---"""
    )
    convert_dataset(mirror, tmp_path / "out", "bare")
    assert read_table(tmp_path / "out/train.parquet")["text"].to_list() == ["A.", "B."]
    (mirror / "README.md").write_text(
        """---
configs:
- config_name: default
  data_files: [{split: train, path: b.jsonl}, {split: test, path: b.jsonl}]
dataset_info:
  splits: [{name: train, num_examples: 1}, {name: test, num_examples: 1}]
---"""
    )
    assert convert_dataset(mirror, tmp_path / "out", splits=["test"]) == {"test": 1}
