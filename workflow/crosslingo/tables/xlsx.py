"""Bounding the used range of XLSX sheets, which fastexcel allocates as a dense rectangle."""

import io
import re
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from crosslingo.errors import UserError
from crosslingo.tables.cells import MAX_COLUMNS

MAX_EMPTY_CELLS = 5_000_000
WORKBOOK = "xl/workbook.xml"
SHARED_STRINGS = "xl/sharedStrings.xml"
# A cell that has a reference and content.
CELL_START = rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>"""
CELL = re.compile(CELL_START + rb"(.*?)(?:</(?:\w+:)?c>|\Z)", re.DOTALL)
CELL_VALUE = re.compile(rb"<(?:\w+:)?[vt](?:\s[^<>]*)?(?<!/)>([^<]*)")
SHARED_TYPE = re.compile(rb"""\bt=["']s["']""")


def trim_workbook(archive: ZipFile, path: Path) -> bytes:
    """Return `archive` with hidden sheets emptied and range-inflating blank cells removed."""
    sheets = _list_sheets(archive)
    replacements: dict[str, bytes] = {}
    remaining_empty_cells = MAX_EMPTY_CELLS
    for member, (name, is_visible) in sheets.items():
        if not is_visible:
            replacements[member] = b"<worksheet><sheetData></sheetData></worksheet>"
            continue
        xml = archive.read(member)
        column_count, empty_cell_count, last_cell = _measure_range(xml)
        if column_count > MAX_COLUMNS or empty_cell_count > MAX_EMPTY_CELLS // len(sheets):
            replacements[member] = xml = _remove_blank_cells(xml, archive)
            column_count, empty_cell_count, last_cell = _measure_range(xml)
        remaining_empty_cells -= empty_cell_count
        if column_count > MAX_COLUMNS or remaining_empty_cells < 0:
            raise UserError(
                f"{path}: sheet `{name}` extends to cell {last_cell}, above the limit of "
                f"{MAX_COLUMNS:,} columns or {MAX_EMPTY_CELLS:,} empty cells. Clear the cells "
                "outside the table, or hide the sheet."
            )
    if not replacements:
        return path.read_bytes()
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as output:
        for member in dict.fromkeys(archive.namelist()):
            output.writestr(member, replacements.get(member) or archive.read(member))
    return buffer.getvalue()


def _list_sheets(archive: ZipFile) -> dict[str, tuple[str, bool]]:
    """Map each sheet's member path in `archive` to its name and visibility."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {
        link.attrib["Id"]: str(PurePosixPath("/xl", link.attrib["Target"])).lstrip("/")
        for link in relationships
    }
    return {
        members[value]: (sheet.attrib["name"], sheet.get("state", "visible") == "visible")
        for sheet in ElementTree.fromstring(archive.read(WORKBOOK)).iterfind(".//{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }


def _measure_range(xml: bytes) -> tuple[int, int, str]:
    """Return the column count, empty cell count and last cell of the used range in `xml`."""
    columns, row_count, cell_count = {b"A"}, 0, 0
    for cell in re.finditer(CELL_START, xml):
        columns.add(cell[1])
        row_count = max(row_count, int(cell[2]))
        cell_count += 1
    last_column = max(columns, key=_parse_column)
    column_count = _parse_column(last_column)
    return column_count, column_count * row_count - cell_count, f"{last_column.decode()}{row_count}"


def _parse_column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _remove_blank_cells(xml: bytes, archive: ZipFile) -> bytes:
    blank_indices = _find_blank_strings(archive)

    def replace_cell(cell: re.Match[bytes]) -> bytes:
        value = b"".join(CELL_VALUE.findall(cell[3])).decode(errors="replace").strip()
        is_shared = SHARED_TYPE.search(xml, cell.start(), cell.start(3))
        return b"" if not value or (is_shared and value in blank_indices) else cell[0]

    return CELL.sub(replace_cell, xml)


def _find_blank_strings(archive: ZipFile) -> set[str]:
    """Return the indices of the whitespace-only shared strings in `archive`."""
    if SHARED_STRINGS not in archive.namelist():
        return set()
    strings = ElementTree.fromstring(archive.read(SHARED_STRINGS)).iterfind("{*}si")
    return {
        str(index) for index, item in enumerate(strings) if not "".join(item.itertext()).strip()
    }
