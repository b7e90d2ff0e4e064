"""Jobs rerun by each kind of change. `project` is already a moved copy of a finished study."""

import os
import shutil
import time

import polars as pl
import pytest
import yaml
from projects import COSTLY_RULES, flip_byte, parse_job_counts, wait_for_output

from crosslingo.bundle import PACKAGE_DIRECTORY, get_bundle_directory
from crosslingo.errors import UserError
from crosslingo.jobs.run import make_result

SCORES_PATH = "results/small/tables/scores.tsv"


def test_second_run_is_a_no_op(finished_project):
    assert "Nothing to be done" in finished_project.run_snakemake()


def test_irrelevant_changes_rerun_no_expensive_job(project):
    for age, path in enumerate(sorted(project.directory.rglob("*"))):
        os.utime(path, (time.time() - age,) * 2)
    shutil.rmtree(project.directory / ".snakemake")
    study = yaml.safe_load(project.study_path.read_text()) | {"name": "renamed"}
    study["nli"]["corpora"]["mixed"]["languages"].reverse()
    project.study_path.write_text("# A comment.\n" + yaml.safe_dump(study, sort_keys=True))
    jobs = project.count_jobs(
        "--set-threads", "train=1", "--set-resources", "train:slurm_partition=other"
    )
    assert jobs["report_page"] == 1
    assert not {"translate", "train", "predict", "corpus", "control"} & set(jobs)


def test_editing_a_plot_regenerates_figures_and_report(project, tmp_path):
    package_copy = shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "source/crosslingo")
    with (package_copy / "report/figures/draw.py").open("a") as source:
        source.write("\nEDITED = True\n")
    assert set(
        project.count_jobs(env={"PYTHONPATH": f"{package_copy.parent}:{PACKAGE_DIRECTORY.parent}"})
    ) == {
        "figures",
        "report_page",
        "default",
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda study: study.update(seeds=[0, 1]), {"train": 1, "predict": 1}),
        (
            lambda study: study["nli"]["runs"].append({"encoder": "mbert", "train_on": "mixed"}),
            {"train": 1, "predict": 1},
        ),
        (
            lambda study: study["nli"]["source"].update(mismatched="mismatched.tsv"),
            {"translate": 1, "predict": 1},
        ),
    ],
    ids=["seed", "encoder", "mismatched"],
)
def test_study_addition_runs_only_new_jobs(project, change, expected):
    project.edit_study(change)
    assert project.count_costly_jobs() == expected


def test_a_held_out_language_trains_one_model_and_predicts_only_new_suites(project):
    def add_held_out_corpus(study):
        study["nli"]["corpora"]["no-de"] = {"from": "mixed", "hold_out": "de"}
        study["nli"]["runs"][0]["train_on"].append("no-de")

    project.edit_study(add_held_out_corpus)
    assert project.count_costly_jobs() == {"train": 1, "predict": 2}
    (cache,) = project.store.root.glob("cache/predictions/*/*")
    original_mtimes = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    old_model = project.plan_study().plan.systems[0]
    project.run_snakemake(f"results/store/{old_model.predictions.result_id}/manifest.json")
    updated_mtimes = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    assert original_mtimes.items() <= updated_mtimes.items()
    assert len(updated_mtimes) == len(original_mtimes) + 1


def test_a_new_language_translates_only_its_own_sentences(project):
    original_requests = project.read_requests()
    project.edit_study(lambda study: study["nli"]["corpora"]["mixed"]["languages"].append("no"))
    assert project.count_costly_jobs() == {"translate": 2, "train": 1, "predict": 1}
    project.run_snakemake("corpora")
    assert {
        request.split()[0] for request in project.read_requests()[len(original_requests) :]
    } == {"no"}


def test_reverting_learning_rate_reuses_stored_results(project):
    original_scores = project.read_table("scores")
    project.edit_run(learning_rate=1e-7)
    assert project.count_costly_jobs() == {"train": 1, "predict": 1}
    assert "learning_rate: 0.002 -> 1e-07" in project.run_crosslingo("status")
    project.run_snakemake(SCORES_PATH)
    assert not project.read_table("scores").equals(original_scores)

    project.edit_run(learning_rate=2e-3)
    shutil.rmtree(project.directory / ".snakemake")
    assert project.count_costly_jobs() == {}
    project.run_snakemake()
    assert project.read_table("scores").equals(original_scores)

    clean_output = project.run_crosslingo("clean")
    assert "3 unused" in clean_output  # The other model, its predictions and their cache.
    assert len(list(project.store.root.glob("train/*"))) == 2
    project.run_crosslingo("clean", "--delete")
    assert len(list(project.store.root.glob("train/*"))) == 1
    assert project.count_jobs() == {}


def test_replaced_file_with_same_size_and_older_mtime_is_detected(project):
    train_path = project.directory / "train.tsv"
    train_path.write_text(train_path.read_text().replace("cat", "cow"))
    os.utime(train_path, (0, 0))
    assert project.count_costly_jobs() == {"translate": 1, "train": 1, "predict": 1}
    assert "train.tsv has other content" in project.run_crosslingo("status")


def test_a_job_that_snakemake_forces_keeps_the_finished_model(project):
    (model_id,) = project.plan_study().plan.list_results("train")
    original_manifest = project.store.read_manifest(model_id)
    project.run_snakemake("models", "--forcerun", "train")
    assert project.store.read_manifest(model_id) == original_manifest
    assert (project.store.root / model_id / "manifest.json").exists()


