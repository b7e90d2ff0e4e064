"""Write a review sheet, or merge new rows into one that has been reviewed.

The merge is three-way. The base file beside the sheet holds the rows as they were last extracted,
so a cell that differs from it is an edit, and a row present only in the base was deleted.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import polars as pl

from crosslingo.curation.marks import ACCEPTABLE, UNACCEPTABLE
from crosslingo.curation.sheet import unlabel_conflicts
from crosslingo.errors import UserError
from crosslingo.files import write_atomically
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table, write_xlsx

type Row = dict[str, str | None]

REQUIRED_COLUMNS = ("id", "text", "label", "source")
# Provenance columns. Editing one does not mark the row as reviewed.
METADATA_COLUMNS = frozenset(
    {"category", "chapter", "number", "file", "page", "line", "group", "citation", "licence"}
)
MIN_SOURCE_OVERLAP = 0.2


@dataclass(frozen=True)
class MergeResult:
    sheet: pl.DataFrame
    added_count: int
    backup_path: Path | None = None


def merge_into_sheet(extracted: pl.DataFrame, path: Path) -> MergeResult:
    base_path = path.with_name(f"{path.name}.base")
    base_rows = extracted.clear()
    if not path.exists():
        result = MergeResult(extracted := unlabel_conflicts(extracted), extracted.height)
    else:
        reviewed_rows = _read_sheet(path)
        if base_path.exists():
            base_rows = pl.read_parquet(base_path)
        _check_source_names(extracted, base_rows, path)
        is_other_source = ~pl.col("source").is_in(extracted["source"].implode()).fill_null(False)
        extracted = unlabel_conflicts(extracted, reviewed_rows.filter(is_other_source))
        rows = list(_merge_rows(base_rows, reviewed_rows, extracted))
        schema = dict.fromkeys([*reviewed_rows.columns, *extracted.columns], pl.String)
        added_count = len(rows) - reviewed_rows.height
        result = MergeResult(pl.DataFrame(rows, schema), added_count, _back_up_sheet(path))
    _write_sheet(result.sheet, path)
    with write_atomically(base_path) as temporary_path:
        pl.concat([extracted, base_rows]).unique("id", keep="first").write_parquet(temporary_path)
    return result


def _read_sheet(path: Path) -> pl.DataFrame:
    sheet = read_table(path, expected=REQUIRED_COLUMNS).drop("_row")
    if missing_columns := [name for name in REQUIRED_COLUMNS if name not in sheet.columns]:
        raise UserError(
            f"{path} exists but has no column `{missing_columns[0]}`, so it cannot be merged into. "
            "Restore the column, or give another --output."
        )
    return sheet


def _check_source_names(extracted: pl.DataFrame, base: pl.DataFrame, path: Path) -> None:
    """Raise `UserError` if `extracted` reuses a source name in `base` for another document."""
    for (name,), rows in base.join(extracted, on="source", how="semi").group_by("source"):
        new_rows = extracted.filter(source=name)
        overlap = new_rows["id"].is_in(rows["id"].implode()).sum()
        if overlap < MIN_SOURCE_OVERLAP * min(rows.height, new_rows.height):
            raise UserError(
                f"{path} already has a source named `{name}`, with other examples. "
                "Give this one another name with --source."
            )


def _merge_rows(
    base: pl.DataFrame, reviewed: pl.DataFrame, extracted: pl.DataFrame
) -> Iterator[Row]:
    base_rows, new_rows = (
        {row["id"]: row for row in table.to_dicts()} for table in (base, extracted)
    )
    extracted_sources = set(extracted["source"])
    for row in reviewed.to_dicts():
        base_row = base_rows.get(row["id"])
        if base_row and base_row["source"] in extracted_sources:
            yield _merge_row(base_row, row, new_rows.get(row["id"]))
        else:
            yield row
    # Without a base file, a row is recognised by its printed form, and a deleted one is not.
    untracked_rows = reviewed.filter(
        ~pl.col("id").is_in(base["id"].implode()) & pl.col("id").is_not_null()
    )
    untracked_sources = set(untracked_rows["source"]) - set(base["source"])
    existing_keys = {(row["source"], row.get("as_printed")) for row in untracked_rows.to_dicts()}
    existing_ids = set(reviewed["id"])
    for row_id, row in new_rows.items():
        is_known = row_id in base_rows or row_id in existing_ids
        if is_known or (row["source"], row["as_printed"]) in existing_keys:
            continue
        if row["source"] in untracked_sources:
            row = row | {"label": None, "reason": "may have been deleted from this sheet"}
        yield row


def _merge_row(base_row: Row, reviewed_row: Row, new_row: Row | None) -> Row:
    edits = {
        name: value
        for name, value in reviewed_row.items()
        if _normalize_cell(value) != _normalize_cell(base_row.get(name))
    }
    is_reviewed = bool(edits.keys() - METADATA_COLUMNS)
    if new_row is None:
        removal: Row = {"label": None, "suggested": None, "reason": "is no longer in the source"}
        return reviewed_row if is_reviewed else reviewed_row | removal
    updates = {
        name: value
        for name, value in new_row.items()
        if (value if name in METADATA_COLUMNS else not is_reviewed) and name not in edits
    }
    return reviewed_row | updates


def _normalize_cell(value: str | None) -> str:
    return " ".join((value or "").split())


def _back_up_sheet(path: Path) -> Path:
    """Copy `path` to a backup, since a rewrite discards formatting, notes and other worksheets."""
    candidates = (path.with_name(f"{path.name}.{index}.bak") for index in count(1))
    return Path(shutil.copy2(path, next(path for path in candidates if not path.exists())))


def _write_sheet(sheet: pl.DataFrame, path: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        write_xlsx({"sentences": sheet}, path, choices={"label": (ACCEPTABLE, UNACCEPTABLE)})
    else:
        write_table(sheet, path)
