"""The declaration of a result table: its name, schema, description and files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from crosslingo.tables.latex import write_latex
lazy from crosslingo.evaluation.context import Evaluation

type Row = dict[str, Any]
type Writer = Callable[[pl.DataFrame, Path], None]

TASK_PLACEHOLDER = "<task>"


class Topic(StrEnum):
    """The headings that group the tables, in the order of the manual and the report."""

    COMPARISONS = "Comparisons"
    SCORES = "Scores"
    LANGUAGES = "Languages"
    GRID = "Language pairs"
    SAMPLE_SIZE = "Training size and shots"
    PHENOMENA = "Phenomena"
    ANNOTATORS = "Annotators"
    PAPER = "Published figures"
    TRAINING = "Training"
    TRANSLATION = "Translation"
    ERRORS = "Errors"
    DATA = "Data"
    COST = "Cost"
    PROVENANCE = "Provenance"


@dataclass(frozen=True)
class Column:
    dtype: type[str | int | float | bool]
    description: str


@dataclass(frozen=True)
class Pivot:
    """One row for each `index`, and one column of `values` for each value of `on`."""

    index: str
    on: str
    values: str


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    """The stem of its files. With `<task>` in it, each value of the column `task` has its own."""
    title: str
    topic: Topic
    row: str
    """Completes "A row for each"."""
    description: str
    columns: Mapping[str, Column]
    compute: Callable[[Evaluation], pl.DataFrame]
    pivot: Pivot | None = None
    """Reshapes the rows for the TSV and Parquet files."""
    writers: Mapping[str, Writer] = frozendict(tex=write_latex)
    """Writers of formats other than TSV and Parquet, by extension. They get unpivoted rows."""
    is_deferred: bool = False
    """Computed after the other tables, because it describes them."""

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    def split_by_task(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Map the stem of each set of files to its rows. An empty table has no files."""
        if TASK_PLACEHOLDER not in self.name:
            return {self.name: rows} if rows.height else {}
        return {
            self.name.replace(TASK_PLACEHOLDER, task): task_rows
            for (task,), task_rows in rows.partition_by("task", as_dict=True).items()
        }

    def apply_pivot(self, rows: pl.DataFrame) -> pl.DataFrame:
        if (pivot := self.pivot) is None:
            return rows
        return rows.pivot(pivot.on, index=pivot.index, values=pivot.values)


TABLES: dict[str, Table] = {}


def declare_table(
    name: str, *, columns: Mapping[str, Column], **fields: Any
) -> Callable[
    [Callable[[Evaluation], Iterable[Row] | pl.DataFrame]], Callable[[Evaluation], pl.DataFrame]
]:
    """Register the decorated function as the table `name`; `fields` are those of `Table`.

    The function yields dicts or returns a data frame. Its callers get a data frame with exactly
    `columns`, which is computed once for each `Evaluation`.
    """

    def register(
        compute_rows: Callable[[Evaluation], Iterable[Row] | pl.DataFrame],
    ) -> Callable[[Evaluation], pl.DataFrame]:
        @wraps(compute_rows)
        def compute(evaluation: Evaluation) -> pl.DataFrame:
            if name not in evaluation.tables:
                evaluation.tables[name] = apply_schema(compute_rows(evaluation), table.schema)
            return evaluation.tables[name]

        if name in TABLES:
            raise ValueError(f"The table name={name!r} is declared twice.")
        table = TABLES[name] = Table(name=name, columns=columns, compute=compute, **fields)
        return compute

    return register


def apply_schema(rows: Iterable[Row] | pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Keep the columns of `schema`. A missing key and a non-finite number become null."""
    if isinstance(rows, pl.DataFrame):
        frame = rows.select(schema.names()).cast(schema) if rows.width else schema.to_frame()
    else:
        frame = pl.from_dicts(list(rows), schema=schema, strict=False)
    return frame.with_columns(pl.when(cs.float().is_finite()).then(cs.float()))
