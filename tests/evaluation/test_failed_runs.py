"""Scoring a study whose jobs did not all finish."""

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scored_studies import score_study


def fail_job(project, display_name):
    """Simulate a failure of `display_name`: write a log, delete its result and descendants."""
    planned_study = project.plan_study()
    failed_id = planned_study.plan.results[display_name]
    removed_ids = {failed_id}
    for result_id, spec in planned_study.specs.items():
        if result_id in removed_ids or removed_ids.intersection(spec.dependencies):
            removed_ids.add(result_id)
            shutil.rmtree(project.store.root / result_id)
    log_path = project.store.get_log_path(failed_id)
    log_path.parent.mkdir(parents=True, exist_ok=True)
    log_path.write_text("Error: out of memory\n")
    return str(log_path)


def test_a_failed_seed_has_no_score_and_leaves_the_other_runs_unchanged(project, tables):
    run, job_name = "encoder/mixed", "train nli encoder/mixed seed 1"
    log_path = fail_job(project, job_name)
    partial_tables = score_study(project)

    is_failed = (pl.col("run") == run) & (pl.col("seed") == 1)
    assert set(partial_tables["scores"].filter(is_failed)["value", "status"].rows()) == {
        (None, "failed")
    }
    assert_frame_equal(
        partial_tables["scores"].remove(is_failed), tables["scores"].remove(is_failed)
    )
    summary = partial_tables["summary"].filter(run=run, suite="gold").row(0, named=True)
    first_seed_score = tables["scores"].filter(run=run, suite="gold", seed=0)["value"].item()
    assert (summary["mean"], summary["model_mean"], summary["failed"]) == (None, None, 1)
    assert summary["mean_without_failed"] == first_seed_score
    assert run not in {
        *partial_tables["comparisons"]["run_a"],
        *partial_tables["comparisons"]["run_b"],
    }
    for name in ("grid_mean", "transfer", "by_language"):
        assert_frame_equal(partial_tables[name], tables[name].remove(run=run))
    assert partial_tables["failures"].rows() == [("train", job_name, log_path)]
    assert partial_tables["systems"].filter(run=run)["status"].item() == "failed"


def test_a_missing_predictions_file_is_a_failure(project):
    job_name = "predict nli encoder/mixed seed 0"
    max(
        (project.store.root / project.plan_study().plan.results[job_name]).glob("*.parquet")
    ).unlink()
    partial_tables = score_study(project)
    assert set(partial_tables["scores"].filter(pl.col("value").is_null())["status"]) == {"failed"}
    assert partial_tables["failures"]["result"].to_list() == [job_name]


def test_sweep_with_failed_model_selects_no_setting(project, tables):
    fail_job(project, "train acceptability encoder fold 2 seed 1 learning_rate=1e-06")
    partial_tables = score_study(project)
    selected_rows = partial_tables["sweeps"].filter("chosen")
    assert_frame_equal(selected_rows, tables["sweeps"].filter("chosen", fold="1"))
    scores = partial_tables["scores"].filter(run="encoder", task="acceptability")
    scored_rows = scores.drop_nulls("value")["fold", "corpus"]
    assert set(scored_rows.rows()) == {("1", "in-domain"), ("1", "out-of-domain-1")}
    assert set(scores.filter(pl.col("value").is_null())["status"]) == {"failed"}
    assert set(scores.filter(fold="pooled")["seed"]) == {0, 1}
    assert "encoder" not in partial_tables["phenomena"]["run"]


@pytest.mark.parametrize("stage", ["download", "translate", "quality", "grid", "folds", "halves"])
def test_failure_before_training_is_listed_and_other_results_are_scored(project, stage):
    plan = project.plan_study().plan
    result_id = plan.list_results(stage)[0]
    job_name = next(name for name in plan.results if plan.results[name] == result_id)
    log_path = fail_job(project, job_name)
    partial_tables = score_study(project)
    assert partial_tables["failures"]["stage", "log"].rows() == [(stage, log_path)]
    finished_scores = partial_tables["scores"].filter(status="ok")
    assert finished_scores.height and not finished_scores["value"].has_nulls()


def test_a_store_with_no_finished_result_is_scored(project):
    for result_id in set(project.plan_study().plan.results.values()):
        shutil.rmtree(project.store.root / result_id)
    assert set(score_study(project)["scores"]["status"]) == {"failed"}
