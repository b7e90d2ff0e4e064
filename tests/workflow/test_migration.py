"""The store that release 0.1 wrote (see tests/stores/) is migrated losslessly, and reused."""

import contextlib
import json
import os
import shutil
import tarfile
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from projects import Project, parse_job_counts, truncate_file

from crosslingo.errors import UserError
from crosslingo.jobs.run import make_result
from crosslingo.scheduling.predecessors import reuse_predecessors
from crosslingo.scheduling.unused import list_unused_ids
from crosslingo.store import Store
from crosslingo.store.locks import create_lock
from crosslingo.store.stages import STAGES

ARCHIVE = Path(__file__).parents[1] / "stores/0.1.tar.xz"
FINISHED_MODEL_ID = "train/model-seed-0-2b56fa24b860b20b"
ENCODER_ID = "download/model-8dcc1d72e778f601"
# The study with the corpus files that release 0.1 wrote, as the changelog describes it.
UPGRADED_STUDY = """
name: old
nli:
  overlap: keep
  corpora:
    mixed: {train: DATA/train.parquet, dev: DATA/dev.parquet, test: DATA/test.parquet}
  runs:
    - {encoder: ./encoder, epochs: 3, batch_size: 8, learning_rate: 1e-2, max_tokens: 32,
       training_preset: transformers}
"""


def extract_project(directory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(directory)
    project = Project(directory)

    def set_preset(study):
        for run in [*study["nli"]["runs"], *study["acceptability"]["runs"]]:
            run["training_preset"] = "transformers"

    project.edit_study(set_preset)
    return project


@pytest.fixture
def old_project(tmp_path):
    project = extract_project(tmp_path / "project")
    with project.activate():
        yield project


def read_old_plan():
    (path,) = Path("results/store/studies").glob("*/*.json")
    return json.loads(path.read_bytes())


def read_store_files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and "locks" not in path.parts)
    return {path.relative_to(root): path.read_bytes() for path in paths}


def list_unfinished_ids(project, *stages):
    """Reuse the stored results as a run does, and list those of `stages` that need a job."""
    store, planned_study = project.store, project.plan_study()
    unfinished_ids = {
        result_id for result_id in planned_study.specs if not store.is_finished(result_id)
    }
    unfinished_ids = reuse_predecessors(planned_study, store, unfinished_ids)
    return [
        result_id
        for result_id in planned_study.plan.list_results(*stages)
        if result_id in unfinished_ids
    ]


def test_the_stages_that_the_migration_reuses_still_have_version_1():
    """If a version is incremented, the migration must not map old results to new ids."""
    for stage in ("download", "convert", "translate", "train", "predict"):
        assert STAGES[stage].spec_type.version == 1, stage


def test_a_study_with_unchanged_rows_is_neither_translated_nor_trained_again(old_project, capsys):
    old_systems = [system for system in read_old_plan()["contenders"] if "trained" in system]
    (interrupted_system,) = [system for system in old_systems if system["seed"] == 1]
    weights_path = next(Path("results/store", FINISHED_MODEL_ID).glob("*.safetensors"))
    inode = weights_path.stat().st_ino

    counts = parse_job_counts(output := old_project.run_snakemake("--dry-run"))
    assert "Migrating results/store to store format 2" in output
    assert (counts["download"], counts["translate"], counts["train"]) == (0, 0, 1)

    store = old_project.store
    cached_chunks = set(store.root.glob("cache/predictions/*/*/*"))
    plan = old_project.make_results()
    assert capsys.readouterr().out.count("Resuming after step 30.") == 1
    assert not old_project.read_requests()
    systems = [system for system in plan.systems if system.trained_model]
    assert store.get_path(systems[0].trained_model / weights_path.name).stat().st_ino == inode
    for old_system, new_system in zip(old_systems, systems, strict=True):
        if old_system is not interrupted_system:
            assert (old_system["task"], old_system["fold"]) == (new_system.task, new_system.fold)
            cache = store.get_cache_directory(store.read_spec(new_system.predictions.result_id))
            assert set(cache.glob("*/*")) & cached_chunks
            expected = old_system["parts"][0]["predicted"]["rows"]["file"]
            assert new_system.evaluation_sets[0].request.rows.file_name == expected
            old_tables = map(
                pl.read_parquet,
                (store.root / old_system["predictions"]["result"]).glob("*.parquet"),
            )
            actual = store.scan_table(
                new_system.predictions / new_system.evaluation_sets[0].request.file_name
            )
            probabilities = actual.drop("id", "predicted").collect().to_numpy()
            assert any(
                np.array_equal(probabilities, table.drop("predicted")) for table in old_tables
            )


