"""Finding the sheet that holds a workbook's table."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from xml.etree.ElementTree import ParseError

import polars as pl
lazy import fastexcel

from crosslingo.errors import UserError
from crosslingo.tables.cells import count_expected_names, get_top_rows
from crosslingo.tables.text import check_size
from crosslingo.tables.xlsx import WORKBOOK, trim_workbook


def read_sheet(path: Path, expected: Collection[str]) -> pl.Series:
    """Return the grid of the visible sheet with most `expected` names, then most rows."""
    sheets = _read_visible_sheets(path)
    if not sheets:
        raise UserError(
            f"{path}: no sheet has rows under a header. Save the workbook again with its table."
        )
    match_counts = {
        name: max(count_expected_names(row, expected) for row in get_top_rows(grid))
        for name, grid in sheets.items()
    }
    best_names = [name for name in sheets if match_counts[name] == max(match_counts.values())]
    if len(best_names) > 1 and match_counts[best_names[0]] > 1:
        raise UserError(
            f"{path}: the sheets {', '.join(best_names)} each hold a table. "
            "Put the rows on one sheet, "
            "hide the other sheets, or save each as a file of its own."
        )
    return max((sheets[name] for name in best_names), key=len)


def _read_trimmed_workbook(path: Path) -> bytes:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
            if WORKBOOK in archive.namelist():
                return trim_workbook(archive, path)
    return path.read_bytes()


def _read_visible_sheets(path: Path) -> dict[str, pl.Series]:
    check_size(path, path.stat().st_size)
    try:
        workbook = fastexcel.read_excel(_read_trimmed_workbook(path))
        sheets = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in workbook.sheet_names
        ]
        return {
            sheet.name: sheet.to_polars().select(pl.concat_list(pl.all().fill_null(""))).to_series()
            for sheet in sheets
            if sheet.visible == "visible" and sheet.height > 1
        }
    except fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError, KeyError:
        raise UserError(
            f"{path} cannot be read as a workbook. Unpack it if it is an archive; otherwise save "
            "it again as XLSX, without a password."
        ) from None
