import json

import pytest
from typer.testing import CliRunner

from crosslingo.cli.app import app
from crosslingo.errors import UserError


def run_inspect(path, options="", charset="utf-8"):
    arguments = ["inspect", str(path), *options.split()]
    return CliRunner(charset=charset).invoke(app, arguments, catch_exceptions=False).stdout


def test_json_counts_duplicates_and_dropped_rows(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("premise,claim,label\nA.,B.,0\nA.,B.,0\nC.,D.,2\nE.,F.,-1\n")
    options = "--task nli --json --column hypothesis=claim --label 0=entailment --label 2=neutral"
    summary = json.loads(run_inspect(path, options))
    assert (summary["read"], summary["rows"], summary["dropped"]) == (4, 3, 1)
    assert summary["labels"] == {"entailment": 2, "neutral": 1}
    assert summary["dropped_by_reason"] == {"no label": 1}


def test_the_summary_shows_slices_and_first_rows(tmp_path):
    path = tmp_path / "corpus.csv"
    path.write_text("text,label,a,b\nEl niño corre.,1,1,1\nCorren él.,0,0,1\n", encoding="utf-8")
    options = "--task acceptability --column category=a --column category=b"
    output = run_inspect(path, options, charset="ascii")
    assert "2 rows read, 2 kept" in output
    assert "categories: a (1), b (2)" in output
    assert r"acceptable: 'El ni\xf1o corre.'" in output


def test_path_accepts_language_and_split_placeholders(tmp_path):
    for name in ("yor_Latn-train", "yor_Latn-valid", "eng_Latn-train"):
        (tmp_path / f"{name}.csv").write_text("text,topic\nA.,art\n")
    summary = json.loads(run_inspect(tmp_path / "{language}-{split}.csv", "--json"))
    assert summary["languages"] == {"en": 1, "yo": 2}
    assert summary["splits"] == {"dev": 1, "train": 2}
    with pytest.raises(UserError, match="Did you mean `nli`"):
        run_inspect(tmp_path, "--task nl")
