"""Giving a file's rows their language codes, and selecting the languages that a study reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from crosslingo.corpora.reading.multilingual import parse_language
from crosslingo.corpora.reading.source import TableSource
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError
from crosslingo.tables.cells import ROW_NUMBER


@dataclass(frozen=True)
class LanguageFilter:
    languages: Collection[str] | None = None  # Default: all.
    # Whether the study names a file for each language, which is then read in that language only.
    has_file_per_language: bool = False
    allows_empty_file: bool = False  # Whether a file may lack all of `languages`.

    def select(self, codes: Sequence[str], source: TableSource) -> dict[str, str]:
        """Map each of a file's `codes` that is to be read to the code that its rows get."""
        is_language_file = self.has_file_per_language and source.language
        requested_languages = [source.language] if is_language_file else self.languages
        language_by_code = {code: code for code in codes}
        for language in filter(None, {source.language, *(requested_languages or ())} - set(codes)):
            # `en` matches a file's `en-GB`, and `zh-TW` its `zh`, if that is the only variety.
            varieties = [code for code in codes if _is_variety(code, language)]
            if len(varieties) == 1 and varieties[0] not in (requested_languages or ()):
                language_by_code[varieties[0]] = language
        if source.language and len(codes) == 1 and parse_language(codes[0]) is None:
            language_by_code = {codes[0]: source.language}
        selected_languages = {
            code: language
            for code, language in language_by_code.items()
            if requested_languages is None or language in requested_languages
        }
        if not selected_languages and (is_language_file or not self.allows_empty_file):
            raise UserError(
                f"{source.path} has no text in "
                f"`{', '.join(map(str, requested_languages or ()))}`, only in: "
                f"{', '.join(codes[:20])}. Name one of those in the study, or give another file."
            )
        return selected_languages


def _is_variety(code: str, language: str) -> bool:
    """Whether `code` and `language` differ only by a region subtag that one of them lacks."""
    shorter, longer = sorted((code, language), key=len)
    return longer.startswith(f"{shorter}-") and longer.removeprefix(f"{shorter}-").isupper()


def normalize_language_columns(
    table: pl.DataFrame, source: TableSource, language_filter: LanguageFilter
) -> tuple[pl.DataFrame, int]:
    """Fill `language` and `pair_language` with codes. Also return the count of filtered rows."""
    columns = [side.language for side in list_text_columns(table)]
    populated_columns = [
        column for column in columns if column in table.columns and table[column].count()
    ]
    if not populated_columns:
        language = pl.lit(source.language, pl.String)
        return table.with_columns(language.alias(column) for column in columns), 0
    table = table.with_columns(
        pl.coalesce(
            *[column] * (column in populated_columns),
            *populated_columns,
            pl.lit(source.language, pl.String),
        ).alias(column)
        for column in columns
    )
    for row in table.filter(pl.col("language").is_null(), pl.col("text").is_not_null())[ROW_NUMBER]:
        raise UserError(
            f"{source.path}, row {row}: the language is empty. Fill it in, or ignore the column "
            "with `columns: {language: []}`."
        )
    names = pl.concat(table[column] for column in columns).drop_nulls().unique()
    codes = {name: parse_language(name) or name for name in names}
    selected_languages = language_filter.select(sorted(set(codes.values())), source)
    languages = {
        name: selected_languages[code] for name, code in codes.items() if code in selected_languages
    }
    kept_rows = table.filter(
        pl.col(language_column).is_in(list(languages)) | pl.col(language_column).is_null()
        for language_column in columns
    )
    return kept_rows.with_columns(
        pl.col(columns).replace(languages)
    ), table.height - kept_rows.height