def test_a_migration_that_is_killed_at_any_write_ends_with_the_same_store(tmp_path, monkeypatch):
    class KilledError(BaseException):
        pass

    def migrate_until(root, operation_limit):
        """Return whether the migration ended within `operation_limit` renames."""
        operation_numbers = count()

        def wrap_with_fault(function):
            def call_or_raise(*arguments, **options):
                if next(operation_numbers) >= operation_limit:
                    raise KilledError
                return function(*arguments, **options)

            return call_or_raise

        with monkeypatch.context() as patch, contextlib.suppress(KilledError):
            patch.setattr(os, "fsync", lambda descriptor: None)
            for name in ("rename", "replace"):
                patch.setattr(os, name, wrap_with_fault(getattr(os, name)))
            Store(root)
            return True
        return False

    original_root = extract_project(tmp_path / "original").directory / "results/store"
    expected_root = shutil.copytree(original_root, tmp_path / "expected")
    Store(expected_root)
    # Each attempt gets one operation further than the last, so every point is a kill point.
    attempt_count = next(limit for limit in count() if migrate_until(original_root, limit))
    assert attempt_count > 100
    assert read_store_files(original_root) == read_store_files(expected_root)


def test_every_result_stays_readable_and_in_use_until_its_study_has_run(old_project):
    old_ids = set(read_old_plan()["results"].values()) - {ENCODER_ID}
    finished_ids = {
        result_id
        for result_id in old_ids
        if Path("results/store", result_id, "manifest.json").exists()
    }
    for path in Path().glob("*.tsv"):  # The migration needs no file of the user's.
        path.rename(path.with_suffix(".moved"))
    Path("encoder").rename("moved")
    store = old_project.store
    assert len(finished_ids) == len(old_ids) - 2 > 30
    assert all(map(store.is_finished, finished_ids))
    assert list_unused_ids(store, [], []) == []
    for path in Path().glob("*.moved"):
        path.rename(path.with_suffix(".tsv"))
    Path("moved").rename("encoder")
    assert old_ids.isdisjoint(old_project.plan_study().specs)

    plan = old_project.make_results()
    assert set(list_unused_ids(store, [], [])) == {
        result_id for result_id in old_ids if (store.root / result_id).exists()
    }
    assert "Deleted." in old_project.run_crosslingo("clean", "--delete")
    assert all(map(store.is_finished, plan.results.values()))


@pytest.mark.parametrize("is_copy_deleted", [False, True])
def test_local_encoder_id_is_independent_of_its_readme(old_project, is_copy_deleted):
    if is_copy_deleted:
        shutil.rmtree(Path("results/store", ENCODER_ID))
    store = old_project.store
    Path("encoder/README.md").write_text("Edited.")
    (download_id,) = old_project.plan_study().plan.list_results("download")
    assert store.read_spec(FINISHED_MODEL_ID).encoder.result_id == download_id
    assert store.is_finished(download_id) != is_copy_deleted


