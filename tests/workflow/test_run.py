"""The inference task, from files to the report."""

import json
import os
import re
import shutil

import polars as pl
import pytest
from projects import truncate_file
from sklearn.metrics import accuracy_score

from crosslingo.errors import UserError


def test_the_model_learns_and_the_controls_are_scored_with_it(finished_project):
    test_scores = finished_project.read_table("scores").filter(suite="test")
    score_by_run = dict(test_scores.select("run", "value").rows())
    assert score_by_run["encoder/mixed"] > 0.9
    assert score_by_run["majority/mixed"] == pytest.approx(1 / 3)
    assert set(test_scores["encoder"]) == {"./encoder", "majority", "char-ngram"}
    assert set(test_scores["status"]) == {"ok"}
    assert "encoder/mixed" in (finished_project.directory / "results/small/report.html").read_text()


def test_corpus_texts_match_their_language_columns(finished_project):
    train_rows = pl.read_parquet(
        finished_project.directory / "results/small/data/mixed/train.parquet"
    )
    assert len(train_rows) == 180
    for side in ("premise", "hypothesis"):
        for text, language, source in train_rows.select(
            side, f"{side}_language", f"{side}_source"
        ).rows():
            reversed_words = " ".join(reversed(source.split()))
            assert text == (source if language == "en" else f"{language} {reversed_words}")


def test_no_sentence_is_translated_twice(finished_project):
    assert len(finished_project.read_requests()) == len(set(finished_project.read_requests()))


def test_grid_cells_equal_scikit_learns_on_the_saved_predictions(finished_project):
    predictions = pl.read_parquet(
        finished_project.directory
        / "results/small/predictions/nli/encoder/mixed/seed0/gold.parquet"
    )
    grid = finished_project.read_table("grid")
    assert len(grid) == 9
    for cell in grid.iter_rows(named=True):
        rows = predictions.filter(
            premise_language=cell["premise_language"],
            hypothesis_language=cell["hypothesis_language"],
        )
        assert cell["n"] == len(rows) == 24
        assert cell["accuracy"] == pytest.approx(accuracy_score(rows["label"], rows["predicted"]))


def test_manifest_records_model_provenance(finished_project):
    (path,) = (finished_project.directory / "results/store").glob("train/*/manifest.json")
    manifest = json.loads(path.read_text())
    assert manifest["spec"]["hyperparameters"]["learning_rate"] == 2e-3
    assert manifest["threads"] <= len(os.sched_getaffinity(0))
    assert {"torch", "transformers", "crosslingo"} <= set(manifest["libraries"])


def test_run_prints_job_summary_scores_and_report_path(finished_project):
    output = (finished_project.directory / "terminal.txt").read_text()
    score = (
        finished_project.read_table("summary")
        .filter(run="encoder/mixed", suite="gold")["mean"]
        .item()
    )
    assert re.search(r"\n  train +1  nli encoder/mixed seed 0\n", output)
    assert re.search(rf"\n  encoder/mixed +{score:.1%}", output)
    assert "Warning. One seed" in output and "Epoch 1: loss" not in output
    assert len(output.splitlines()) < 50 and output.endswith("Report: results/small/report.html\n")
    logs = (path.read_text() for path in finished_project.directory.glob(".snakemake/log/*"))
    assert any("localrule train:" in log for log in logs)


def test_snakemakes_own_report(project):
    project.run_snakemake("--report", "snakemake.html")
    assert "scores.tsv" in (project.directory / "snakemake.html").read_text()


def test_unknown_label_stops_the_run_before_any_expensive_job(new_project):
    gold_path = new_project.directory / "gold.tsv"
    gold_path.write_text(gold_path.read_text().replace("neutral", "perhaps"))
    output = new_project.run_snakemake("--keep-going", fails=True)
    assert "Failed: read nli.gold.test\n" in output and "run the same command again" in output
    assert "gold.tsv, row 3" in output and "perhaps" in output and "Error in rule" not in output
    assert not (new_project.directory / "requests.log").exists()
    assert not list(new_project.store.root.glob("train/*"))


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
@pytest.mark.parametrize("is_pointer", [True, False])
def test_a_pointer_or_a_truncated_file_for_weights_stops_the_download(
    new_project, name, is_pointer
):
    path = new_project.directory / "encoder" / name
    shutil.move(path.with_name("model.safetensors"), path)
    if is_pointer:
        path.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    else:
        truncate_file(path)
    cause = "a Git LFS pointer" if is_pointer else "truncated"
    with pytest.raises(UserError, match=f"encoder/{name} is {cause}"):
        new_project.make_results(new_project.study_path.read_text())
    assert not list(new_project.store.root.glob("train/*"))


def test_a_run_that_fails_before_any_score_marks_the_old_report(project):
    gold_path = project.directory / "gold.tsv"
    gold_path.write_text(gold_path.read_text().replace("neutral", "perhaps"))
    project.run_snakemake(fails=True)
    assert (
        "This report is out of date"
        in (project.directory / "results/small/report.html").read_text()
    )
    gold_path.write_text(gold_path.read_text().replace("perhaps", "neutral"))
    assert set(project.count_jobs()) == {"report_page", "default"}


def test_an_unknown_target_gets_the_list_of_targets(new_project):
    output = new_project.run_snakemake("train", "--dry-run", fails=True)
    assert "cannot make train" in output and "fetch, corpora, folds, models" in output


def test_invalid_study_gives_an_error_message(new_project):
    new_project.edit_study(lambda study: study["nli"]["runs"][0].update(epoch=3))
    assert "nli.runs[0]: unknown key `epoch`. Did you mean `epochs`?" in new_project.run_snakemake(
        "-n", fails=True
    )


def test_a_model_job_exits_without_a_report_of_leaks(finished_project):
    logs = [path.read_text() for path in finished_project.store.root.glob("logs/train/*.log")]
    assert logs and not any("nanobind" in log for log in logs)


def test_report_covers_other_runs_after_training_and_download_failures(project):
    expected = project.read_table("scores")
    project.add_broken_run()
    runs = [
        {"encoder": "nobody/no-such-model"},
        {"name": "new", "encoder": "./encoder", "epochs": 1},
    ]
    project.edit_study(lambda study: study["nli"]["runs"].extend(runs))
    output = project.run_snakemake(fails=True)
    assert "Failed: download model nobody/no-such-model" in output
    assert "Failed: train nli broken/mixed seed 0" in output
    assert output.endswith("Report: results/small/report.html\n")
    scores = project.read_table("scores")
    assert scores.filter(pl.col("run").is_in(expected["run"].implode())).equals(expected)
    failed_runs = {"broken/mixed", "no-such-model/mixed"}
    assert set(scores.filter(status="failed")["run"]) == failed_runs
    assert set(scores["run"]) - set(expected["run"]) - failed_runs == {"new/mixed"}
    page = (project.directory / "results/small/report.html").read_text()
    assert "broken/mixed" in page and "Runs of nobody/no-such-model" in page
    assert "out of date" not in page
    assert {"download", "train", "score", "figures", "report_page"} <= set(project.count_jobs())
