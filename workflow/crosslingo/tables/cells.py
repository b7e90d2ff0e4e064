"""Rows of cells, from a text file or a sheet, and the table that they hold.

A grid is a Series with one list of text cells for each row, blank rows included.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from crosslingo.errors import UserError

ROW_NUMBER = "_row"
MAX_HEADER_ROW = 50
MAX_COLUMNS = 2_000


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return `name` case-folded, without whitespace and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def count_expected_names(cells: Iterable[str], expected: Collection[str]) -> int:
    """Count the `expected` names that occur in `cells`."""
    keys, max_length = _index_names(tuple(expected))
    return len(keys.intersection(normalize_name(cell) for cell in cells if len(cell) <= max_length))


@lru_cache(maxsize=32)
def _index_names(names: tuple[str, ...]) -> tuple[frozenset[str], int]:
    """Return the normalized `names`, and the maximum length of a cell that may match one."""
    return frozenset(map(normalize_name, names)), 2 * max(map(len, names), default=0) + 20


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """Return the index of the row with most `expected` names, or of the first dense row."""
    top_rows = [row[:MAX_COLUMNS] for row in rows[:MAX_HEADER_ROW]]
    expected = tuple(expected)
    match_counts = [count_expected_names(row, expected) for row in top_rows]
    filled_counts = [sum(bool(cell.strip()) for cell in row) for row in top_rows]
    # A single name that occurs in many rows is a value, such as `entailment`.
    if max(match_counts, default=0) > 1 or sum(match_counts) == 1:
        best_index = match_counts.index(max(match_counts))
        # Values can resemble names too, so prefer an earlier, equally dense row with 2+ matches.
        earlier_indices = (
            row_index
            for row_index in range(best_index)
            if match_counts[row_index] > 1 and filled_counts[row_index] >= filled_counts[best_index]
        )
        return next(earlier_indices, best_index)
    return next(
        (index for index, count in enumerate(filled_counts) if 2 * count > max(filled_counts)), 0
    )


def get_top_rows(grid: pl.Series) -> list[list[str]]:
    return grid.head(MAX_HEADER_ROW).to_list()


def build_column_names(cells: Sequence[str], path: Path, expected: Collection[str]) -> list[str]:
    """Return unique names for `cells`, with `column_N` for an empty or duplicate one."""
    check_column_count(path, len(cells))
    names: dict[str, None] = {}  # An ordered set.
    keys, expected_keys = set(), _index_names(tuple(expected))[0]
    for position, cell in enumerate(cells, start=1):
        name = unicodedata.normalize("NFC", cell).strip().strip("\ufeff")
        if normalize_name(name) in keys and normalize_name(name) in expected_keys:
            raise UserError(f"{path}: two columns are called `{name}`. Rename or remove one.")
        if not name or name == ROW_NUMBER or name in names:
            name = f"column_{position}"
        while name in names:
            name += "_"
        names[name] = None
        keys.add(normalize_name(name))
    return list(names)


def check_column_count(path: Path, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise UserError(
            f"{path} has {column_count:,} columns, above the limit of {MAX_COLUMNS:,}. "
            "Remove the columns that are not needed."
        )


def build_table(
    grid: pl.Series, path: Path, expected: Collection[str], has_header: bool
) -> pl.DataFrame:
    """Return the rows of `grid` below its header, without blank rows or repeated headers."""
    top_rows = get_top_rows(grid)
    header_index = find_header(top_rows, expected)
    names = build_column_names(
        top_rows[header_index] if has_header else [""] * len(top_rows[header_index]), path, expected
    )
    cells = pl.col("cells")
    rows = grid.to_frame("cells").with_row_index(ROW_NUMBER, offset=1)
    rows = rows.slice(header_index + 1 if has_header else 0)
    rows = rows.filter(cells.list.join("").str.contains(r"\S"))
    _check_widths(rows, len(names), path)
    table = rows.select(
        *(cells.list.get(index, null_on_oob=True).alias(name) for index, name in enumerate(names)),
        ROW_NUMBER,
    )
    if has_header and len(names) > 1:
        table = table.remove(
            pl.nth(index).eq_missing(cell) for index, cell in enumerate(top_rows[header_index])
        )
    return table


def _check_widths(rows: pl.DataFrame, width: int, path: Path) -> None:
    """Raise `UserError` if a row exceeds `width` cells, or is split by a line break."""
    cells = pl.col("cells")
    cell_count = cells.list.len()
    overflows = cells.list.slice(width).list.join("").str.contains(r"\S")
    is_second_half = (cell_count < width) & (cell_count + cell_count.shift(1) == width + 1)
    for values, row in (
        rows.filter(overflows | is_second_half).head(1).select("cells", ROW_NUMBER).rows()
    ):
        cause = "a separator" if len(values) > width else "a line break"
        raise UserError(
            f"{path}, row {row} ({' | '.join(values)[:60]!r}) has {len(values)} cell(s), but the "
            f"table has {width} columns. If a cell holds {cause}, put that cell in double quotes; "
            "otherwise correct or remove the row."
        )
