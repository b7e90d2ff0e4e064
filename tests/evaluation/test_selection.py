"""Epochs and settings are selected on validation rows only."""

import polars as pl
from projects import Project
from scored_studies import update_manifest

from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.results import StudyResults
from crosslingo.evaluation.selection import ModelSelection

STUDY = """
name: small
acceptability:
  corpus: judged.tsv
  folds: 2
  runs: [{encoder: ./encoder, epochs: 4, batch_size: 16, learning_rate: [3e-4, 2e-3]}]
"""


def get_selections(project, inverted_file, study=STUDY):
    """Return the setting and epoch that score each half, with one half's labels inverted."""
    store = project.store
    (result_id,) = project.make_results(study, until="folds").list_results("folds")
    if inverted_file:
        path = store.root / result_id / inverted_file
        inverse_labels = {"acceptable": "unacceptable", "unacceptable": "acceptable"}
        pl.read_parquet(path).with_columns(pl.col("label").replace(inverse_labels)).write_parquet(
            path
        )
        update_manifest(store, result_id)
    evaluation = Evaluation(project.make_results(), store)
    (run,) = (run for run in evaluation.runs if run.run == "encoder")
    return {
        evaluation_set.request.rows.file_name: (
            system.setting,
            evaluation.results.read_training(system).best_epochs[evaluation_set.request.selection],
        )
        for system, evaluation_set in run.seeds[0][0].sources
    }


def test_the_labels_of_scored_rows_change_neither_their_epoch_nor_their_setting(tmp_path, encoder):
    original_selections, inverted_selections = (
        get_selections(Project.create(tmp_path / name, encoder), inverted_file)
        for name, inverted_file in (("before", None), ("after", "1-test.parquet"))
    )
    # Only the half whose selection uses the inverted rows changes.
    assert {
        half
        for half in original_selections
        if original_selections[half] != inverted_selections[half]
    } == {"1-dev.parquet"}
    assert original_selections["1-dev.parquet"][0] != inverted_selections["1-dev.parquet"][0]


def test_a_sweep_does_not_choose_a_collapsed_setting_that_scores_higher(empty_project):
    # On inverted labels, the setting that learns has an MCC of -1 and the collapsed one has 0.
    selections = get_selections(empty_project, "1-test.parquet", STUDY.replace("3e-4", "1e-6"))
    sweep = empty_project.make_tables()["sweeps"].filter(fold="1", chosen_on="the other half")
    assert sweep["dev_score"].to_list() == [0, -1]
    assert selections["1-dev.parquet"][0] == "learning_rate=0.002"
    assert sweep["chosen"].to_list() == [False, True]


def test_selection_alone_agrees_with_the_sweeps_table(finished_project, tables):
    plan = finished_project.plan_study().plan
    selection = ModelSelection(StudyResults(plan, finished_project.store))
    selected_settings = {
        (str(system.fold), system.setting)
        for system in plan.systems
        if system.setting and selection.is_selected(system)
    }
    best_rows = tables["sweeps"].filter(chosen_on="dev").sort("dev_score").group_by("fold").last()
    assert selected_settings == set(best_rows["fold", "setting"].rows())
