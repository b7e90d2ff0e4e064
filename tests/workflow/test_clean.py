"""`clean --delete` removes only store results that no study references."""

import os

import pytest
from projects import Project, truncate_file

FOREIGN_FILES = [
    "train/other-project/weights.bin",
    "train/other-0123456789abcdef/manifest.json",
    "train/data.tsv",
    "predict/script.py",
    "cache/translations/mine/notes.txt",
    "studies/thesis/outline.json",
]


@pytest.fixture
def neighbor(project, tmp_path):
    """Another project on the same store, whose study uses none of its models."""
    neighbor = Project.create(tmp_path / "neighbor", project.directory / "encoder")
    neighbor.edit_study(lambda study: study.update(store=str(project.store.root), seeds=[9]))
    return neighbor


def list_finished_models(project):
    return list(
        filter(
            project.store.is_finished, project.plan_study().plan.list_results("train", "predict")
        )
    )


@pytest.mark.parametrize("store", ["in-use", "."])
def test_foreign_files_in_the_store_are_kept(new_project, store):
    paths = [new_project.directory / store / name for name in FOREIGN_FILES]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    new_project.edit_study(lambda study: study.update(store=store))
    new_project.run_snakemake("fetch")
    assert "0 unused" in new_project.run_crosslingo("clean", "--delete")
    new_project.run_crosslingo("clean", "--delete", "--forget", "small")
    assert not list((new_project.directory / store).glob("read/*"))
    assert [path.read_text() for path in paths] == ["{}"] * len(paths)


def test_an_unused_result_with_a_users_file_in_it_is_kept(project):
    (model_directory,) = project.store.root.glob("train/*")
    (model_directory / "notes.txt").write_text("Mine.")
    assert "notes.txt" in project.run_crosslingo("clean", "--delete", "--forget", "small")
    assert (model_directory / "notes.txt").exists() and (model_directory / "model.json").exists()
    assert not list(project.store.root.glob("predict/*"))


def test_no_op_run_makes_its_plan_current(project, neighbor):
    project.edit_study(lambda study: study.update(seeds=[1]))
    project.run_snakemake("corpora", "--forcerun", "view_corpora")
    project.edit_study(lambda study: study.pop("seeds"))
    assert "Nothing to be done" in project.run_snakemake("models")
    plan = project.plan_study().plan
    os.utime(next(project.store.root.glob(f"studies/*/{plan.id}.json")), (0, 0))
    neighbor.run_crosslingo("clean", "--delete")
    assert len(list_finished_models(project)) == 2


def test_a_dry_run_or_a_graph_does_not_make_its_plan_current(project, neighbor):
    for option in ("--dry-run", "--rulegraph"):
        project.run_snakemake("--config", "seeds=[1]", option)
    neighbor.run_crosslingo("clean", "--delete")
    assert len(list_finished_models(project)) == 2


def test_without_a_record_of_the_current_plan_every_plan_is_in_use(project, neighbor):
    original_study = project.study_path.read_text()
    project.edit_study(lambda study: study.update(seeds=[1]))
    with project.activate():
        project.store.freeze_specs(project.plan_study().specs.values())
        project.store.record_plan(project.plan_study().plan).with_name("current").unlink(
            missing_ok=True
        )
    project.study_path.write_text(original_study)
    neighbor.run_crosslingo("clean", "--delete")
    assert len(list_finished_models(project)) == 2


def test_corrupt_plan_aborts_deletion(project, neighbor):
    (path,) = project.store.root.glob("studies/*/*.json")
    truncate_file(path)
    assert f"--forget {path.parent.name}" in neighbor.run_crosslingo(
        "clean", "--delete", fails=True
    )
    assert len(list_finished_models(project)) == 2
    neighbor.run_crosslingo("clean", "--delete", "--forget", path.parent.name)
    assert not list_finished_models(project)


def test_unselected_weights_are_deleted_and_retrained_on_demand(project):
    project.edit_run(learning_rate=[2e-3, 1e-7])
    expected = project.make_tables()["scores"]
    selected_id, unselected_id = project.plan_study().plan.list_results("train")
    assert "the weights of" not in project.run_crosslingo("clean")
    output = project.run_crosslingo("clean", "--unselected", "--delete")
    assert f"the weights of {unselected_id}" in output
    root = project.store.root
    assert [path.parent for path in root.glob("train/*/*.safetensors")] == [root / selected_id]
    assert project.count_costly_jobs() == {}
    assert project.make_tables()["scores"].equals(expected)

    project.edit_study(lambda study: study["nli"]["source"].update(mismatched="mismatched.tsv"))
    assert project.count_costly_jobs() == {"translate": 1, "train": 1, "predict": 2}
    project.make_results()
    assert len(list(root.glob("train/*/*.safetensors"))) == 2
