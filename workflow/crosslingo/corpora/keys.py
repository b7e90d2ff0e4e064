"""Keys and seeded hashes that depend on a row's text alone, on every platform and version.

Samples and splits depend on the salt strings, so these must never change.
"""

from hashlib import blake2b

import numpy as np
import polars as pl

from crosslingo.corpora.rows import list_text_columns


def normalize_text(column: str) -> pl.Expr:
    """Remove case, spacing and punctuation. Punctuation is kept if nothing else remains."""
    text = pl.col(column).str.normalize("NFKC").str.to_lowercase()
    return text.str.replace_all(r"[^\p{L}\p{M}\p{N}]+", "").replace("", None).fill_null(text)


def hash_texts(texts: pl.Series, *salt: object) -> np.ndarray:
    prefix = repr(salt)
    digests = (blake2b((prefix + text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def hash_rows(rows: pl.DataFrame, *salt: object) -> np.ndarray:
    """Hash the source texts and not the label, so that splits do not depend on labels."""
    columns = [side.source_text for side in list_text_columns(rows)]
    return hash_texts(rows.select(pl.concat_str(columns, separator="\t")).to_series(), *salt)


def compute_example_keys(
    rows: pl.DataFrame, by_first_text: bool, translated: bool = False
) -> pl.Series:
    """Keys that are equal for copies of one example, from its source or `translated` texts."""
    sides = list_text_columns(rows)[: 1 if by_first_text else 2]
    texts = [normalize_text(side.text if translated else side.source_text) for side in sides]
    return rows.select(key=pl.concat_str(texts, separator="\t")).to_series()
