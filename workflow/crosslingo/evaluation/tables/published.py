"""Published scores and the study's. `catalog/papers/` maps each to a result table cell."""

from collections.abc import Iterator
from typing import Any

from crosslingo.catalog.entries import read_entries
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import TABLES, Column, Row, Topic, declare_table


def _find_row(evaluation: Evaluation, task: str, query: dict[str, Any]) -> Row:
    """Return the first row of `query["table"]` that has the query's other values."""
    conditions = {key: value for key, value in query.items() if key not in ("table", "take")}
    rows = TABLES[query["table"]].compute(evaluation).filter(task=task, **conditions)
    return rows.row(0, named=True) if rows.height else {}


@declare_table(
    "paper",
    title="The paper's figures",
    topic=Topic.PAPER,
    row="published figure",
    description="The figures of the paper that `compare_with` names, beside the study's.",
    columns=define_columns(
        "table row column paper ours low high",
        table=Column(str, "The paper's table."),
        row=Column(str, "Its row."),
        column=Column(str, "Its column."),
        paper=Column(float, "The published figure."),
        ours=Column(float, "The study's figure; empty if the study does not have it."),
    ),
)
def compute_paper(evaluation: Evaluation) -> Iterator[Row]:
    if not (paper_name := evaluation.plan.study.compare_with):
        return
    paper = read_entries(f"papers/{paper_name}")
    for requirement in paper["needs"]:
        if not _find_row(evaluation, paper["task"], requirement["unless"]):
            evaluation.missing[requirement["what"]] = requirement["remedy"]
    for table in paper["tables"]:
        for row_name, row in table["rows"].items():
            row_query = {key: value for key, value in row.items() if key != "paper"}
            for column_name, published_value in zip(table["columns"], row["paper"], strict=True):
                if published_value is None:
                    continue
                query = table["ours"] | row_query | table["columns"][column_name]
                match = _find_row(evaluation, paper["task"], query)
                has_interval = query["take"] in ("mean", "accuracy")
                yield {
                    **(match if has_interval else {}),
                    "table": table["title"],
                    "row": row_name,
                    "column": column_name,
                    "paper": float(published_value),
                    "ours": match.get(query["take"]),
                }
