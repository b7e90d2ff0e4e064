"""`results/<name>/tables/` and `results/<name>/predictions/`."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.data_files import delete_stale_data, list_early_tables, rename_columns
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import Predictions
from crosslingo.evaluation.registry import find_table, load_tables
from crosslingo.evaluation.table import Table
from crosslingo.store import Store
from crosslingo.study.plan import GOLD, Plan
from crosslingo.tables.write import write_table

DATA_SUFFIXES = ("parquet", "tsv")


def _iterate_tables(evaluation: Evaluation) -> Iterator[tuple[str, Table, pl.DataFrame]]:
    """Yield the file stem, the declaration and the rows of each table that has rows."""
    for table in sorted(load_tables().values(), key=lambda table: table.is_deferred):
        for file_stem, rows in table.split_by_task(table.compute(evaluation)).items():
            yield file_stem, table, rows


def compute_tables(plan: Plan, store: Store) -> dict[str, pl.DataFrame]:
    """Return the tables that have rows, as their Parquet files would hold them."""
    tables = _iterate_tables(Evaluation(plan, store))
    return {file_stem: table.apply_pivot(rows) for file_stem, table, rows in tables}


def _get_predictions_path(predictions: Predictions) -> Path:
    system, corpus, suite = predictions.system, predictions.corpus, predictions.suite
    run_path = [re.sub(r"[^\w.+=,-]|^\.", "_", name) for name in system.run.split("/") if name]
    seed_directory = "" if system.seed is None else f"seed{system.seed}"
    file_stem = suite if corpus == GOLD else f"{corpus}.{suite}"
    return Path(system.task, *run_path, seed_directory, f"{file_stem}.parquet")


def _write_predictions(evaluation: Evaluation, output_directory: Path) -> list[Path]:
    shutil.rmtree(output_directory, ignore_errors=True)
    complete_predictions = [
        predictions
        for predictions in evaluation.selected_predictions
        if predictions.covers_suite and predictions.is_complete
    ]
    predictions_by_path = group_by(
        complete_predictions, lambda model: output_directory / _get_predictions_path(model)
    )
    for path, folds in predictions_by_path.items():
        task = evaluation.plan.sections[folds[0].system.task].task
        write_table(rename_columns(pl.concat(fold.read_rows() for fold in folds), task), path)
    return list(predictions_by_path)


def _write_tables(evaluation: Evaluation, output_directory: Path) -> list[Path]:
    # Separate Snakemake rules write these files, possibly concurrently.
    early_paths = {output_directory / f"{name}.tsv" for name in list_early_tables(evaluation.plan)}
    paths = []
    for file_stem, table, rows in _iterate_tables(evaluation):
        for suffix in (*DATA_SUFFIXES, *table.writers):
            if (path := output_directory / f"{file_stem}.{suffix}") not in early_paths:
                if suffix in DATA_SUFFIXES:
                    write_table(table.apply_pivot(rows), path)
                else:
                    table.writers[suffix](rows, path)
                paths.append(path)
    # The rule declares these as outputs, so they exist even if they have no rows.
    sections = evaluation.plan.sections.values()
    has_grid = any(section.gold_rows and section.task.inputs == "pair" for section in sections)
    for name in ["scores", "grid"] if has_grid else ["scores"]:
        if (path := output_directory / f"{name}.tsv") not in paths:
            write_table(load_tables()[name].schema.to_frame(), path)
            paths.append(path)
    for path in {*output_directory.iterdir()} - {*paths, *early_paths}:
        table_of_file = find_table(path.stem)
        if table_of_file and path.suffix[1:] in (*DATA_SUFFIXES, *table_of_file.writers):
            path.unlink()
    return paths


def write_scores(plan: Plan, store: Store, results_directory: Path) -> list[Path]:
    """Write every table and each run's predictions, also if some results are unfinished."""
    evaluation = Evaluation(plan, store)
    delete_stale_data(plan, results_directory)
    # Writing predictions first caches them in memory for the tables.
    paths = _write_predictions(evaluation, results_directory / "predictions")
    return _write_tables(evaluation, results_directory / "tables") + paths


def write_early_table(name: str, plan: Plan, store: Store, results_directory: Path) -> list[Path]:
    """Write the TSV file of one of `list_early_tables`."""
    path = results_directory / "tables" / f"{name}.tsv"
    write_table(load_tables()[name].compute(Evaluation(plan, store)), path)
    return [path]
