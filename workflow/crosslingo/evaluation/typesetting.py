"""Typeset the cells of a wide table, with a caption, for a paper."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import polars as pl

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.table import Column
from crosslingo.files import write_text
from crosslingo.tables.score_table import Score, ScoreTable, build_score_table, write_score_tables

FAILED_MARK = " (failed)"
CELL_COLUMNS = define_columns(
    "task run kind mean sd seeds block header subject outperformed_runs",
    block=Column(str, "Cells with the same value are typeset as one table."),
    header=Column(str, "The column's header in that table."),
    subject=Column(str, "The first sentence of that table's caption."),
    outperformed_runs=Column(str, "The runs that it is significantly better than, one a line."),
)


def _format_caption(cells: pl.DataFrame) -> str:
    sentences = [cells["subject"][0]]
    seed_counts = cells.drop_nulls("sd")["seeds"].unique().sort()
    if seed_counts.is_empty():
        sentences.append("No score is averaged over seeds.")
    else:
        counts = " or ".join(map(str, seed_counts))
        sentences.append(f"Scores with ± are the mean and standard deviation over {counts} seeds.")
    sentences.append("The best score in each column is in bold.")
    if cells["outperformed_runs"].count():
        sentences.append(
            "Superscripts name the rows that a system is significantly better than (paired test, "
            "p < 0.05 after Holm's correction); not every pair of rows was tested."
        )
    if (cells["kind"] == "control").any() and (cells["kind"] != "control").any():
        sentences.append("Controls are below the rule.")
    if cells["run"].str.ends_with(FAILED_MARK).any():
        sentences.append("“Failed” marks a system with a collapsed, diverged or unfinished model.")
    return " ".join(sentences)


def _build_tables(cells: pl.DataFrame, file_stem: str) -> Iterator[ScoreTable]:
    for (block,), rows in cells.partition_by("block", as_dict=True).items():
        columns: dict[str, dict[str, Score]] = {header: {} for header in rows["header"]}
        for cell in rows.drop_nulls("mean").iter_rows(named=True):
            outperformed_runs = tuple((cell["outperformed_runs"] or "").splitlines())
            columns[cell["header"]][cell["run"]] = Score(
                cell["mean"], cell["sd"], outperformed_runs
            )
        is_control = pl.col("kind") == "control"
        row_groups = [
            rows.filter(condition)["run"].unique(maintain_order=True).to_list()
            for condition in (~is_control, is_control)
        ]
        yield build_score_table(f"{file_stem} {block}", _format_caption(rows), row_groups, columns)


def _write_latex(cells: pl.DataFrame, path: Path) -> None:
    write_score_tables(_build_tables(cells, path.stem), path)


def _write_json(cells: pl.DataFrame, path: Path) -> None:
    """Write the typeset tables of `cells` to `path` as JSON, which the report renders."""
    write_text(path, json.dumps(list(map(asdict, _build_tables(cells, path.stem)))))


WRITERS = frozendict(tex=_write_latex, json=_write_json)
