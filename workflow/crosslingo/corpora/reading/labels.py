"""Mapping the values of a label column to a task's labels."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

import polars as pl

from crosslingo.errors import UserError
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import ROW_NUMBER

DROP = "drop"
DROP_MARKER = "\0drop"  # No cell holds a NUL, so a file's own class `drop` stays a class.
MAX_CLASSES = 1_000
NO_LABEL_KEYS = ("", "-", "-1")
# Beside the value that it maps to, each of `NO_LABEL_KEYS` is probably a class.
OPPOSITE_KEYS = frozendict({"": "*", "-": "+", "-1": "1"})
INTEGER = re.compile(r"-?\d+")
MISSING_VALUE = re.compile(r"nan|<?na>?|#?n/a|null|#\S+[!?]")


def normalize_value(value: str) -> str:
    """One key for `Not entailment.` and `not_entailment`, or for `1.0` and `1`."""
    key = unicodedata.normalize("NFKC", value).casefold().strip().removesuffix(".")
    if integer_match := re.fullmatch(r"(-?\d+)([.,]0+)?(e\+0+)?", key):
        return integer_match[1]
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", key)


def normalize_label(value: str, task: Task) -> str | None:
    """The task's label that `value` is a usual spelling of, or None."""
    return _find_label(normalize_value(value), task.labels)


def build_label_map(
    table: pl.DataFrame,
    column: str,
    task: Task,
    configured_labels: Mapping[str, str],
    path: Path,
    class_names: Mapping[str, str] = frozendict(),
) -> dict[str, str | None]:
    """The label of each value of `column`, with "" for null: `DROP_MARKER` or None if none."""
    values = table[column].fill_null("").unique(maintain_order=True).to_list()
    if not task.labels and len(values) > MAX_CLASSES:
        raise UserError(
            f"{path}: the label column has {len(values):,} different values, above the limit of "
            f"{MAX_CLASSES:,} classes. Name a column of classes with `columns: {{label: NAME}}`."
        )
    names_by_value = {value: class_names.get(normalize_value(value), value) for value in values}
    keys = {normalize_value(name) for name in names_by_value.values()}
    targets = {
        normalize_value(str(value)): _parse_target(str(label), task)
        for value, label in configured_labels.items()
    }
    label_set = _select_label_set(keys, task)
    labels: dict[str, str | None] = {}
    for value, name in names_by_value.items():
        key = normalize_value(name)
        label = targets.get(normalize_value(value)) or targets.get(key)
        if label := label or _find_label(key, task.labels) or _find_label(key, label_set):
            labels[value] = label
        elif (key in NO_LABEL_KEYS and not _is_scale_value(key, keys, task)) or (
            not task.labels and _is_missing_number(key, keys)
        ):
            labels[value] = None
        elif not task.labels:
            labels[value] = key if INTEGER.fullmatch(key) else name
    if unknown_values := [value for value in values if value not in labels]:
        row = table.filter(pl.col(column).fill_null("") == unknown_values[0])[ROW_NUMBER][0]
        raise UserError(
            f"{path}, row {row}: {_describe_unknown_labels(unknown_values, keys, task)}"
        )
    if not configured_labels:
        _check_one_label_set({label for label in labels.values() if label}, task, path)
    return labels


def map_labels(column: str, labels: Mapping[str, str | None]) -> pl.Expr:
    return pl.col(column).fill_null("").replace_strict(labels, default=None, return_dtype=pl.String)


def _find_label(key: str, spellings: Mapping[str, Collection[str]]) -> str | None:
    return next((label for label in spellings if key == label or key in spellings[label]), None)


def _select_label_set(keys: set[str], task: Task) -> Mapping[str, Collection[str]]:
    """The first of the task's label sets that covers most of `keys`."""

    def count_covered_keys(label_set: Mapping[str, Collection[str]]) -> int:
        return sum(
            bool(_find_label(_find_label(key, task.labels) or key, label_set)) for key in keys
        )

    return max(task.label_sets, key=count_covered_keys, default={})


def _is_scale_value(key: str, keys: set[str], task: Task) -> bool:
    """Whether `key`, which usually means "no label", is a point of this file's scale."""
    opposite, other_keys = OPPOSITE_KEYS[key], keys - {key, ""}
    if task.labels:
        return other_keys == {opposite} and _find_label(opposite, task.labels) is not None
    # A scale is symmetric, as -1, 0, 1 is and the hub's -1, 0, 1, 2 is not.
    is_symmetric = "2" not in keys or "-2" in keys
    return key != "" and opposite in keys and is_symmetric


def _is_missing_number(key: str, keys: set[str]) -> bool:
    """Whether `key` is what pandas, R or Excel writes for no value, among numbered classes."""
    if not MISSING_VALUE.fullmatch(key):
        return False
    return all(
        INTEGER.fullmatch(other_key) or MISSING_VALUE.fullmatch(other_key)
        for other_key in keys - {""}
    )


def _parse_target(label: str, task: Task) -> str:
    if normalize_value(label) == DROP:
        return DROP_MARKER
    known_label = normalize_label(label, task)
    if known_label is None and not task.allows_other_labels:
        raise UserError(f"labels: `{label}` is not a label. Use {_list_choices(task)}.")
    return known_label or label


def _check_one_label_set(labels: set[str], task: Task, path: Path) -> None:
    if task.label_sets and not any(labels <= set(label_set) for label_set in task.label_sets):
        smallest_label_set = list(task.label_sets[0])
        label_merges = dict.fromkeys(
            sorted(labels - set(smallest_label_set)), smallest_label_set[-1]
        )
        raise UserError(
            f"{path} mixes labels of different schemes: {', '.join(sorted(labels))}. To keep only "
            f"{' and '.join(smallest_label_set)}, {_format_label_hint(label_merges)}."
        )


def _describe_unknown_labels(unknown_values: list[str], keys: set[str], task: Task) -> str:
    numbers = sorted((key for key in keys if re.fullmatch(r"\d{1,3}", key)), key=int)
    for label_set in task.label_sets if normalize_value(unknown_values[0]) in numbers else ():
        indices = [str(index) for index in range(len(label_set))]
        if len(numbers) == len(label_set) or set(numbers) <= set(indices):
            values = numbers if len(numbers) == len(label_set) else indices
            return (
                f"the label is a number ({unknown_values[0]}), and corpora number their labels "
                "differently. Check the order in this corpus's description, then "
                f"{_format_label_hint(dict(zip(values, label_set, strict=True)))}."
            )
    alternative = "" if task.allows_other_labels else " For other labels, use `classification`."
    example = {value or '""': "LABEL" for value in unknown_values[:5]}
    return (
        f"the meaning of the label {unknown_values[0][:60]!r} is not known. Correct the row, or "
        f"{_format_label_hint(example)}, where LABEL is {_list_choices(task)}.{alternative}"
    )


def _list_choices(task: Task) -> str:
    return f"{', '.join(task.labels)} or {DROP}"


def _format_label_hint(labels: Mapping[str, str]) -> str:
    def quote_value(value: str) -> str:
        is_plain = re.fullmatch(r'-?\w+|""', value)
        return value[:60] if is_plain else json.dumps(value[:60], ensure_ascii=False)

    entries = ", ".join(f"{quote_value(value)}: {label}" for value, label in labels.items())
    options = " ".join(f"--label {quote_value(value)}={label}" for value, label in labels.items())
    return f"add `labels: {{{entries}}}` to the study (on the command line, `{options}`)"
