"""Finding the examples that two sets of rows share, in any language."""

from collections.abc import Iterable

import polars as pl

from crosslingo.corpora.keys import compute_example_keys
from crosslingo.corpora.rows import list_text_columns


def _list_keys(rows: pl.DataFrame, by_first_text: bool) -> list[pl.Series]:
    sides = list_text_columns(rows)
    is_translated = not all(rows[side.text].equals(rows[side.source_text]) for side in sides)
    return [
        compute_example_keys(rows, by_first_text, translated)
        for translated in {False, is_translated}
    ]


def find_shared_items(
    rows: pl.DataFrame, other_tables: Iterable[pl.DataFrame], by_first_text: bool
) -> pl.Series:
    """List the items of `rows` that match a row of `other_tables` by item or by text."""
    keys, is_shared = _list_keys(rows, by_first_text), pl.repeat(False, len(rows), eager=True)
    for other_rows in other_tables:
        other_keys = pl.concat(_list_keys(other_rows, by_first_text)).implode()
        is_shared |= rows["item"].is_in(other_rows["item"].implode())
        for key in keys:
            is_shared |= key.is_in(other_keys)
    return rows["item"].filter(is_shared)


def drop_items(rows: pl.DataFrame, items: pl.Series) -> pl.DataFrame:
    return rows.remove(pl.col("item").is_in(items.implode()))


def drop_shared_items(
    rows: pl.DataFrame, other_tables: Iterable[pl.DataFrame], by_first_text: bool
) -> pl.DataFrame:
    return drop_items(rows, find_shared_items(rows, other_tables, by_first_text))
