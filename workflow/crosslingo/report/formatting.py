"""Format scores, counts and lists for sentences, table cells and axis labels."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from crosslingo.evaluation import columns

type Row = Mapping[str, Any]

METRIC_NAMES = columns.METRIC_NAMES | frozendict(bleu="BLEU", chrf="chrF")
KIND_NAMES = frozendict(
    model="fine-tuned",
    language_model="language model",
    checkpoint="checkpoint",
    control="control",
)
CONCLUSION_NAMES = frozendict(
    different="different",
    equivalent="equivalent",
    inconclusive="inconclusive",
    insufficient_seeds="too few seeds",
)
SLICE_NAMES = frozendict(category="category", subtype="sub-type", length="length in words")
ALL_PAIRS_LABEL = "All pairs"
MAX_LIST_LENGTH = 5


def get_scale(metric: str) -> int:
    """Return the factor from a stored score to a displayed one: percent, except for MCC."""
    return 1 if metric == "mcc" else 100


def get_decimals(metric: str) -> int:
    return 3 if metric == "mcc" else 1


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_metric_label(metric: str) -> str:
    return capitalize_first(METRIC_NAMES[metric]) + (" (%)" if get_scale(metric) == 100 else "")


def format_number(value: float, metric: str) -> str:
    return f"{get_scale(metric) * value:z.{get_decimals(metric)}f}".replace("-", "−")


def format_interval(row: Row, metric: str) -> str:
    """Return `(74.5 to 77.9)`, or an empty string if `low` or `high` is null."""
    if row["low"] is None or row["high"] is None:
        return ""
    prefix = "≈ " if row.get("approximate") else ""
    return f"({prefix}{format_number(row['low'], metric)} to {format_number(row['high'], metric)})"


def format_score(row: Row, column: str, metric: str, unit: str = "%") -> str:
    """Return `row[column]` with its unit and interval: `76.2% (74.5 to 77.9)`."""
    suffix = unit if get_scale(metric) == 100 else ""
    return f"{format_number(row[column], metric)}{suffix} {format_interval(row, metric)}".strip()


def format_difference(row: Row, metric: str) -> str:
    return format_score(row, "difference", metric, unit=" points")


def format_points(difference: float, metric: str) -> str:
    return format_number(abs(difference), metric) + (" points" if get_scale(metric) == 100 else "")


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def format_list(values: Iterable[str]) -> str:
    """Join the distinct `values` with commas and `and`, abbreviating a long list."""
    items = list(dict.fromkeys(values))
    if len(items) > MAX_LIST_LENGTH + 1:
        items = [*items[:MAX_LIST_LENGTH], f"{len(items) - MAX_LIST_LENGTH} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_names(names: Iterable[str]) -> str:
    """Like `format_list`, with each name in backticks, which the page sets as code."""
    return format_list(f"`{name}`" for name in names)


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def format_suite(corpus: str, suite: str) -> str:
    """Name a suite in a table's heading or cell."""
    return corpus if suite in ("gold", "ood") else f"{corpus} {suite}"


def describe_suite(corpus: str, suite: str) -> str:
    """Name a suite in a sentence."""
    if suite == "gold":
        return "the gold set"
    return f"`{corpus}`" if suite in ("ood", corpus) else f"the {suite} rows of `{corpus}`"


def describe_coverage(rows: pl.DataFrame, subject: str = "Bars") -> str:
    """State which sources of noise the intervals in `rows` cover, from `interval_covers`."""
    values = set(rows["interval_covers"].drop_nulls()) if "interval_covers" in rows else set()
    text = f"{subject} are 95% intervals"
    if values == {"examples and seeds"}:
        return f"{text} that cover the choice of test rows and of seeds."
    if "examples and seeds" in values:
        return f"{text} that cover the choice of test rows, and of seeds if a run has several."
    return f"{text} that cover the choice of test rows, but not of seeds." if values else f"{text}."
