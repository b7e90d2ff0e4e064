"""Padded views of a batch, for the operations that cannot take concatenated tokens."""

import numpy as np

from crosslingo.models.encode import Batch


def group_by_length(lengths: np.ndarray, overhead: int) -> list[np.ndarray]:
    """Split rows by length wherever one more group saves over `overhead` tokens of padding."""

    def split_group(rows: np.ndarray) -> list[np.ndarray]:
        saved_tokens = np.arange(1, len(rows) + 1) * (lengths[rows[-1]] - lengths[rows])
        if saved_tokens.max() <= overhead:
            return [rows]
        boundary = saved_tokens.argmax() + 1
        return split_group(rows[:boundary]) + split_group(rows[boundary:])

    return split_group(np.argsort(lengths, kind="stable"))


def compute_padded_indices(
    batch: Batch, rows: np.ndarray, pad_left: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix of indices into `batch.ids` for `rows`, and its attention mask."""
    lengths = batch.lengths[rows, None]
    columns = np.arange(lengths.max()) - (lengths.max() - lengths if pad_left else 0)
    mask = (columns >= 0) & (columns < lengths)
    return batch.starts[rows, None] + columns * mask, mask
