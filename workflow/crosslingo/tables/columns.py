"""Looking up a table's columns by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from crosslingo.errors import UserError, suggest_name
from crosslingo.tables.cells import ROW_NUMBER, normalize_name

# A study's `columns`: each column's name, or names, in the input file.
type ColumnMapping = Mapping[str, str | Sequence[str]]


def convert_to_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def get_column_name(name: str, header: Sequence[str], path: Path) -> str:
    """Return the column in `header` that matches `name`, ignoring case and punctuation."""
    for candidate in sorted(header, key=lambda candidate: candidate != name):
        if normalize_name(candidate) == normalize_name(name) and candidate != ROW_NUMBER:
            return candidate
    available_names = [candidate for candidate in header if candidate != ROW_NUMBER]
    raise UserError(f"{path} has no column `{name}`. {suggest_name(name, available_names)}")


def select_text_column(name: str | None, schema: pl.Schema, path: Path) -> pl.Expr:
    """Select the scalar column `name`, or a null column if `name` is None."""
    if name is None:
        return pl.lit(None, pl.String)
    if schema[name] != pl.String:
        raise UserError(
            f"{path}: column `{name}` holds lists or objects. Give it one value in each row, or "
            "name another under `columns`."
        )
    return pl.nth(schema.names().index(name))