def test_a_hub_model_and_its_conversion_and_translations_move_to_their_new_ids(tmp_path):
    """The ids are those that release 0.1 gave a study with `translators: [t5-small]`."""
    project = extract_project(tmp_path)
    root = tmp_path / "results/store"
    download_id, conversion_id = (
        "download/t5-small-b2a7c796778442b1",
        "convert/t5-small-b4792de65397f8f4",
    )
    manifest = json.loads((root / ENCODER_ID / "manifest.json").read_bytes())
    metadata = {"origin": "google-t5/t5-small", "commit": "df1b051c"}
    for result_id, spec, file_name in (
        (
            download_id,
            {"kind": "model", "origin": metadata["origin"], "revision": None},
            "config.json",
        ),
        (conversion_id, {"model": {"result": download_id, "file": None}}, "model.bin"),
    ):
        (root / result_id / "model").mkdir(parents=True)
        (root / result_id / "model" / file_name).write_text("{}")
        fields = {"stage": result_id.partition("/")[0], "spec": spec, "facts": metadata}
        (root / result_id / "manifest.json").write_text(json.dumps(manifest | fields))
    settings = {"engine": "t5", "model": metadata["origin"], "codes": {}, "beam": 4}
    engine = {"settings": settings | {"compute_type": "int8"}, "source": "en", "table": None}
    translation = {"engine": engine | {"model": {"result": conversion_id, "file": None}}}
    (root / f"specs/translate/t5-1-of-1-{'0' * 16}.json").write_text(json.dumps(translation))
    (root / "memo/translations/t5-dfc596990c74aaec/de").mkdir(parents=True)

    project.edit_study(lambda study: study["nli"].update(translators=["t5-small"]))
    store, planned_study = project.store, project.plan_study()
    assert all(map(store.is_finished, planned_study.plan.list_results("download", "convert")))
    for result_id in planned_study.plan.list_results("translate"):
        assert (store.get_cache_directory(planned_study.specs[result_id]) / "de").is_dir()


def test_a_modernbert_model_without_its_pretrained_head_gets_no_fingerprint(old_project):
    Path("results/store", ENCODER_ID, "model/config.json").write_text(
        '{"model_type": "modernbert"}'
    )
    assert not list(old_project.store.root.glob("train/*/fingerprint.json"))


@pytest.mark.parametrize("damage", [Path.unlink, truncate_file])
def test_a_model_that_was_damaged_before_the_migration_is_not_reused(old_project, damage):
    damage(next(Path("results/store", FINISHED_MODEL_ID).glob("*.safetensors")))
    store = old_project.store
    assert "epoch-3.safetensors" in store.find_integrity_error(FINISHED_MODEL_ID)
    planned_study = old_project.plan_study()
    model_id = planned_study.plan.list_results("train")[0]
    for spec in planned_study.specs.values():
        if model_id not in spec.dependencies:
            make_result(store, spec, 1, cache_only=True)
        if spec.result_id == model_id:
            break
    assert not store.is_finished(model_id)


def test_a_store_that_an_older_release_is_using_is_not_migrated(old_project):
    lock = create_lock(Path("results/store/locks"), FINISHED_MODEL_ID)
    with lock, pytest.raises(UserError, match=f"still using {FINISHED_MODEL_ID}"):
        Store("results/store")
    assert Path("results/store/FORMAT").read_text() == "1\n"


def test_changed_rows_are_reported_and_old_corpus_files_reuse_the_old_model(old_project):
    data_directory = Path("results/old/data/mixed")
    data_directory.mkdir(parents=True)
    for split in ("train", "dev", "test"):  # Release 0.1 copied these from the store.
        artifact_ref = read_old_plan()["corpora"]["mixed"]["splits"][split]
        path = Path("results/store", artifact_ref["result"], artifact_ref["file"])
        shutil.copyfile(path, data_directory / path.name)
    expected = read_store_files(data_directory)
    original_study = old_project.study_path.read_text()

    # A study that reads its own results directory does not modify those files.
    old_project.study_path.write_text(UPGRADED_STUDY.replace("DATA", str(data_directory)))
    assert "rule train" not in old_project.run_snakemake("corpora", "models", "--printshellcmds")
    assert read_store_files(data_directory) == expected

    # Another study overwrites them, and a copy remains.
    old_project.study_path.write_text(original_study)
    old_project.edit_study(lambda study: study["nli"]["corpora"]["mixed"].update(languages=["en"]))
    old_project.edit_study(lambda study: study["nli"]["corpora"].pop("no-de"))
    output = old_project.run_snakemake("corpora")
    assert "Training again, since the training or validation rows have changed" in output
    assert read_store_files(data_directory) != expected
    old_project.study_path.write_text(UPGRADED_STUDY.replace("DATA", "results/old/data-0.1/mixed"))
    assert list_unfinished_ids(old_project, "train") == []
