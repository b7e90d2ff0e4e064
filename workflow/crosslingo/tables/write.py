"""Writing tables for people, spreadsheets and other programs."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs
lazy from xlsxwriter import Workbook

from crosslingo.errors import UserError
from crosslingo.files import write_atomically
from crosslingo.tables.formulas import escape_formulas

TAB_OR_LINE_BREAK = r"[\t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+"

MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
MAX_SHEET_CELL_CHARACTERS = 32_767
MAX_EXACT_INTEGER = 10**15  # a spreadsheet keeps 15 digits
MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 10, 60


def write_table(table: pl.DataFrame, path: Path) -> None:
    get_writer(path)(table, path)


def get_writer(path: Path) -> Callable[[pl.DataFrame, Path], None]:
    """Return the writer for the suffix of `path`."""
    if path.suffix.lower() not in WRITERS:
        raise UserError(
            f"{path}: cannot tell which format to write. End the name with one of "
            f"{', '.join(WRITERS)}."
        )
    return WRITERS[path.suffix.lower()]


def write_tsv(table: pl.DataFrame, path: Path) -> None:
    """Write one line per row, so that `cut` and `awk` agree with quote-aware parsers."""
    _write_delimited(table, path, "\t", lambda text: text.str.replace_all(TAB_OR_LINE_BREAK, " "))


def write_xlsx(
    sheets: Mapping[str, pl.DataFrame],
    path: Path,
    choices: Mapping[str, Sequence[str]] = frozendict(),
) -> None:
    """Write a workbook to read or fill in. A column in `choices` gets a drop-down list."""
    for table in sheets.values():
        _check_fits_sheet(table, path)
    with (
        write_atomically(path) as partial_path,
        Workbook(partial_path, {"constant_memory": True}) as workbook,
    ):
        for name, table in sheets.items():
            _fill_sheet(workbook, name, _simplify_types(table), choices)


def _simplify_types(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.float().fill_nan(None), (cs.categorical() | cs.enum()).cast(str))


def _write_delimited(
    table: pl.DataFrame,
    path: Path,
    separator: str,
    transform_text: Callable[[pl.Expr], pl.Expr] = lambda text: text,
) -> None:
    header = pl.DataFrame([table.columns], orient="row")
    with write_atomically(path) as partial_path, partial_path.open("wb") as file:
        for part in (header, _simplify_types(table)):
            texts = [pl.nth(index) for index, dtype in enumerate(part.dtypes) if dtype == pl.String]
            cells = (
                escape_formulas(transform_text(text)).replace("", None).name.keep()
                for text in texts
            )
            part.with_columns(cells).write_csv(file, separator=separator, include_header=False)


def _check_fits_sheet(table: pl.DataFrame, path: Path) -> None:
    remedy = "Write a .tsv or .parquet file instead."
    if table.height > MAX_SHEET_ROWS:
        raise UserError(
            f"{path}: {table.height:,} rows, but a sheet holds {MAX_SHEET_ROWS:,}. {remedy}"
        )
    for column in table.select(cs.string()):
        if (column.str.len_chars() > MAX_SHEET_CELL_CHARACTERS).any():
            raise UserError(
                f"{path}: column `{column.name}` has a text longer than the "
                f"{MAX_SHEET_CELL_CHARACTERS:,} characters that a cell holds. {remedy}"
            )


def _fill_sheet(
    workbook: Any, name: str, table: pl.DataFrame, choices: Mapping[str, Sequence[str]]
) -> None:
    sheet = workbook.add_worksheet(re.sub(r"[\[\]:*?/\\']", "_", name)[:31])
    header_format = workbook.add_format({"bold": True, "bg_color": "#E8EDF2", "bottom": 1})
    # With the text format, a cell stays text after someone edits it.
    text_format = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
    number_format = workbook.add_format({"valign": "top"})
    sheet.freeze_panes(1, 0)
    for index, column in enumerate(table):
        options = list(choices.get(column.name, []))
        sheet.set_column(
            index, index, _compute_column_width(column, options), text_format if options else None
        )
        sheet.write_string(0, index, column.name, header_format)
        if options and table.height:
            rule = {"validate": "list", "source": options}
            sheet.data_validation(1, index, table.height, index, rule)
    for row, values in enumerate(table.iter_rows(), start=1):
        for index, value in enumerate(values):
            if isinstance(value, bool):
                sheet.write_boolean(row, index, value, number_format)
            elif _is_exact_number(value):
                sheet.write_number(row, index, value, number_format)
            elif value is not None and value != "":
                _write_string(sheet, row, index, str(value), text_format)


def _write_string(sheet: Any, row: int, column: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would copy this into the file unescaped, taking it for its own rich text.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
    else:
        sheet.write_string(row, column, value, style)


def _is_exact_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < MAX_EXACT_INTEGER


def _compute_column_width(column: pl.Series, options: Sequence[str]) -> int:
    max_length = max(len(str(cell)) for cell in [column.name, *options, *column.head(1000)])
    return min(max(max_length + 3, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH)


def _write_jsonl(table: pl.DataFrame, path: Path) -> None:
    with write_atomically(path) as partial_path:
        _simplify_types(table).write_ndjson(partial_path)


def _write_parquet(table: pl.DataFrame, path: Path) -> None:
    with write_atomically(path) as partial_path:
        table.write_parquet(partial_path)


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".tsv": write_tsv,
    ".csv": lambda table, path: _write_delimited(table, path, ","),
    ".xlsx": lambda table, path: write_xlsx({"table": table}, path),
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
}
