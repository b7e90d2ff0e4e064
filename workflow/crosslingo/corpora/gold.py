"""The gold set: human translations of the same items into several languages."""

import polars as pl

from crosslingo.corpora.rows import TEXT_PAIR, assign_ids, list_text_columns
from crosslingo.errors import UserError

MAX_GRID_ROWS = 20_000_000
# What data sets and spreadsheets write for a missing translation. PAWS-X has `NS`.
_PLACEHOLDER_PATTERN = (
    r"^\W*$|^[\s<\[(]*(NS|NA|NaN|nan|None|TODO|TBD|(?i:n/a|null|x{3,}))[\s>\])]*$"
    r"|^#[A-Z/0]+[!?]?$"
)


def is_placeholder(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_PLACEHOLDER_PATTERN)


def drop_placeholders(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop an item in all languages if one has a placeholder where another has several words."""
    return rows.remove(
        pl.any_horizontal(
            is_placeholder(pl.col(side.text)).any().over("item")
            & pl.col(side.text).str.contains(r"\w\W* \W*\w").any().over("item")
            for side in list_text_columns(rows)
        )
    )


def cross_languages(rows: pl.DataFrame) -> pl.DataFrame:
    """Pair each item's first text in every language with its second text in every language."""
    row_count = (rows["item"].unique_counts().cast(pl.Int64) ** 2).sum()
    if row_count > MAX_GRID_ROWS:
        raise UserError(
            f"The gold grid would have {row_count:,} rows, above the limit of {MAX_GRID_ROWS:,}. "
            "List fewer `gold_languages`, or set `max_rows.gold`."
        )
    second_texts = rows.select("item", *TEXT_PAIR)
    cells = rows.drop(TEXT_PAIR).join(second_texts, on="item", maintain_order="left_right")
    return assign_ids(cells.sort("language", "pair_language", maintain_order=True))


def pivot_languages(rows: pl.DataFrame, source_language: str) -> pl.DataFrame:
    """List each distinct text in `source_language`, with a column for each language."""
    if source_language not in rows["language"]:
        return pl.DataFrame(schema={source_language: pl.String})
    tables = [
        rows.pivot("language", index="item", values=side.text, aggregate_function="first")
        for side in list_text_columns(rows)
    ]
    texts = pl.concat(tables).drop("item").drop_nulls(source_language)
    return texts.unique(source_language, keep="first", maintain_order=True)