def test_a_deleted_model_is_trained_again_with_its_predictions(project):
    plan = project.plan_study().plan
    (model_id,), (predictions_id,) = plan.list_results("train"), plan.list_results("predict")
    shutil.rmtree(project.store.root / model_id)
    assert project.count_costly_jobs() == {"train": 1, "predict": 1}
    project.run_snakemake("models")
    assert not project.store.is_finished(predictions_id)


@pytest.mark.parametrize("name", ["languages.tsv", "datasets.yaml"])
def test_editing_the_catalog_regenerates_the_tables(project, tmp_path, name):
    package_copy = shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "source/crosslingo")
    path = package_copy / "catalog" / name
    path.write_text(path.read_text().replace("Germanic", "Teutonic").replace("#", "##", 1))
    assert path.read_bytes() != (PACKAGE_DIRECTORY / "catalog" / name).read_bytes()
    assert (
        project.count_jobs(env={"PYTHONPATH": f"{package_copy.parent}:{PACKAGE_DIRECTORY.parent}"})[
            "score"
        ]
        == 1
    )


def test_local_encoder_id_depends_only_on_model_files(new_project):
    encoder, expected = new_project.directory / "encoder", new_project.plan_study().plan.results
    (encoder / "logs").mkdir()
    for name in ("README.md", "README.txt", "logs/state.json"):
        (encoder / name).write_text("Notes.")
    assert new_project.plan_study().plan.results == expected
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        original_model_ids = new_project.plan_study().plan.list_results("train")
        flip_byte(encoder / name)
        assert new_project.plan_study().plan.list_results("train") != original_model_ids


def test_studies_with_the_same_name_invalidate_each_others_tables(project):
    for corpus in ("first", "second"):
        study = yaml.safe_load(project.study_path.read_text())
        study["nli"] |= {"corpora": {corpus: {"languages": ["en", "de", "fr"]}}}
        study["nli"]["runs"][0]["train_on"] = corpus
        (project.directory / f"{corpus}.yaml").write_text(yaml.safe_dump(study))
    arguments = [
        SCORES_PATH,
        "--snakefile",
        get_bundle_directory() / "Snakefile",
        "--cores",
        "8",
        "--configfile",
    ]
    processes = [
        project.start_process("snakemake", *arguments, f"{corpus}.yaml")
        for corpus in ("first", "second")
    ]
    for process in processes:
        wait_for_output(process)
    (written_corpus,) = set(project.read_table("scores")["train_on"])
    for corpus in ("first", "second"):
        output = wait_for_output(
            project.start_process("snakemake", "--dry-run", *arguments, f"{corpus}.yaml")
        )
        assert ("Nothing to be done" in output) == (corpus == written_corpus)


def test_two_studies_share_a_store_at_the_same_time(new_project):
    running_processes = [
        new_project.start_snakemake("corpora", "--config", f"name={name}")
        for name in ("one", "two")
    ]
    for process in running_processes:
        wait_for_output(process)
    assert len(new_project.read_requests()) == len(set(new_project.read_requests()))
    first_path, second_path = (
        new_project.directory / "results" / name / "data/mixed/train.parquet"
        for name in ("one", "two")
    )
    assert first_path.read_bytes() == second_path.read_bytes()


def test_a_file_edited_after_planning_is_not_stored_under_its_old_hash(new_project):
    spec = next(spec for spec in new_project.plan_study().specs.values() if spec.stage == "read")
    path = new_project.directory / spec.sources[0].file.path
    path.write_text(path.read_text().replace("cat", "cow"))
    with (
        new_project.activate(),
        pytest.raises(UserError, match="has changed since this run was planned"),
    ):
        make_result(new_project.store, spec, 1)
    assert not new_project.store.is_finished(spec.result_id)


def test_a_newline_added_to_the_test_file_schedules_no_training_or_translation(project):
    expected, requests = project.read_table("scores"), project.read_requests()
    with (project.directory / "matched.tsv").open("a") as file:
        file.write("\n")
    assert project.count_costly_jobs() == {"predict": 1}
    chunks = set(project.store.root.glob("cache/predictions/*/*/*"))
    actual = project.make_tables()["scores"]
    assert actual["value"].to_list() == pytest.approx(expected["value"].to_list(), abs=1e-4)
    assert project.read_requests() == requests
    assert set(project.store.root.glob("cache/predictions/*/*/*")) == chunks


@pytest.mark.parametrize(
    ("languages", "split", "expected"),
    [
        ("[en]", "test", {"predict": 1}),
        ("[en, de]", "test", {"translate": 1, "predict": 1}),
        ("[en]", "dev", {"train": 1, "predict": 1}),
    ],
)
def test_edited_row_triggers_retraining_only_if_the_model_read_it(
    new_project, languages, split, expected
):
    rows = pl.read_csv(new_project.directory / "judged.tsv", separator="\t").select(
        "sentence", "label"
    )
    rows = rows.with_columns(split=pl.Series(["train", "train", "dev", "test"] * 40))
    rows.write_csv(new_project.directory / "rows.csv")
    new_project.make_results(
        f"""
        name: edited
        catalog: {{translators: {{fake: {{engine: translate-shell, requests_per_minute: 1e6}}}}}}
        classification:
          translators: [fake]
          corpora: {{rows: {{path: rows.csv, language: en, languages: {languages}}}}}
          runs: [{{encoder: ./encoder, epochs: 1}}]
        """
    )
    edited_sentence = pl.when(split=split).then(pl.col("sentence") + " again").otherwise("sentence")
    rows.with_columns(sentence=edited_sentence).write_csv(new_project.directory / "rows.csv")
    output = new_project.run_snakemake("--dry-run")
    counts = parse_job_counts(output)
    assert {rule: counts[rule] for rule in COSTLY_RULES if counts[rule]} == expected
    assert ("the training or validation rows have changed" in output) == ("train" in expected)
