"""Columns from a second file, joined to a corpus's rows by id."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from crosslingo.corpora.reading.categories import is_flag_column
from crosslingo.corpora.reading.columns import ColumnResolver, format_column_hint
from crosslingo.corpora.reading.rows import normalize_id
from crosslingo.corpora.reading.source import TableSource
from crosslingo.errors import UserError
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import ROW_NUMBER, normalize_name
from crosslingo.tables.columns import select_text_column
from crosslingo.tables.read import read_table

HAS_EXTRA_ROW = "_has_extra_row"  # Null in a row whose id the second file lacks.
JOIN_KEY = "_join_key"


@dataclass(frozen=True)
class ExtraColumns:
    path: Path
    table: pl.DataFrame
    configured: dict[str, list[str]]

    @classmethod
    def read(cls, task: Task, source: TableSource) -> Self:
        path, resolver = source.path, ColumnResolver(task, source.columns)
        table = read_table(path, resolver.list_expected_names())
        id_name = resolver.get_column("source_id", table.columns, path)
        table = table.with_columns(_select_join_key(id_name, table.schema, path))
        table = table.drop(id_name).drop_nulls(JOIN_KEY)
        table = table.unique(
            [column for column in table.columns if column != ROW_NUMBER],
            keep="first",
            maintain_order=True,
        )
        for row, id_ in table.filter(~pl.col(JOIN_KEY).is_first_distinct())[
            ROW_NUMBER, JOIN_KEY
        ].rows():
            raise UserError(f"{path}, row {row}: the id `{id_}` is repeated. Give each id one row.")
        configured_columns = {
            column: names for column, names in resolver.configured.items() if column != "source_id"
        }
        return cls(path, table.drop(ROW_NUMBER), configured_columns)

    def join(
        self, frame: pl.LazyFrame, resolver: ColumnResolver, path: Path
    ) -> tuple[pl.LazyFrame, ColumnResolver]:
        """Add the columns that `frame` lacks, and those that the second file's `columns` names."""
        schema = frame.collect_schema()
        id_name = resolver.get_column("source_id", schema.names(), path)
        named_keys = {normalize_name(name) for names in self.configured.values() for name in names}
        kept_names = [name for name in schema if normalize_name(name) not in named_keys]
        kept_keys = {normalize_name(name) for name in kept_names}
        added_names = [
            added_name
            for added_name in self.table.columns
            if added_name != JOIN_KEY and normalize_name(added_name) not in kept_keys
        ]
        configured_columns = resolver.configured | self.configured | {"source_id": [id_name]}
        known_keys = {normalize_name(name) for name in resolver.list_expected_names()} | named_keys
        flag_columns = [
            added_name
            for added_name in added_names
            if normalize_name(added_name) not in known_keys
            and is_flag_column(self.table[added_name])
        ]
        if "category" not in configured_columns and len(flag_columns) > 1:
            configured_columns["category"] = flag_columns
        extra_table = self.table.select(JOIN_KEY, *added_names, pl.lit("1").alias(HAS_EXTRA_ROW))
        joined_frame = frame.select(*kept_names, _select_join_key(id_name, schema, path)).join(
            extra_table.lazy(), on=JOIN_KEY, how="left", maintain_order="left"
        )
        return joined_frame.drop(JOIN_KEY), ColumnResolver(resolver.task, configured_columns)

    def has_column(self, name: str) -> bool:
        return name in self.table.columns

    def check_used(self, added_names: Collection[str]) -> None:
        """Raise `UserError` if the file has none of `added_names` and no configured column."""
        if not self.configured and not any(map(self.has_column, added_names)):
            raise UserError(
                f"{self.path} adds no column that is known. Under `extra_columns`, name the one "
                f"to use: {format_column_hint('category', 'NAME')}."
            )

    def check_matches(self, table: pl.DataFrame) -> None:
        """Raise `UserError` unless some ids of `table` match, each for one text per language."""
        matched_rows = table.drop_nulls(HAS_EXTRA_ROW)
        if matched_rows.is_empty():
            raise UserError(
                f"{self.path}: none of its ids is in the corpus, whose first id is "
                f"`{table['source_id'][0]}`. Name both id columns with `columns: {{id: NAME}}`."
            )
        ambiguous_rows = matched_rows.filter(
            pl.col("text").n_unique().over("source_id", "language") > 1
        )
        for id_ in ambiguous_rows["source_id"].head(1):
            raise UserError(
                f"{self.path} cannot be joined by id: in the corpus, different texts have the id "
                f"`{id_}`. Give every row of the corpus its own id."
            )


def _select_join_key(name: str, schema: pl.Schema, path: Path) -> pl.Expr:
    return normalize_id(select_text_column(name, schema, path)).alias(JOIN_KEY)
