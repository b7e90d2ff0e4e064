"""Missing and corrupt files are recomputed, and each repair is logged."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from projects import flip_byte, truncate_file

from crosslingo.jobs.run import make_result
from crosslingo.study.specs.sources import DownloadSpec

CORRUPTION_FUNCTIONS = [Path.unlink, truncate_file, flip_byte]
SCORES_PATH = "results/small/tables/scores.tsv"


def find_file(project, pattern):
    return sorted(project.store.root.glob(pattern))[0]


def run_job(project, directory):
    result_id = str(directory.relative_to(project.store.root))
    with project.activate():
        make_result(project.store, project.store.read_spec(result_id), 1)
    assert project.store.is_finished(result_id)


@pytest.mark.parametrize("damage", CORRUPTION_FUNCTIONS)
@pytest.mark.parametrize("stage", ["read", "translate", "corpus", "control", "predict"])
def test_job_recomputes_a_corrupt_table(project, capsys, stage, damage):
    path = find_file(project, f"{stage}/*/*.parquet")
    expected = pl.read_parquet(path)
    damage(path)
    run_job(project, path.parent)
    assert pl.read_parquet(path).equals(expected)
    assert (
        f"{path} is {'missing' if damage is Path.unlink else 'damaged'}" in capsys.readouterr().out
    )


@pytest.mark.parametrize("interrupted", [False, True])
def test_model_with_truncated_weights_is_retrained(project, capsys, interrupted):
    path = find_file(project, "train/*/epoch-*.safetensors")
    expected_size = path.stat().st_size
    truncate_file(path)
    for name in ("manifest.json", ".sealed.json") if interrupted else ():
        path.with_name(name).unlink()
    run_job(project, path.parent)
    assert find_file(project, "train/*/epoch-*.safetensors").stat().st_size == expected_size
    assert f"{path} is damaged" in capsys.readouterr().out


def test_corrupt_download_is_fetched_at_the_same_commit(new_project, monkeypatch):
    revisions = []

    def get_snapshot(model, revision):
        revisions.append(revision)
        return new_project.directory / "encoder"  # A snapshot's directory is named by its commit.

    monkeypatch.setattr("crosslingo.jobs.download.fetch_model", get_snapshot)
    spec = DownloadSpec(kind="model", origin="someone/model")
    make_result(new_project.store, spec, 1)
    (new_project.store.root / spec.result_id / "model/tokenizer.json").unlink()
    make_result(new_project.store, spec, 1)
    assert revisions == [None, "encoder"]


def test_model_with_corrupt_encoder_is_not_exported(project):
    truncate_file(find_file(project, "download/*/model/model.safetensors"))
    output = project.run_crosslingo("export", "model", "encoder/mixed", "exported", fails=True)
    assert "model.safetensors is damaged" in output


def test_truncated_prediction_cache_is_reported_and_recomputed(project, capsys):
    chunk_path, directory = (
        find_file(project, "cache/predictions/*/*/*"),
        find_file(project, "predict/*"),
    )
    expected_size = chunk_path.stat().st_size
    truncate_file(chunk_path)
    shutil.rmtree(directory)
    run_job(project, directory)
    assert chunk_path.stat().st_size == expected_size
    assert f"{chunk_path} is " in capsys.readouterr().out


def test_a_run_repairs_the_store_without_training(project):
    expected, model_directory = project.read_table("scores"), find_file(project, "train/*")
    manifest = (model_directory / "manifest.json").read_bytes()
    corruption_by_pattern = {
        "control/majority-*/*.parquet": Path.unlink,
        "corpus/*/train.parquet": truncate_file,
        "train/*/.sealed.json": truncate_file,
        "predict/*/manifest.json": truncate_file,
        "grid/*/manifest.json": truncate_file,
        "grid/*/.sealed.json": flip_byte,
    }
    paths = [find_file(project, pattern) for pattern in corruption_by_pattern]
    for path, damage in zip(paths, corruption_by_pattern.values(), strict=True):
        damage(path)
    for pattern in ("specs/corpus/*", "studies/*/*.json"):
        flip_byte(find_file(project, pattern))
    assert "3 damaged" in project.run_crosslingo("status")
    output = project.run_snakemake(SCORES_PATH)
    for path in paths[:-1]:
        assert str(path.relative_to(project.directory)) in output
    assert project.read_table("scores").equals(expected)
    assert (model_directory / "manifest.json").read_bytes() == manifest
    assert "damaged" not in project.run_crosslingo("status")


@pytest.mark.parametrize(
    ("pattern", "damage", "rule"),
    [
        ("tables/summary.tex", Path.unlink, "score"),
        ("tables/scores.tsv", truncate_file, "score"),
        ("predictions/nli/encoder/mixed/seed0/gold.parquet", Path.unlink, "score"),
        ("figures/*.pdf", Path.unlink, "figures"),
        ("data/mixed/dev.parquet", flip_byte, "view_corpora"),
    ],
)
def test_corrupt_output_makes_its_step_stale(project, pattern, damage, rule):
    damage(next((project.directory / "results/small").glob(pattern)))
    assert project.count_jobs()[rule] == 1


def test_results_without_dot_files_are_valid_and_deleted_table_is_regenerated(project):
    table_path = project.directory / "results/small/tables/summary.tsv"
    expected = table_path.read_bytes()
    for path in sorted((project.directory / "results").rglob(".*"), reverse=True):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    table_path.unlink()
    assert "rule train" not in project.run_snakemake(SCORES_PATH, "--printshellcmds")
    assert table_path.read_bytes() == expected
    assert "Nothing to be done" in project.run_snakemake(SCORES_PATH)
