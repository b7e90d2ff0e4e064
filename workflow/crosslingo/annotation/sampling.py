"""Sample the items that annotators see."""

import random
from collections.abc import Collection, Sequence

import polars as pl

from crosslingo.annotation.corpus import Corpus
from crosslingo.annotation.keys import UNDETERMINED_LANGUAGE
from crosslingo.errors import UserError, suggest_name

DEFAULT_TRANSLATED_SIZE = 100


def sample_items(
    corpus: Corpus,
    languages: Sequence[str],
    size: int | None,
    seed: int,
    source_language: str,
    excluded_contents: Collection[str],
) -> dict[str, pl.DataFrame]:
    """Return the views to show for each language, in the order shown."""
    views = corpus.list_views()
    available_languages = sorted(views["language"].drop_nulls().unique())
    if not available_languages and len(languages) > 1:
        raise UserError(f"{corpus.path} has no language column. Give one code in --languages.")
    if len(available_languages) <= 1:
        available_languages = available_languages or list(languages) or [UNDETERMINED_LANGUAGE]
        views = views.with_columns(language=pl.lit(available_languages[0]))
    for language in languages:
        if language not in available_languages:
            suggestion = suggest_name(language, available_languages)
            raise UserError(f"{corpus.path} has no text in `{language}`. {suggestion}")
    target_languages = [
        code for code in available_languages if code != source_language and corpus.is_translated
    ]
    views = views.remove(pl.col("content").is_in(list(excluded_contents)))
    samples = {}
    for language in languages or target_languages or available_languages:
        candidates = views.filter(language=language)
        if corpus.is_translated:
            sample = _sample_translations(candidates, corpus, size, f"{seed} {language}")
        else:
            sample = _shuffle_rows(candidates, str(seed)).head(size or candidates.height)
        if size and sample.height < size:
            raise UserError(
                f"{corpus.path} has only {sample.height:,} usable items in `{language}`. "
                "Lower --size, or leave the language out of --languages."
            )
        if sample.height:
            samples[language] = sample
    if not samples:
        raise UserError(f"{corpus.path} has no item left to annotate.")
    return samples


def _sample_translations(
    candidates: pl.DataFrame, corpus: Corpus, size: int | None, seed: str
) -> pl.DataFrame:
    """Sample equally many views for each translated column."""
    size = size or DEFAULT_TRANSLATED_SIZE
    # The hypotheses of a premise have one label each, so seeing two would reveal the third.
    shuffled_views = _shuffle_rows(candidates, seed)
    distinct_views = shuffled_views.unique("source_text", keep="first", maintain_order=True)
    first_views, *other_views = (
        distinct_views.filter(translated_column=name) for name in corpus.text_columns
    )
    count_per_column = min(
        size // (1 + len(other_views)), first_views.height, *(views.height for views in other_views)
    )
    remainder = size % (1 + len(other_views))
    selected_views = pl.concat(
        [
            first_views.head(count_per_column + remainder),
            *(views.head(count_per_column) for views in other_views),
        ]
    )
    return _shuffle_rows(selected_views, f"{seed} order")


def _shuffle_rows(table: pl.DataFrame, seed: str) -> pl.DataFrame:
    """Shuffle `table` with Python's RNG, which unlike polars' is stable across releases."""
    order = random.Random(seed).sample(range(table.height), table.height)
    return table[pl.Series(order, dtype=pl.UInt32)]
