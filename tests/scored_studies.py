"""Scoring a test project, and scikit-learn's scores on the predictions that it writes."""

import warnings

import polars as pl
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

from crosslingo.evaluation.outputs import write_scores
from crosslingo.study.hashing import hash_file

UNANSWERED = "(unanswered)"


def score_study(project):
    """Run the scoring step, and read back the tables that it wrote."""
    plan = project.plan_study().plan
    results_directory = project.directory / "results" / plan.study.name
    with project.activate():
        write_scores(plan, project.store, results_directory)
    paths = sorted(results_directory.glob("tables/*.parquet"))
    return {path.stem: pl.read_parquet(path) for path in paths}


def read_predictions(project, task, run, corpus, suite):
    """Return the predictions that `score_study` wrote: one table for each seed."""
    (run_directory,) = project.directory.glob(f"results/*/predictions/{task}/{run}")
    name = f"{suite}.parquet" if corpus == "gold" else f"{corpus}.{suite}.parquet"
    paths = [*run_directory.glob(name), *sorted(run_directory.glob(f"seed*/{name}"))]
    assert paths, f"{run_directory} has no {name}"
    return [pl.read_parquet(path) for path in paths]


def compute_expected_score(metric, rows):
    labels, predicted_labels = (
        rows["label"].to_list(),
        rows["predicted"].fill_null(UNANSWERED).to_list(),
    )
    if metric == "macro_f1":
        classes = sorted({*labels, *predicted_labels} - {UNANSWERED})
        return f1_score(labels, predicted_labels, labels=classes, average="macro", zero_division=0)
    with warnings.catch_warnings(action="ignore"):
        return {"accuracy": accuracy_score, "mcc": matthews_corrcoef}[metric](
            labels, predicted_labels
        )


def update_manifest(store, result_id):
    """Record the hashes of edited files, which would otherwise fail the integrity check."""
    manifest = store.read_manifest(result_id)
    files = {
        name: hash_file(store.root / result_id / name, store.hash_cache) for name in manifest.files
    }
    store.commit_manifest(result_id, manifest.model_copy(update={"files": files}))


def replace_predictions(project, run, transform):
    """Store `transform(predictions with their rows' columns)` as what `run` predicted."""
    store = project.store
    for system in project.plan_study().plan.systems:
        if system.run == run:
            for request in {evaluation_set.request for evaluation_set in system.evaluation_sets}:
                path = store.get_path(system.predictions / request.file_name)
                predictions = pl.read_parquet(path)
                rows = predictions.join(store.scan_table(request.rows).collect(), on="id")
                transform(rows).select(predictions.columns).write_parquet(path)
            update_manifest(store, system.predictions.result_id)
