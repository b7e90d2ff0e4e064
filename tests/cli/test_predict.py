import json

import polars as pl
import pytest
import torch
from tiny_models import save_tiny_encoder
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from typer.testing import CliRunner

from crosslingo.cli.app import app
from crosslingo.corpora.reading.unlabelled import read_inputs
from crosslingo.study.tasks import load_tasks


@pytest.mark.parametrize(
    ("labels", "has_text_pair", "expected_inputs"),
    [
        (["art", "sport"], False, ["the cat"]),
        (["art", "sport"], True, ["the cat", "a dog"]),
        (["art", "sport"], None, ["the cat", "a dog"]),
        (["entailment", "neutral"], False, ["a dog"]),
    ],
)
def test_predict_loads_model_directory_without_a_study(
    tmp_path, monkeypatch, labels, has_text_pair, expected_inputs
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    directory = save_tiny_encoder(tmp_path / "model", texts=["the cat a dog"])
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        directory, id2label=dict(enumerate(labels))
    ).eval()
    for parameter in model.parameters():  # Large enough that the output depends on the text.
        torch.nn.init.normal_(parameter, std=0.3)
    model.config.has_text_pair = has_text_pair
    model.save_pretrained(directory)
    records = [{"note": "x", "sentence1": "the cat", "sentence2": "a dog"}, {"note": "empty"}]
    (tmp_path / "new.json").write_text(json.dumps(records))

    CliRunner().invoke(
        app, ["predict", "model", "new.json", "-o", "out.parquet"], catch_exceptions=False
    )

    inputs = AutoTokenizer.from_pretrained(directory)(*expected_inputs, return_tensors="pt")
    expected = model(**inputs).logits.softmax(-1)[0].tolist()
    output = pl.read_parquet("out.parquet")
    assert output["note"].to_list() == ["x", "empty"]
    assert output.select(f"p_{label}" for label in labels).row(0) == pytest.approx(
        expected, abs=0.01
    )
    assert output["predicted"][1] is None


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("One, two; three.\nFour.\n", ["One, two; three.", "Four."]),
        ("Setning;Vurdering\nEn.;1\nTo.;0\n", ["En.", "To."]),
        ("id\tsentence\n1\tOne.\n", ["One."]),
    ],
)
def test_txt_file_is_read_as_lines_unless_tabular(tmp_path, content, texts):
    (path := tmp_path / "new.txt").write_text(content)
    task = load_tasks()["acceptability"]
    table, column_names = read_inputs(path, task, ["text"], default_columns={"text": "Setning"})
    assert table[column_names["text"]].to_list() == texts
