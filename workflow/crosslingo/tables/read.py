"""The reader of user-supplied tables: TSV, CSV, XLSX, JSON and Parquet."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from crosslingo.errors import UserError
from crosslingo.tables.cells import ROW_NUMBER, build_column_names, build_table
from crosslingo.tables.delimited import split_cells
from crosslingo.tables.formulas import unescape_formulas
from crosslingo.tables.records import read_records
from crosslingo.tables.text import (
    MAX_CELL_CHARACTERS,
    build_cell_length_error,
    check_size,
    read_magic_bytes,
    read_text,
)
from crosslingo.tables.workbook import read_sheet

MAX_PARQUET_BYTES = 8 * 10**9
PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, expected: Collection[str] = ()) -> pl.DataFrame:
    """Read a table. Scalar cells are normalized text, null where empty; `_row` numbers the rows.

    The `expected` column names help to find the header, the separator and the sheet.
    """
    return collect_table(scan_table(path, expected), path)


def read_lines(path: Path) -> list[str]:
    """Read one sentence a line. A blank line keeps its index, except at the end."""
    text = read_text(path).rstrip()
    lines = pl.DataFrame({"line": text.split("\n") if text else []}, {"line": pl.String})
    table = collect_table(lines.lazy().with_row_index(ROW_NUMBER, 1), path)
    return table["line"].fill_null("").to_list()


def read_class_names(path: Path, column: str) -> dict[str, str]:
    """Return the class names of `column` from the Hugging Face metadata of a Parquet file."""
    if read_magic_bytes(path) != PARQUET_MAGIC:
        return {}
    with path.open("rb") as file:
        metadata = json.loads(pl.read_parquet_metadata(file).get("huggingface", "{}"))
    feature = metadata.get("info", {}).get("features", {}).get(column)
    names = feature.get("names", []) if isinstance(feature, dict) else []
    return {str(index): name for index, name in enumerate(names)}


def scan_table(path: Path, expected: Collection[str], has_header: bool = True) -> pl.LazyFrame:
    """Open a table, so that the caller can select columns before it calls `collect_table`."""
    magic_bytes = read_magic_bytes(path)
    if magic_bytes == PARQUET_MAGIC:
        return _scan_parquet(path, expected)
    if magic_bytes in WORKBOOK_MAGICS:
        return build_table(read_sheet(path, expected), path, expected, has_header).lazy()
    text = read_text(path)
    if not text or text.isspace():
        raise UserError(f"{path} is empty. Save or download it again.")
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\s*\[?\s*\{\s*"', text):
        return read_records(text, path, expected).lazy()
    grid = split_cells(text, path, expected)
    if "'" in text:
        grid = grid.list.eval(unescape_formulas(pl.element()))
    return build_table(grid, path, expected, has_header).lazy()


def collect_table(frame: pl.LazyFrame, path: Path) -> pl.DataFrame:
    """Collect `frame`. Text is NFC-normalized and stripped, with no-break spaces replaced."""
    with _report_polars_errors(path):
        table = frame.collect(engine="streaming")
    is_too_long = pl.any_horizontal(False, cs.string().str.len_chars() > MAX_CELL_CHARACTERS)
    for row in table.filter(is_too_long)[ROW_NUMBER].head(1):
        raise build_cell_length_error(path, row)
    for index, dtype in enumerate(table.dtypes):
        if dtype == pl.String:  # One at a time, so that a wide table is never held twice.
            table.replace_column(index, _normalize_cells(table.to_series(index)))
    return table


def _normalize_cells(texts: pl.Series) -> pl.Series:
    # Python checks a whole column many times faster than Polars normalizes it.
    joined_text = texts.str.join("\n").item()
    if "\xa0" in joined_text or not unicodedata.is_normalized("NFC", joined_text):
        normalized_texts = (text and unicodedata.normalize("NFC", text) for text in texts.to_list())
        texts = pl.Series(texts.name, normalized_texts, pl.String)
        texts = texts.str.replace_all("\xa0", " ", literal=True)
    return texts.str.strip_chars().replace("", None)


def _scan_parquet(path: Path, expected: Collection[str]) -> pl.LazyFrame:
    check_size(path, path.stat().st_size, MAX_PARQUET_BYTES)
    with _report_polars_errors(path):
        frame = pl.scan_parquet(path.absolute(), glob=False).drop(ROW_NUMBER, strict=False)
        names = frame.collect_schema().names()
    frame = frame.rename(dict(zip(names, build_column_names(names, path, expected), strict=True)))
    scalars = cs.all() - cs.nested() - cs.binary() - cs.duration()
    frame = frame.with_columns(cs.float().fill_nan(None)).with_columns(scalars.cast(pl.String))
    return frame.with_row_index(ROW_NUMBER, offset=1).select(pl.exclude(ROW_NUMBER), ROW_NUMBER)


@contextmanager
def _report_polars_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise UserError(
            f"{path} is damaged or has an unusual layout ({str(error).splitlines()[0]}). "
            "Save or download it again."
        ) from None
