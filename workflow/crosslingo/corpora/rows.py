"""The columns of a corpus, which are the same for every task.

`id`           Unique in its file. Predictions join on it.
`item`         Equal for the translations of one example.
`group`        The independent unit for splitting and resampling.
`source_id`    The id that users see: the file's own, or one derived from the text.
`label`
and the columns of `TEXT` and, for a pair, of `TEXT_PAIR`. Only the texts reach a model. Any other
column is optional: `category`, `categories`, `subtype`, `source`, `genre`, `split` (the file's own
mark), `annotator_<N>`, `minimal_pair` and `fold`.
"""

from typing import NamedTuple

import polars as pl


class TextColumns(NamedTuple):
    text: str
    language: str  # Null if unknown.
    source_text: str  # Before machine translation.


TEXT = TextColumns("text", "language", "source_text")
TEXT_PAIR = TextColumns("text_pair", "pair_language", "source_text_pair")


def list_text_columns(rows: pl.DataFrame | pl.LazyFrame) -> list[TextColumns]:
    return [TEXT, TEXT_PAIR] if TEXT_PAIR.text in rows.collect_schema() else [TEXT]


def list_input_columns(rows: pl.DataFrame | pl.LazyFrame, second_text_only: bool) -> list[str]:
    """The columns that a model reads."""
    columns = [side.text for side in list_text_columns(rows)]
    return columns[-1:] if second_text_only else columns


def assign_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Set `id` from the item and its languages. A repeated id gets a numeric suffix."""
    languages = [side.language for side in list_text_columns(rows)]
    rows = rows.with_columns(id=pl.concat_str("item", *languages, separator=":", ignore_nulls=True))
    return number_duplicates(rows, "id")


def number_duplicates(table: pl.DataFrame, column: str, *partition: str) -> pl.DataFrame:
    """Make `column` unique within each `partition`, by adding `#2`, `#3` to repeated values."""
    occurrence = pl.int_range(1, pl.len() + 1).over(column, *partition)
    suffixed_value = pl.when(occurrence > 1).then(pl.format("{}#{}", column, occurrence))
    while table.n_unique([column, *partition]) < table.height:
        table = table.with_columns(suffixed_value.otherwise(column).alias(column))
    return table
