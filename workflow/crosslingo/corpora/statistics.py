"""The slices of a corpus, and the words of its texts."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl
from wordfreq.language_info import get_language_info

from crosslingo.corpora.frequency import tokenize_words
from crosslingo.errors import UserError

NO_CATEGORY = "(none)"
UNSPACED_SCRIPTS = r"[\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"


def _get_natural_sort_key(text: str) -> list[tuple[int, str]]:
    """Sort category 2 before category 10."""
    tokens = re.split(r"(\d+)", text)
    return [(int(token), "") if token.isdecimal() else (-1, token) for token in tokens]


def _explode_categories(rows: pl.DataFrame) -> pl.DataFrame:
    """An empty list is the slice `NO_CATEGORY`; a null list was never annotated."""
    annotated_rows = rows.select("row_index", category="categories").drop_nulls()
    exploded_rows = annotated_rows.explode("category", empty_as_null=True)
    return (
        exploded_rows.fill_null(NO_CATEGORY) if exploded_rows["category"].count() else exploded_rows
    )


def index_slices(
    rows: pl.DataFrame, column: str, category_names: Mapping[str, str]
) -> dict[str, np.ndarray]:
    """Return the row indices for each value of `column`. A row is in each of its categories."""
    rows = rows.with_row_index("row_index")
    if column == "category" and "categories" in rows.columns:
        rows = _explode_categories(rows)
    if column not in rows.columns:
        return {}
    grouped_rows = rows.drop_nulls(column).group_by(column).agg("row_index")
    indices = {
        value: row_indices.to_numpy() for value, row_indices in zip(*grouped_rows, strict=True)
    }
    names = category_names if column in ("category", "subtype") else {}
    return {
        f"{value} {names[value]}" if value in names else value: indices[value]
        for value in sorted(indices, key=_get_natural_sort_key)
    }


def tokenize_rows(rows: pl.DataFrame) -> pl.Series:
    """Return the words of each `text`. Raise `UserError` if a `language` has no tokenizer."""
    rows = rows.select("text", pl.col("language").fill_null("und"))
    words = [tokenize_words(text, language) for text, language in rows.iter_rows()]
    unspaced_shares = rows.group_by("language").agg(
        pl.col("text").str.contains(UNSPACED_SCRIPTS).mean()
    )
    for language, unspaced_share in unspaced_shares.iter_rows():
        has_segmenter = get_language_info(language)["tokenizer"] in ("mecab", "jieba")
        if unspaced_share > 0.5 and not has_segmenter:
            raise UserError(
                "The sentences' script has no spaces between words, and wordfreq segments only "
                "Chinese and Japanese. For those, set the corpus's `language` to `zh` or `ja`."
            )
    return pl.Series("words", words, dtype=pl.List(pl.String))
