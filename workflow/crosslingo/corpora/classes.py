"""The classes that a model learns, and the labels of the rows that score it."""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from crosslingo.corpora.reading.labels import normalize_value
from crosslingo.errors import UserError

MAX_DECIMAL_LABELS = 20


def list_labels(rows: pl.DataFrame) -> tuple[str, ...]:
    return tuple(rows["label"].unique().sort())


def list_training_classes(rows: pl.DataFrame) -> tuple[str, ...]:
    classes = list_labels(rows)
    if len(classes) < 2:
        raise UserError(f"Every training row is `{classes[0]}`. Give two labels or more.")
    decimal_labels = [label for label in classes if re.fullmatch(r"-?\d*\.\d+", label)]
    if len(decimal_labels) > max(MAX_DECIMAL_LABELS, len(rows) // 2):
        raise UserError(
            f"The {len(rows):,} training rows have {len(classes):,} different labels, such as "
            f"`{decimal_labels[0]}`, and each would be a class. Group the scores into a few "
            "classes, or name another column with `columns: {label: NAME}`."
        )
    return classes


def merge_classes(class_sets: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Return the sorted union of `class_sets`, with the first spelling of each class."""
    merged_classes: set[str] = set()
    for classes in class_sets:
        known_keys = set(map(normalize_value, merged_classes))
        merged_classes |= {label for label in classes if normalize_value(label) not in known_keys}
    return tuple(sorted(merged_classes))


def map_to_classes(
    rows: pl.DataFrame, classes: Sequence[str], label_merges: Mapping[str, str], split: str
) -> pl.DataFrame:
    """Map labels to their spelling in `classes`, or else by `label_merges`."""
    spellings = {normalize_value(label): label for label in classes}
    replacements = {
        label: spellings.get(normalize_value(label)) or label_merges.get(label)
        for label in set(list_labels(rows)) - set(classes)
    }
    replacements = {
        old_label: new_label
        for old_label, new_label in replacements.items()
        if new_label in classes
    }
    rows = rows.with_columns(pl.col("label").replace(replacements))
    check_labels_known(rows, classes, split)
    return rows


def check_labels_known(rows: pl.DataFrame, classes: Sequence[str], split: str) -> None:
    if unknown_labels := sorted(set(list_labels(rows)) - set(classes)):
        raise UserError(
            f"The {split} rows have the label `{unknown_labels[0]}`, but a training corpus "
            f"has only {', '.join(classes[:20])}. Give both the same names, or `drop`, under "
            "`labels`. If they are separate corpora, `evaluate_on` can leave this one out."
        )
