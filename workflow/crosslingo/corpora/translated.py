"""Applying translations to a corpus's rows, and holding out or filtering languages."""

from collections.abc import Collection, Sequence
from typing import Literal

import polars as pl

from crosslingo.corpora.keys import normalize_text
from crosslingo.corpora.rows import TEXT_PAIR, list_text_columns

FAILED_TRANSLATION = "a translation failed its checks"
EQUAL_TRANSLATIONS = "its two sentences got the same translation"


def apply_translations(
    assigned_rows: pl.DataFrame, translations: pl.DataFrame, source_language: str
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Translate the rows by a table of `language`, `source` and `translation`.

    Returns the usable rows, and the count of dropped rows by reason.
    """
    rows, sides = assigned_rows, list_text_columns(assigned_rows)
    for side in sides:
        column_renames = {
            "language": side.language,
            "source": side.source_text,
            "translation": side.text,
        }
        rows = rows.drop(side.text).join(
            translations.select(*column_renames).rename(column_renames),
            on=[side.language, side.source_text],
            how="left",
            maintain_order="left",
        )
    rows = hold_out_languages(rows, [source_language], source_language)
    usable_rows = translated_rows = rows.drop_nulls([side.text for side in sides])
    if TEXT_PAIR in sides:
        # `She came.` and `He came.` are one sentence in Turkish, which the label no longer fits.
        usable_rows = translated_rows.remove(
            pl.col("language") == pl.col("pair_language"),
            normalize_text("text") == normalize_text("text_pair"),
            normalize_text("source_text") != normalize_text("source_text_pair"),
        )
    return usable_rows.select(assigned_rows.columns), {
        FAILED_TRANSLATION: len(rows) - len(translated_rows),
        EQUAL_TRANSLATIONS: len(translated_rows) - len(usable_rows),
    }


def translate_inputs(rows: pl.DataFrame, translations: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Replace each text by its `translation` from its `language`, and keep every row.

    A text with a null translation is not modified. Also returns the count of such rows.
    """
    sides, has_failed = list_text_columns(rows), pl.repeat(False, len(rows), eager=True)
    inputs = rows.select("id", *(side.text for side in sides))
    for side in sides:
        texts = rows.select(language=side.language, source=side.text).join(
            translations.with_columns(has_failed=pl.col("translation").is_null()),
            on=["language", "source"],
            how="left",
            maintain_order="left",
        )
        has_failed |= texts["has_failed"].fill_null(False)
        inputs = inputs.with_columns(
            texts["translation"].fill_null(texts["source"]).alias(side.text)
        )
    return inputs, int(has_failed.sum())


def hold_out_languages(
    rows: pl.DataFrame, languages: Sequence[str], source_language: str
) -> pl.DataFrame:
    """Replace each text in one of `languages` by its source text, in `source_language`."""
    return rows.with_columns(
        pl.when(pl.col(side.language).is_in(list(languages)))
        .then(replacement)
        .otherwise(column)
        .alias(column)
        for side in list_text_columns(rows)
        for column, replacement in (
            (side.text, pl.col(side.source_text)),
            (side.language, pl.lit(source_language)),
        )
    )


def filter_languages(
    rows: pl.DataFrame, languages: Collection[str], drop_when: Literal["either", "both"]
) -> pl.DataFrame:
    """Drop a row when `either` or `both` of its texts are in none of `languages`."""
    is_listed = [pl.col(side.language).is_in(list(languages)) for side in list_text_columns(rows)]
    combine = pl.all_horizontal if drop_when == "either" else pl.any_horizontal
    return rows.filter(combine(is_listed))
