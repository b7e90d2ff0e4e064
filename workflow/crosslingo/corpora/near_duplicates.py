"""Near-duplicates: texts that are equal except for one replaced, inserted or deleted word.

Each text gets a key for every span that could be that word: the hash of the tokens before and after
it. Near-duplicates share a key, so finding them is linear in the number of tokens.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.corpora.rows import list_text_columns

# The last is the Japanese long vowel mark, which Unicode assigns to no script.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
# One character of a script that has no spaces, with its marks; or a word.
TOKEN_PATTERN = (
    rf"[{UNSPACED_SCRIPTS}&&\p{{L}}]\p{{M}}*|[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED_SCRIPTS}]+"
)
MAX_UNSPACED_WORD_LENGTH = 4
MIN_CONTEXT_RATIO = 2  # Shared tokens for each differing one, so that "yes" is not near "no".
BATCH_SIZE = 10_000


def _compute_prefix_sums(values: np.ndarray) -> np.ndarray:
    """Return the prefix sums of `values`, with a leading 0. Integer overflow wraps around."""
    return np.concatenate([np.zeros(1, values.dtype), values.cumsum(dtype=values.dtype)])


def _compute_batch_keys(texts: pl.Series) -> pl.DataFrame:
    token_lists = texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(TOKEN_PATTERN)
    lengths = token_lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    tokens = token_lists.explode().drop_nulls()
    row = np.repeat(np.arange(len(texts)), lengths)
    index, end = np.arange(len(row)), lengths.cumsum()[row]
    start = end - lengths[row]

    # Prefixes are hashed by position from the start, suffixes by position from the end.
    token_hashes = tokens.hash()
    prefix_sums, suffix_sums = (
        _compute_prefix_sums(
            pl.DataFrame([token_hashes, pl.Series("at", position)]).hash_rows().to_numpy()
        )
        for position in (index - start, index - end)
    )
    is_unspaced = tokens.str.contains(f"^[{UNSPACED_SCRIPTS}]").to_numpy()
    unspaced_sums = _compute_prefix_sums(is_unspaced.astype(np.int64))

    # Each entry is the first token, and the offsets from it at which the span starts and ends.
    spans = [(index, 0, 0), (index[index + 1 == end], 1, 1)]
    for length in range(1, MAX_UNSPACED_WORD_LENGTH + 1):
        first = index[(index + length <= end) & (lengths[row] >= length * (1 + MIN_CONTEXT_RATIO))]
        is_word = (length == 1) | (unspaced_sums[first + length] - unspaced_sums[first] == length)
        spans.append((first[is_word], 0, length))
    return pl.concat(
        pl.DataFrame(
            {
                "row": row[first],
                "key": (prefix_sums[first + start_offset] - prefix_sums[start[first]])
                + (suffix_sums[end[first]] - suffix_sums[first + end_offset]),
            }
        )
        for first, start_offset, end_offset in spans
    )


def _iterate_keys(texts: pl.Series) -> Iterator[pl.DataFrame]:
    """Yield batches of `row`, an index into `texts`, and `key`. Keys are valid in one process."""
    for offset in range(0, max(len(texts), 1), BATCH_SIZE):
        keys = _compute_batch_keys(texts.slice(offset, BATCH_SIZE))
        yield keys.with_columns(pl.col("row") + offset)


class NearDuplicateIndex:
    """The keys of `texts`, sorted, to match against several sets of other texts."""

    def __init__(self, texts: pl.Series) -> None:
        distinct_texts = texts.unique(maintain_order=True)
        self._text_count = len(distinct_texts)
        self._text_indices = texts.cast(pl.Enum(distinct_texts)).to_physical().to_numpy()
        keys = pl.concat(_iterate_keys(distinct_texts))
        self._rows = keys["row"].to_numpy()
        self._keys, self._key_indices = np.unique(keys["key"].to_numpy(), return_inverse=True)

    def match(self, other_texts: pl.Series) -> np.ndarray:
        """Return whether each text has a duplicate or a near-duplicate among `other_texts`."""
        is_shared = np.zeros(len(self._keys), dtype=bool)
        for batch in _iterate_keys(other_texts.unique()) if len(self._keys) else ():
            other_keys = np.sort(batch["key"].to_numpy())  # For locality in the search.
            indices = np.searchsorted(self._keys, other_keys).clip(max=len(self._keys) - 1)
            is_shared[indices[self._keys[indices] == other_keys]] = True
        match_counts = np.bincount(self._rows[is_shared[self._key_indices]], None, self._text_count)
        return match_counts[self._text_indices] > 0


def link_near_duplicates(texts: pl.Series) -> np.ndarray:
    """Return 2 x links: indices into `texts` that connect every text to its near-duplicates."""
    shared_keys = pl.concat(_iterate_keys(texts)).filter(pl.col("key").is_duplicated())
    return shared_keys.select("row", first=pl.min("row").over("key")).unique().to_numpy().T


def join_source_texts(rows: pl.DataFrame | pl.LazyFrame) -> pl.Expr:
    """Return an expression that concatenates each row's source texts."""
    return pl.concat_str([side.source_text for side in list_text_columns(rows)], separator=" ")
