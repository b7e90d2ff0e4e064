"""`crosslingo inspect`: what a study would read from a file."""

import json
import sys
from collections.abc import Iterator, Mapping
from typing import Annotated

import typer
lazy import polars as pl

from crosslingo.cli.options import (
    TASK_HELP,
    Columns,
    ExtraColumnsFile,
    Labels,
    parse_columns,
    parse_labels,
    parse_task,
)
lazy from crosslingo.cli.local_data import read_paths
lazy from crosslingo.corpora.reading.rows import ReadResult
lazy from crosslingo.corpora.rows import list_text_columns

PATH_HELP = (
    "TSV, CSV, XLSX, JSON or Parquet files, or a data set's directory. A quoted path may hold "
    "{language} and {split}."
)
EXAMPLE_COUNT = 3
MAX_LISTED_VALUES = 20


def inspect_files(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help=PATH_HELP)],
    task: Annotated[str, typer.Option(help=TASK_HELP)] = "classification",
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
    column: Columns = None,
    label: Labels = None,
    extra_columns: ExtraColumnsFile = None,
) -> None:
    """Show what a study would read from files: their rows, labels, languages and splits."""
    columns, labels = parse_columns(column), parse_labels(label)
    result = read_paths(parse_task(task), paths, columns, labels, extra_columns)
    text = (
        json.dumps(_build_summary(result), indent=2)
        if as_json
        else "\n".join(_iterate_summary_lines(result))
    )
    # Escape the characters that the terminal's encoding lacks.
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def _build_summary(result: ReadResult) -> dict[str, object]:
    return {
        "rows": result.table.height,
        "labels": _count_values(result.table, "label"),
        "dropped": sum(result.dropped.values()),
        "dropped_by_reason": result.dropped,
        "read": result.read_count,
        "languages": _count_values(result.table, "language"),
        "splits": _count_values(result.table, "split"),
        "examples": result.table["item"].n_unique(),
        "groups": len(_count_values(result.table, "group_by")),
        "minimal_pairs": len(_count_values(result.table, "minimal_pair")),
    }


def _iterate_summary_lines(result: ReadResult) -> Iterator[str]:
    table = result.table
    yield f"{result.read_count:,} rows read, {table.height:,} kept"
    slice_columns = ("label", "language", "split", "genre", "categories")
    counts = {"dropped": result.dropped} | {
        name: _count_values(table, name) for name in slice_columns
    }
    yield from (f"{name}: {_format_counts(values)}" for name, values in counts.items() if values)
    if len(counts["language"]) > 1:
        linked_count = table.filter(pl.col("item").is_duplicated())["item"].n_unique()
        yield f"examples with translations: {linked_count:,} of {table['item'].n_unique():,}"
    totals = {
        "groups": len(_count_values(table, "group_by")),
        "minimal pairs": len(_count_values(table, "minimal_pair")),
        "annotators": sum(name.startswith("annotator_") for name in table.columns),
    }
    yield from (f"{name}: {total:,}" for name, total in totals.items() if total)
    yield "first rows:"
    text_columns = [side.text for side in list_text_columns(table)]
    for label, *texts in table.select("label", *text_columns).head(EXAMPLE_COUNT).rows():
        yield f"  {label}: {' / '.join(repr(text[:200]) for text in texts)}"


def _count_values(table: pl.DataFrame, column: str) -> dict[str, int]:
    if column not in table.columns:
        return {}
    values = table[column].explode() if column == "categories" else table[column]
    return dict(values.drop_nulls().value_counts().sort(column).rows())


def _format_counts(counts: Mapping[str, int]) -> str:
    formatted_counts = [f"{value} ({count:,})" for value, count in counts.items()][
        :MAX_LISTED_VALUES
    ]
    other_count = len(counts) - len(formatted_counts)
    return ", ".join(formatted_counts) + (f", and {other_count:,} more" if other_count else "")
