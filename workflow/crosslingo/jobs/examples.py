"""Conversions between stored tables and the inputs and outputs of models."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from crosslingo.corpora.rows import list_input_columns
from crosslingo.models.examples import Examples


def build_examples(
    rows: pl.DataFrame, classes: Sequence[str] = (), second_text_only: bool = False
) -> Examples:
    """Labels are included only if `classes` is given."""
    texts, *text_pairs = (
        rows[name].to_list() for name in list_input_columns(rows, second_text_only)
    )
    class_indices = None
    if classes:
        class_indices = rows["label"].cast(pl.Enum(classes)).to_physical().cast(pl.Int64).to_numpy()
    return Examples(texts, text_pairs[0] if text_pairs else None, class_indices)


def build_predictions(
    ids: pl.Series, probabilities: np.ndarray, classes: Sequence[str]
) -> pl.DataFrame:
    """Return the columns `id`, `predicted` and a `p_<label>` for each class.

    A row of NaN, which a language model left unanswered, becomes null.
    """
    columns = [f"p_{label}" for label in classes]
    predicted_labels = pl.Series("predicted", classes).gather(probabilities.argmax(1))
    table = pl.DataFrame(probabilities.astype(np.float32), columns, orient="row")
    predicted_labels.scatter(np.flatnonzero(np.isnan(probabilities[:, 0])), None)
    return table.select(ids.alias("id"), predicted_labels, pl.all().fill_nan(None))
