"""Tables of what a study used: its corpora and its computing time."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.findings.design import describe_languages, describe_splitting
from crosslingo.report.formatting import (
    format_duration,
)
from crosslingo.report.page.html_tables import Cell, HtmlTable, build_plain_table
from crosslingo.report.study_tables import (
    StudyTables,
    group_rows,
    list_unique,
)
from crosslingo.tables.display import format_value


def build_corpus_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    corpora = tables["corpora"].filter(task=task)
    if not corpora.is_empty():
        rows = corpora.to_dicts()
        yield build_plain_table(
            "Corpora",
            "corpora",
            corpora.select(
                "corpus",
                "origin",
                languages=pl.Series([describe_languages(tables, row) for row in rows]),
                split=pl.Series([describe_splitting(row) for row in rows]),
                **{name: name for name in ("train_rows", "dev_rows", "test_rows")},
            ),
        )


def build_cost_tables(tables: StudyTables) -> Iterator[HtmlTable]:
    jobs = tables["cost"].filter(pl.col("stage") != "total")
    if jobs.is_empty():
        return
    header = [
        Cell("stage"),
        *(Cell(name, is_numeric=True) for name in ("results", "attempts", "minutes")),
        Cell("device"),
    ]
    body = [
        [
            Cell(stage, is_bold=stage == "total"),
            Cell(format_value(len(rows)), is_numeric=True),
            Cell(format_value(rows["attempts"].sum()), is_numeric=True),
            Cell(format_value(rows["seconds"].sum() / 60, "minutes"), is_numeric=True),
            Cell(", ".join(list_unique(rows, "device", "precision"))),
        ]
        for (stage,), rows in (group_rows(jobs, "stage") | {("total",): jobs}).items()
    ]
    yield HtmlTable(f"Total: {format_duration(float(jobs['seconds'].sum()))}", "cost", header, body)
