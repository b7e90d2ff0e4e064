"""Splitting TSV and CSV into cells, whether or not the file uses quoting."""

import csv
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import polars as pl

from crosslingo.errors import UserError
from crosslingo.tables.cells import (
    MAX_COLUMNS,
    MAX_HEADER_ROW,
    check_column_count,
    count_expected_names,
    find_header,
)
from crosslingo.tables.text import MAX_CELL_CHARACTERS, MAX_FILE_BYTES, build_cell_length_error

SEPARATORS = "\t,;|"
QUOTED_CELL = r'^ *"(?:[^"]|"")*" *$'


def split_cells(text: str, path: Path, expected: Collection[str]) -> pl.Series:
    """Parse the delimited `text` into a grid of cells."""
    lines = text.removesuffix("\n").split("\n")
    top_lines = lines[:MAX_HEADER_ROW]
    if max(map(len, top_lines)) > 100 * MAX_CELL_CHARACTERS:
        raise build_cell_length_error(path, top_lines.index(max(top_lines, key=len)) + 1)
    csv.field_size_limit(MAX_FILE_BYTES)  # Cells are measured later, for every format alike.
    separator = _detect_separator(top_lines, expected)
    top_rows = _split_each_line(top_lines, separator)
    header_index = find_header(top_rows, expected)
    width = len(top_rows[header_index])
    check_column_count(path, width)
    if '"' not in text:
        return pl.Series(lines).str.split(separator)
    is_tabbed = separator == "\t" and (width > 1 or path.suffix.lower() != ".csv")
    if is_tabbed:
        unquoted_grid, body = _split_unquoted(lines, separator, header_index)
        if (body.list.len() == width).all() and not _is_quoted(body):
            return unquoted_grid
    try:
        return _split_quoted(lines, separator, width, path)
    except UserError:
        unquoted_grid, body = _split_unquoted(lines, separator, header_index)
        if (body.list.len() == width).all() or (is_tabbed and '""' not in text):
            return unquoted_grid
        raise


def _split_unquoted(lines: list[str], separator: str, start: int) -> tuple[pl.Series, pl.Series]:
    """Return a grid with one row per line, and its non-blank rows from index `start`."""
    grid = pl.Series(lines).str.split(separator)
    body = grid.slice(start)
    return grid, body.filter(body.list.join("").str.contains(r"\S"))


def _split_each_line(lines: list[str], separator: str) -> list[list[str]]:
    """Split each line separately, so that a stray quote affects no other."""
    if separator == "\t":
        return [line.split(separator) if line else [] for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _detect_separator(top_lines: list[str], expected: Collection[str]) -> str:
    """Return the separator that yields most `expected` names, or the most uniform row width."""

    for separator in SEPARATORS:
        if count_expected_names(top_lines[0].split(separator, MAX_COLUMNS), expected) > 1:
            return separator

    def score_separator(separator: str) -> tuple[int, float]:
        rows = [row for row in _split_each_line(top_lines, separator) if row]
        header = rows[find_header(rows, expected)] if rows else []
        match_count = count_expected_names(header, expected)
        if len(header) < 2:
            return match_count, 0.5 if separator == "\t" else 0
        if separator == "\t":  # Unlike the others, a tab is hardly ever punctuation.
            return match_count, 1
        return match_count, Counter(map(len, rows))[len(header)] / len(rows)

    return max(SEPARATORS, key=score_separator)


def _is_quoted(rows: pl.Series) -> bool:
    """Return whether the quotes in `rows` are CSV quoting rather than literal text."""
    cells = rows.explode()
    cells = cells.filter(cells.str.contains('"', literal=True))
    is_enclosed = cells.str.contains(QUOTED_CELL)
    if rows.list.join("").str.contains('"', literal=True).all() and is_enclosed.all():
        return True
    escaped_count = (is_enclosed & cells.str.contains('..""|""..')).sum()
    # Excel also encloses a cell for its commas.
    return escaped_count > (~is_enclosed).sum() or (is_enclosed & cells.str.contains("[,;]")).all()


def _split_quoted(lines: list[str], separator: str, width: int, path: Path) -> pl.Series:
    reader = csv.reader(
        (f"{line_index.rstrip(' ')}\n" for line_index in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    rows, spans, line_index = [], [], 0
    try:
        for cells in reader:
            # Polars builds lists from joined text many times faster than from Python's lists.
            rows.append("\0".join(cells))
            if reader.line_num > line_index + 1 and any(
                "\n" in cell and separator in cell for cell in cells
            ):
                spans.append((line_index + 1, lines[line_index], lines[reader.line_num - 1]))
            line_index = reader.line_num
    except csv.Error:
        raise _build_stray_quote_error(path, line_index + 1) from None
    grid = pl.Series(rows).str.split("\0")
    if spans and width > 1:
        _check_merged_rows(grid, spans, separator, width, path)
    return grid


def _check_merged_rows(
    grid: pl.Series, spans: list[tuple[int, str, str]], separator: str, width: int, path: Path
) -> None:
    """Raise if two stray quotes parse as one multiline cell, which merges the rows between them.

    `spans` has the number, first line and last line of each row with such a cell. Commas are
    common in text, so they count only if the cell also holds a value of an outer column.
    """
    first_cells, last_cells = (
        set(grid.list.get(index, null_on_oob=True)) for index in (0, width - 1)
    )
    for line_number, first_line, last_line in spans:
        first_line_cells, last_line_cells = first_line.split(separator), last_line.split(separator)
        both_are_rows = min(len(first_line_cells), len(last_line_cells)) >= width
        if separator == "\t" or (
            both_are_rows
            and (first_line_cells[-1] in last_cells or last_line_cells[0] in first_cells)
        ):
            raise _build_stray_quote_error(path, line_number)


def _build_stray_quote_error(path: Path, line: int) -> UserError:
    return UserError(
        f'{path}, line {line}: a cell starts with `"` but does not end with it, so the rows cannot '
        'be told apart. Put the cell in quotes and double those inside it: "He said ""no""."'
    )
