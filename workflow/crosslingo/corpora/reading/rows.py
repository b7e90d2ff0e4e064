"""Row operations shared by all readers: drop counts, ids and canonical spellings."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.labels import normalize_value
from crosslingo.errors import UserError

FILE_INDEX = "_file"
DROP_REASON = "_reason"  # Null for a row that is kept.
EMPTY_TEXT = "empty sentence"
NO_LABEL = "no label"
DROPPED_LABEL = "label mapped to drop"
OTHER_LANGUAGE = "in another language"


@dataclass(frozen=True)
class ReadResult:
    """The rows that were kept, and the count of the others for each reason."""

    table: pl.DataFrame
    dropped: dict[str, int]

    @property
    def read_count(self) -> int:
        return self.table.height + sum(self.dropped.values())


def drop_rows(
    table: pl.DataFrame, paths: Iterable[Path], dropped: Mapping[str, int] = frozendict()
) -> ReadResult:
    """Drop the rows that have a `DROP_REASON`, and add their counts to `dropped`."""
    counts = dict(table[DROP_REASON].drop_nulls().value_counts().rows())
    kept_rows = (table.filter(pl.col(DROP_REASON).is_null()) if counts else table).drop(DROP_REASON)
    counts = {reason: count for reason, count in sorted({**dropped, **counts}.items()) if count}
    if kept_rows.is_empty():
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        raise UserError(
            f"{format_paths(paths)}: no row can be used ({reasons or 'there are none'}). "
            "Give a file whose rows are complete."
        )
    return ReadResult(kept_rows, counts)


def format_paths(paths: Iterable[Path]) -> str:
    names = list(dict.fromkeys(map(str, paths)))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def map_to_commonest_spelling(
    values: pl.Series, candidates: pl.Series | None = None
) -> dict[str, str]:
    """Map `Binding` and `binding` to the commoner, preferring a spelling among `candidates`."""
    spelling_by_key: dict[str, str] = {}
    spellings = {}
    for series in (values,) if candidates is None else (candidates, values):
        counts = series.rename("value").drop_nulls().value_counts()
        for value in counts.sort("count", "value", descending=[True, False])["value"]:
            spellings[value] = spelling_by_key.setdefault(normalize_value(value), value)
    return spellings


def normalize_id(id_: pl.Expr) -> pl.Expr:
    """An id for matching, without the `.0` that a spreadsheet or pandas adds to a number."""
    return id_.str.strip_chars().str.replace(r"^(\d+)\.0+$", "${1}")


def hash_texts(texts: pl.Series) -> pl.Series:
    """Return content-based ids for `texts`. Polars' hash is not stable across versions."""
    ids = [hashlib.blake2b(text.encode(), digest_size=6).hexdigest() for text in texts.to_list()]
    return pl.Series(ids, dtype=pl.String)
