"""Select the figures, errors and tables that the page includes."""

from typing import Any

import polars as pl

from crosslingo.evaluation.registry import find_table
from crosslingo.evaluation.table import Table, Topic
from crosslingo.report.study_tables import StudyTables, list_unique

MAX_SAMPLED_RUNS = 4
MAX_ERRORS_PER_RUN = 30


def list_embedded_subjects(tables: StudyTables, task: str) -> list[str]:
    """List the leading runs and their training corpora. Others' figures are only in `figures/`."""
    runs = tables.list_leading_runs(task)
    systems = tables["systems"].filter(pl.col("run").is_in(runs), task=task)
    return [*runs, *(list_unique(systems, "train_on") or tables.list_featured_corpora(task)[:1])]


def sample_errors(tables: StudyTables, task: str) -> dict[str, list[dict[str, Any]]]:
    errors = tables["errors"].filter(task=task)
    runs = tables.list_leading_runs(task)[:MAX_SAMPLED_RUNS]
    return {run: errors.filter(run=run).head(MAX_ERRORS_PER_RUN).to_dicts() for run in runs}


def group_tables_by_topic(tables: StudyTables) -> dict[Topic, dict[str, Table]]:
    """Map each topic to the declarations of the study's tables, by table name."""
    declarations = {name: table for name in tables.tables if (table := find_table(name))}
    groups = {
        topic: {name: table for name, table in declarations.items() if table.topic == topic}
        for topic in Topic
    }
    return {topic: group for topic, group in groups.items() if group}
