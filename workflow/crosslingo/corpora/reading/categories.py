"""Each row's phenomena, from one column or from a 0/1 column for each phenomenon."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.labels import normalize_value
from crosslingo.errors import UserError
from crosslingo.tables.cells import ROW_NUMBER
from crosslingo.tables.columns import get_column_name, select_text_column

FLAG_VALUES = frozendict(
    dict.fromkeys(("1", "x", "yes", "y", "true", "ok", "sí", "si"), True)
    | dict.fromkeys(("0", "no", "n", "false"), False)
)


def find_category_columns(
    resolver: ColumnResolver, schema: pl.Schema, path: Path, excluded: Collection[str]
) -> list[str]:
    if len(names := resolver.configured.get("category", [])) > 1:
        return [get_column_name(name, schema.names(), path) for name in names]
    nested_columns = [name for name, dtype in schema.items() if _is_nested_dtype(dtype)]
    name = resolver.find_column("category", schema.names(), path, [*excluded, *nested_columns])
    return [name] if name else []


def _is_nested_dtype(dtype: pl.DataType) -> bool:
    return (dtype.inner if isinstance(dtype, pl.List) else dtype).is_nested()


def select_categories(table: pl.DataFrame, names: Sequence[str], path: Path) -> pl.Expr:
    """A list of phenomena for each row, from the columns `names` of `table`."""
    if len(names) > 1:
        return pl.concat_list([_select_flag(table, name, path) for name in names]).list.drop_nulls()
    (name,) = names
    if isinstance(table.schema[name], pl.List):
        return pl.col(name).cast(pl.List(pl.String)).list.drop_nulls()
    category = select_text_column(name, table.schema, path).str.replace(r"^(\d+)\.0$", "${1}")
    if name == "error_type":  # RuCoLA writes 0 for a sentence without an error.
        category = category.replace("0", None)
    return pl.concat_list(category).list.drop_nulls()


def is_flag_column(column: pl.Series) -> bool:
    """Whether most values of `column` are boolean. Outliers, such as a total, are tolerated."""
    if column.dtype != pl.String:
        return False
    flag_values = [
        value for value in column.drop_nulls().unique() if normalize_value(value) in FLAG_VALUES
    ]
    return 2 * column.is_in(flag_values).sum() > column.count()


def _select_flag(table: pl.DataFrame, name: str, path: Path) -> pl.Expr:
    """`name` in the rows where that column is true, and null in the others."""
    cell = select_text_column(name, table.schema, path)
    first_rows = table.group_by(cell, maintain_order=True).agg(pl.first(ROW_NUMBER)).drop_nulls()
    for value, row in first_rows.rows():
        if normalize_value(value) not in FLAG_VALUES:
            raise UserError(
                f"{path}, row {row}: `{name}` holds {value[:60]!r}. Where `category` names several "
                "columns, each must hold 1 or 0."
            )
    true_values = [value for value, _ in first_rows.rows() if FLAG_VALUES[normalize_value(value)]]
    return pl.when(cell.is_in(true_values)).then(pl.lit(name))
