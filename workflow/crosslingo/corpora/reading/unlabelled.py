"""A user's unlabelled file, which a command adds columns to."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.errors import UserError
from crosslingo.study.tasks import Task, load_tasks
from crosslingo.tables.cells import ROW_NUMBER, count_expected_names
from crosslingo.tables.columns import ColumnMapping, get_column_name, select_text_column
from crosslingo.tables.read import read_lines, read_table


def read_inputs(
    path: Path,
    task: Task,
    input_columns: Sequence[str] | None,
    columns: ColumnMapping = frozendict(),
    default_columns: ColumnMapping = frozendict(),
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The whole table, and its name for each of `input_columns`: `text` or `text_pair`.

    Without `input_columns`, the task and the file decide. `default_columns` has the names in the
    training corpus, which apply if this file has them too.
    """
    resolver, default_resolver = (
        ColumnResolver(task, columns),
        ColumnResolver(task, default_columns),
    )
    expected_names = [*resolver.list_expected_names(), *default_resolver.list_expected_names()]
    required_columns = input_columns or [
        column for column in resolver.required if column != "label"
    ]
    if len(required_columns) == 1 and not columns and _has_text_per_line(path, expected_names):
        table, names = pl.DataFrame({"text": read_lines(path)}), {required_columns[0]: "text"}
    else:
        table, names = read_table(path, expected_names).drop(ROW_NUMBER), {}
        applicable_defaults = {
            column: file_names
            for column, file_names in default_resolver.configured.items()
            if column in required_columns and count_expected_names(table.columns, file_names)
        }
        resolver = ColumnResolver(task, applicable_defaults | resolver.configured)
        for column in required_columns:
            names[column] = resolver.get_column(column, table.columns, path, names.values())
        if not input_columns and (
            text_pair_name := resolver.find_column("text_pair", table.columns, path)
        ):
            names["text_pair"] = text_pair_name
    _check_has_text(table, names.values(), path)
    return table, names


def read_text_columns(path: Path, requested: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """The whole table, and the `requested` columns, or else those that a task has its texts in."""
    if requested:
        table = read_table(path, requested).drop(ROW_NUMBER)
        names = list(
            dict.fromkeys(
                get_column_name(requested_name, table.columns, path) for requested_name in requested
            )
        )
        table.select(select_text_column(name, table.schema, path) for name in names)
        return table, names
    resolvers = [ColumnResolver(task) for task in load_tasks().values()]
    expected_names = [name for resolver in resolvers for name in resolver.list_expected_names()]
    if _has_text_per_line(path, expected_names):
        table = pl.DataFrame({"text": read_lines(path)})
        _check_has_text(table.select(pl.all().replace("", None)), ["text"], path)
        return table, ["text"]
    header = read_table(path, expected_names).columns
    for columns in (["text", "text_pair"], ["text"]):
        for resolver in resolvers:
            if all(candidates := [resolver.list_candidates(column, header) for column in columns]):
                return read_text_columns(path, [names[0] for names in candidates])
    raise UserError(f"{path} has no column that is known to hold text. Name it with --column.")


def append_columns(table: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Append the columns of `added` to `table`, with the suffix `_new` on a name collision."""
    for column in added:
        name = column.name
        while name in table.columns:
            name += "_new"
        table = table.with_columns(column.alias(name))
    return table


def _has_text_per_line(path: Path, expected_names: Collection[str]) -> bool:
    """A .txt file has a text on each line, unless tabs or a header show it to be a table."""
    if path.suffix.lower() != ".txt":
        return False
    lines = [line for line in read_lines(path) if line]
    header = re.split(r"\t|[;,](?! )", lines[0]) if lines else []
    has_header = len(header) > 1 and count_expected_names(header, expected_names)
    return not has_header and sum("\t" in line for line in lines) <= len(lines) / 2


def _check_has_text(table: pl.DataFrame, names: Collection[str], path: Path) -> None:
    texts = table.select(select_text_column(name, table.schema, path) for name in names)
    if texts.drop_nulls().is_empty():
        raise UserError(f"{path} has no text under {' and '.join(names)}.")
