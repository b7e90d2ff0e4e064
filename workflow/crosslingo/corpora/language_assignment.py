"""The language that each text is translated into."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from crosslingo.corpora.keys import hash_rows, hash_texts
from crosslingo.corpora.rows import assign_ids, list_text_columns
from crosslingo.study.config.corpus import Pairing

TEXT_SALTS = ("premise", "hypothesis")


def _mix_bits(keys: np.ndarray) -> np.ndarray:
    """Apply SplitMix64's finaliser."""
    keys = (keys ^ (keys >> 30)) * 0xBF58476D1CE4E5B9
    keys = (keys ^ (keys >> 27)) * 0x94D049BB133111EB
    return keys ^ (keys >> 31)


def _draw_languages(keys: np.ndarray, languages: Sequence[str], salt: str) -> pl.Series:
    """Assign each key one of `languages` by rendezvous hashing.

    That is uniform, and adding a language moves keys only to that language.
    """
    codes = pl.Series(languages)
    max_weights, indices = np.zeros_like(keys), np.zeros(len(keys), dtype=np.uint32)
    for index, language_hash in enumerate(hash_texts(codes, salt)):
        weights = _mix_bits(keys ^ language_hash)
        indices[weights > max_weights] = index
        max_weights = np.maximum(max_weights, weights)
    return codes.gather(indices)


def get_split_pairing(pairing: Pairing, split: str) -> Pairing:
    """Return the pairing for `split`: `all` applies only to training splits."""
    return "same" if pairing == "all" and not split.endswith(("train", "all")) else pairing


def assign_languages(
    rows: pl.DataFrame, languages: Sequence[str], pairing: Pairing, seed: int
) -> pl.DataFrame:
    """Set the language columns to the target languages, and the source texts to the texts."""
    sides = list_text_columns(rows)
    rows = rows.with_columns(pl.col(side.text).alias(side.source_text) for side in sides)
    if pairing == "all":
        copies = rows.drop("language").join(
            pl.DataFrame({"language": languages}), how="cross", maintain_order="left_right"
        )
        return assign_ids(copies.with_columns(**{side.language: "language" for side in sides}))
    keys = hash_rows(rows, "language", seed)
    salts = TEXT_SALTS if pairing == "mixed" else TEXT_SALTS[:1] * 2
    return assign_ids(
        rows.with_columns(
            _draw_languages(keys, languages, salt).alias(side.language)
            for side, salt in zip(sides, salts, strict=False)
        )
    )


def list_requests(assigned_rows: pl.DataFrame) -> pl.DataFrame:
    """List the distinct `source` texts to translate into each `language`."""
    return pl.concat(
        assigned_rows.select(language=side.language, source=side.source_text)
        for side in list_text_columns(assigned_rows)
    ).unique()


def interleave_languages(
    originals: pl.DataFrame, table: pl.LazyFrame, languages: Sequence[str], seed: int
) -> pl.DataFrame:
    """Assign `originals` to `languages` in equal parts, with the text and label from `table`.

    `originals` refers to the items of `table` in its column `table_item`.
    """
    sides = list_text_columns(originals)
    translated_columns = ["label", *(side.text for side in sides)]
    ranks = np.argsort(np.argsort(hash_rows(originals, "part", seed), kind="stable"))
    codes = pl.Series(languages).gather(ranks % len(languages))
    assigned_rows = originals.drop(translated_columns).with_columns(
        codes.alias(side.language) for side in sides
    )
    translations = table.select("language", *translated_columns, table_item="item")
    translated_rows = assigned_rows.lazy().join(
        translations, on=["table_item", "language"], maintain_order="left"
    )
    return assign_ids(translated_rows.drop("table_item").collect())
