"""A table as the page displays it, and its download."""

import base64
from dataclasses import dataclass

import polars as pl

from crosslingo.tables.display import format_heading, format_value
from crosslingo.tables.formulas import escape_formulas

MAX_CELL_COUNT = 2000
MIN_ROW_LIMIT, MAX_ROW_LIMIT = 50, 250
MAX_CELL_LENGTH = 400


@dataclass(frozen=True)
class Cell:
    text: str = ""
    note: str = ""  # A second line, such as an interval.
    warning: str = ""
    superscript: str = ""
    is_numeric: bool = False
    is_bold: bool = False

    @property
    def plain_text(self) -> str:
        return " ".join(f"{self.text} {self.superscript} {self.note} {self.warning}".split())


@dataclass(frozen=True)
class HtmlTable:
    title: str
    source: str  # The table in `tables/` that has all rows, unrounded.
    header: list[Cell]
    rows: list[list[Cell]]
    row_count: int = 0  # Before truncation, if `rows` is truncated.
    footnote: str = ""

    def format_tsv(self) -> str:
        """Serialize exactly the displayed cells. The BOM makes spreadsheets read UTF-8."""
        texts = [[cell.plain_text for cell in row] for row in (self.header, *self.rows)]
        cells = pl.DataFrame(texts, orient="row").select(
            escape_formulas(pl.all()).replace("", None).name.keep()
        )
        return cells.write_csv(separator="\t", include_header=False, include_bom=True)


def encode_data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def get_row_limit(column_count: int) -> int:
    return min(max(MIN_ROW_LIMIT, MAX_CELL_COUNT // column_count), MAX_ROW_LIMIT)


def build_plain_table(title: str, source: str, table: pl.DataFrame) -> HtmlTable:
    """Show the first rows of `table`, rounded, without the columns that are null in all of them."""
    rows = table.head(get_row_limit(table.width))
    columns = [column for column in rows if column.count()]
    header = [
        Cell(format_heading(column.name), is_numeric=column.dtype.is_numeric())
        for column in columns
    ]
    cells = [
        [
            Cell(
                _truncate_text(format_value(value, column.name)),
                is_numeric=column.dtype.is_numeric(),
            )
            for value in column
        ]
        for column in columns
    ]
    return HtmlTable(title, source, header, [*map(list, zip(*cells, strict=True))], len(table))


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[:MAX_CELL_LENGTH]}…"
