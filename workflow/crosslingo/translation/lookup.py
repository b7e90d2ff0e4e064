"""Existing translations, looked up in a table."""

from functools import cached_property

import polars as pl

from crosslingo.errors import UserError
from crosslingo.translation.text import normalize_whitespace


class TranslationTable:
    device = "cpu"

    def __init__(self, table: pl.LazyFrame, source_language: str) -> None:
        self.source_language = source_language
        self._table = table

    def get_outputs(self, texts: pl.Series, target: str) -> pl.DataFrame:
        """Return every `output` for each whitespace-normalized `text`, in table order."""
        indices = self._source_texts.is_in(texts.implode()).arg_true()
        outputs = self._read_column(target).gather(indices).fill_null("").str.strip_chars()
        return pl.DataFrame({"text": self._source_texts.gather(indices), "output": outputs})

    @cached_property
    def _source_texts(self) -> pl.Series:
        return normalize_whitespace(self._read_column(self.source_language))

    def _read_column(self, language: str) -> pl.Series:
        """Read only the column `language`, because a table of 93 languages can be gigabytes."""
        if language not in (column_names := self._table.collect_schema().names()):
            raise UserError(
                f"The table of translations has no text in `{language}`, only in "
                f"{', '.join(column_names)}. Add that language to the translator's `path`."
            )
        return self._table.select(language).collect().to_series().cast(pl.String)
