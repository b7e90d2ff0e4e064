"""Tables in a paper's layout: the study's own, and published ones beside the study's figures."""

import json
from collections.abc import Iterator
from typing import Any

from crosslingo.report.formatting import (
    Row,
)
from crosslingo.report.page.html_tables import Cell, HtmlTable
from crosslingo.report.study_tables import (
    StudyTables,
    group_rows,
    list_unique,
)
from crosslingo.tables.display import format_value

MAX_CELL_COUNT = 8000  # A larger table would add megabytes to the page.


def build_typeset_tables(file_stem: str, json_text: str) -> Iterator[HtmlTable]:
    """Yield the tables of `tables/<file_stem>.json`, titled with their captions.

    If they exceed MAX_CELL_COUNT, there are none.
    """
    tables = json.loads(json_text)
    if sum(len(cells) for table in tables for cells in table["columns"].values()) > MAX_CELL_COUNT:
        return
    for table in tables:
        header = [Cell("System"), *(Cell(name, is_numeric=True) for name in table["columns"])]
        names = [name for group in table["row_groups"] for name in group]
        rows = [
            [Cell(name), *map(_build_cell, cells)]
            for name, *cells in zip(names, *table["columns"].values(), strict=True)
        ]
        yield HtmlTable(table["caption"], file_stem, header, rows)


def _build_cell(cell: dict[str, Any]) -> Cell:
    note = cell["sd"] and f"± {cell['sd']}"
    return Cell(
        cell["mean"], note, superscript=cell["marks"], is_numeric=True, is_bold=cell["is_best"]
    )


def build_published_tables(tables: StudyTables) -> Iterator[HtmlTable]:
    """Yield each published table of which the study reproduces at least one figure."""
    for (title,), figures in group_rows(tables["paper"], "table").items():
        if not figures["ours"].count():
            continue
        columns = list_unique(figures, "column")
        header = [
            Cell(column, source, is_numeric=True)
            for column in columns
            for source in ("paper", "this study")
        ]
        body = []
        for (name,), rows in group_rows(figures, "row").items():
            rows_by_column = {row["column"]: row for row in rows.to_dicts()}
            cells = [
                cell
                for column in columns
                for cell in _build_published_cells(rows_by_column.get(column))
            ]
            body.append([Cell(name or ""), *cells])
        yield HtmlTable(title, "paper", [Cell(), *header], body)


def _build_published_cells(row: Row | None) -> list[Cell]:
    if row is None:
        return [Cell(), Cell()]
    bounds = " to ".join(
        format_value(row[name]) for name in ("low", "high") if row[name] is not None
    )
    return [
        Cell(_format_published(row["paper"]), is_numeric=True),
        Cell(_format_published(row["ours"]) or "–", bounds and f"({bounds})", is_numeric=True),
    ]


def _format_published(value: float | None) -> str:
    """Format `value`. An integer above 100 is a count, and is shown without decimals."""
    return format_value(int(value) if value and value > 100 and value % 1 == 0 else value)
