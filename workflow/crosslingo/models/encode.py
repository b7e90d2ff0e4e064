"""Text to token ids. Each distinct text is tokenized once, and pairs are assembled in batches."""

from array import array
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np

from crosslingo.errors import UserError
from crosslingo.models.examples import Examples

TOKENIZER_BATCH_SIZE = 1024
# The length at which attention's scores take as much memory as all other activations.
QUADRATIC_COST_LENGTH = 512

TokenCache = dict[str, bytes]  # Each text's token ids, as C ints.


@dataclass(frozen=True)
class Batch:
    """The concatenated tokens of several examples, without padding."""

    ids: np.ndarray
    types: np.ndarray | None
    lengths: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths


@dataclass(frozen=True)
class EncodedExamples:
    """Each example is a few spans of `token_pool`: a special token, a text, and so on."""

    token_pool: np.ndarray
    span_starts: np.ndarray  # examples x spans
    span_lengths: np.ndarray  # examples x spans
    span_types: np.ndarray | None
    lengths: np.ndarray
    is_truncated: np.ndarray

    def get_batch(self, rows: np.ndarray) -> Batch:
        lengths = self.span_lengths[rows].ravel()
        shifts = self.span_starts[rows].ravel() - (np.cumsum(lengths) - lengths)
        ids = self.token_pool[np.repeat(shifts, lengths) + np.arange(lengths.sum())]
        types = None
        if self.span_types is not None:
            types = np.repeat(np.tile(self.span_types, len(rows)), lengths)
        return Batch(ids.astype(np.int64), types, self.lengths[rows])

    def compute_costs(self, rows: np.ndarray) -> np.ndarray:
        """Return each row's activation memory, in units of one token of a short text."""
        lengths = self.lengths[rows]
        return lengths + lengths**2 // QUADRATIC_COST_LENGTH

    def split_rows(self, rows: np.ndarray, max_cost: float) -> list[np.ndarray]:
        """Split `rows` in order. No chunk exceeds `max_cost` by more than its first row's cost."""
        chunk_indices = (np.cumsum(self.compute_costs(rows)) - 1) // max_cost
        return np.split(rows, np.flatnonzero(np.diff(chunk_indices)) + 1)


def encode(
    tokenizer: Any, examples: Examples, max_tokens: int, cache: TokenCache | None = None
) -> EncodedExamples:
    """Return the ids of `tokenizer(text, text_pair, truncation=True, max_length=max_tokens)`.

    Calls that share a `cache` tokenize a text once between them.
    """
    columns = examples.text_columns
    template, has_types = _infer_template(tokenizer, len(columns))
    special_ids = [token for token, _ in template if token is not None]
    max_text_tokens = max_tokens - len(special_ids)
    if max_text_tokens < len(columns):
        raise UserError(
            f"`max_tokens: {max_tokens}` must be at least {len(special_ids) + len(columns)} "
            f"({len(special_ids)} special tokens, {len(columns)} text columns)."
        )

    text_indices: dict[str, int] = {}
    indices = np.array(
        [
            [text_indices.setdefault(text, len(text_indices)) for text in column]
            for column in columns
        ],
        np.int64,
    )
    ids, token_counts = _tokenize_texts(
        tokenizer, list(text_indices), {} if cache is None else cache
    )
    full_lengths = token_counts[indices]
    kept_lengths = _truncate_lengths(full_lengths, max_text_tokens)
    offsets = len(special_ids) + (np.cumsum(token_counts) - token_counts)[indices]
    if tokenizer.truncation_side == "left":
        offsets += full_lengths - kept_lengths

    is_text = np.array([token is None for token, _ in template])
    span_starts, span_lengths = np.ones((2, len(examples), len(template)), np.int64)
    span_starts[:, ~is_text] = np.arange(len(special_ids))
    span_starts[:, is_text], span_lengths[:, is_text] = offsets.T, kept_lengths.T
    return EncodedExamples(
        token_pool=np.concatenate([np.array(special_ids, np.int32), ids]),
        span_starts=span_starts,
        span_lengths=span_lengths,
        span_types=np.array([type_id for _, type_id in template]) if has_types else None,
        lengths=span_lengths.sum(axis=1),
        is_truncated=full_lengths.sum(axis=0) > max_text_tokens,
    )


def _infer_template(tokenizer: Any, column_count: int) -> tuple[list[tuple[int | None, int]], bool]:
    """Return each span's token id (None for a text) and type id, and whether types are used."""
    probe = tokenizer(*["a"] * column_count, return_special_tokens_mask=True)
    ids = probe["input_ids"]
    types = probe.get("token_type_ids", [0] * len(ids))
    text_length = len(tokenizer("a", add_special_tokens=False)["input_ids"])
    template: list[tuple[int | None, int]] = []
    index = 0
    while index < len(ids):
        is_special = probe["special_tokens_mask"][index]
        template.append((ids[index] if is_special else None, types[index]))
        index += 1 if is_special else text_length
    return template, "token_type_ids" in probe


def _tokenize_texts(
    tokenizer: Any, texts: list[str], cache: TokenCache
) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated token ids of `texts`, and each text's token count."""
    for batch in batched([text for text in texts if text not in cache], TOKENIZER_BATCH_SIZE):
        rows = tokenizer(
            list(batch),
            add_special_tokens=False,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )["input_ids"]
        cache.update(zip(batch, (array("i", row).tobytes() for row in rows), strict=True))
    buffers = [cache[text] for text in texts]
    ids = np.frombuffer(b"".join(buffers), np.intc)
    return ids, np.fromiter(map(len, buffers), np.int64) // ids.itemsize


def _truncate_lengths(lengths: np.ndarray, max_total: int) -> np.ndarray:
    """Truncate the longer text first. If both are truncated, the longer keeps the odd token."""
    if len(lengths) == 1:
        return np.minimum(lengths, max_total)
    first_lengths, second_lengths = lengths
    first_share = max_total // 2 + max_total % 2 * (first_lengths > second_lengths)
    first_lengths = np.minimum(first_lengths, np.maximum(first_share, max_total - second_lengths))
    return np.stack([first_lengths, np.minimum(second_lengths, max_total - first_lengths)])
