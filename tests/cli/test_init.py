from pathlib import Path

import pytest
from typer.testing import CliRunner

from crosslingo.cli.app import app
from crosslingo.errors import UserError
from crosslingo.study.load import load_study
from crosslingo.study.planning.study import plan_study

FILE_CONTENTS = {
    "topics.tsv": "text\tlabel\nA.\tart\nB.\tsport\n",
    "split.tsv": "Frase\tlabel\tSplit\nA.\t1\ttrain\nB.\t0\ttest\n",
    "pairs.tsv": "premise\thypothesis\tlabel\nA.\tB.\tneutral\n",
} | {
    f"{language}.{split}.tsv": "text\tlabel\nA.\tart\n"
    for language in ("eng_Latn", "yor_Latn")
    for split in ("train", "test")
}


@pytest.fixture
def run_init(tmp_path, monkeypatch):
    """Create a project, and return its plan and the command's output."""
    for name, content in FILE_CONTENTS.items():
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)

    def create_and_plan_project(options):
        arguments = ["init", "project", *options.split()]
        output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        monkeypatch.chdir("project")
        return plan_study(load_study([Path("config/config.yaml")])).plan, output

    return create_and_plan_project


def list_runs(plan):
    return {system.run for system in plan.systems if system.kind == "model"}


def test_a_file_without_a_split_is_cross_validated_with_three_seeds(run_init):
    plan, output = run_init("--data topics.tsv")
    assert {(system.seed, system.fold) for system in plan.systems if system.kind == "model"} == {
        (seed, fold) for seed in range(3) for fold in range(1, 6)
    }
    assert "classification: the data has no test split" in output


def test_split_column_is_used(run_init):
    plan, output = run_init("--acceptability split.tsv --column text=Frase --language ita")
    assert plan.sections["acceptability"].corpora["in-domain"].languages == ("it",)
    assert "the data's own split is used" in output


@pytest.mark.parametrize(
    ("options", "task", "runs"),
    [
        ("--data {language}.{split}.tsv", "classification", {"minilm"}),
        (
            "--data {language}.{split}.tsv --language en",
            "classification",
            {"minilm/all", "minilm/en"},
        ),
        ("--task nli --train pairs.tsv --test pairs.tsv", "nli", {"minilm"}),
        ("--train pairs.tsv --matched pairs.tsv", "nli", {"minilm/original"}),
        (
            "--data topics.tsv --translate-to yor",
            "classification",
            {"minilm/original", "minilm/mixed"},
        ),
        ("--task acceptability --data nbel/EsCoLA", "acceptability", {"minilm"}),
    ],
)
def test_options_select_the_task_and_runs(run_init, options, task, runs):
    plan, _ = run_init(options)
    assert (set(plan.sections), list_runs(plan)) == ({task}, runs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--matched pairs.tsv", "either --data or --train"),
        ("--translate-to de", "Name it with --data"),
        ("--data split.tsv --task nli", "has no premise column"),
        ("--data absent.tsv", "No such file"),
    ],
)
def test_invalid_options_create_nothing(run_init, options, message):
    with pytest.raises(UserError, match=message):
        run_init(options)
    assert not Path("project").exists()
