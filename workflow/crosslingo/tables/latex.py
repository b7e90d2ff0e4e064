"""Tables to `\\input` into a paper. They need booktabs alone, and compile with pdflatex."""

import re
import unicodedata
from pathlib import Path

import polars as pl

from crosslingo.files import write_text
from crosslingo.tables.display import format_heading, format_value

MAX_ROWS = 1000
MAX_PAGE_LINES = 45
WRAP_LENGTH = 45
MAX_CELL_LENGTH = 600

SCRIPT_PREAMBLE = r"""% pdflatex names non-Latin scripts; XeLaTeX and LuaLaTeX typeset them.
\providecommand{\otherscript}[2]{\ifdefined\Umathcode#1\else[#2]\fi}%
"""
TABLE_PREAMBLE = r"""% Needs booktabs. With graphicx too, a wide table shrinks to fit the line.
\providecommand{\fitline}[1]{\par\noindent{\sbox0{#1}\ifdim\wd0>\linewidth\ifdefined\resizebox
  \sbox0{\resizebox{\linewidth}{!}{#1}}\fi\fi\usebox0}\par}%
"""

NOT_IN_DEFAULT_ENCODING = "«»‹›„‚ÐðÞþĐđŊŋĄąĘęĮįŲų"
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the end of a row, a bare * or [ would be read as an option of that command.
    | {character: f"{{{character}}}" for character in "*["}
    | {
        letter: rf"{{\fontencoding{{T1}}\selectfont {letter}}}"
        for letter in NOT_IN_DEFAULT_ENCODING
    }
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"{\char34}",
    }
)
UNSUPPORTED_CHARACTER = r"[^ -~¡-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’‚“”„†‡•…‹›€]"
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
OTHER_SCRIPT = re.compile(rf"({UNSUPPORTED_CHARACTER}(?: ?{UNSUPPORTED_CHARACTER})*)")
CHARACTER_WIDTHS = frozendict(
    {
        "ijl.,:;'![]": 0.28,
        " -Ifrst()": 0.4,
        "0123456789acegoz/_": 0.5,
        "bdhknpquvxy": 0.56,
        "ABCDEFGHJKLNOPQRSTUVXYZw+=": 0.79,
    }
)


def write_latex(table: pl.DataFrame, path: Path) -> None:
    """Write page-sized tabulars which, unlike a longtable, also work in two columns."""
    displayed_rows = table.head(MAX_ROWS)
    rows = [
        [_truncate_cell(format_value(value, column)) for column, value in row.items()]
        for row in displayed_rows.iter_rows(named=True)
    ]
    specification = "".join(_get_column_specification(column) for column in displayed_rows)
    header = " & ".join(escape_latex(format_heading(column)) for column in table.columns)
    tabulars = [
        _format_tabular(specification, header, page, displayed_rows.dtypes)
        for page in _paginate_rows(rows)
    ]
    if table.height > MAX_ROWS:
        tsv_name = escape_latex(path.with_suffix(".tsv").name)
        tabulars.append(
            f"The first {MAX_ROWS:,} of {table.height:,} rows; {tsv_name} has them all.\n"
        )
    write_text(path, TABLE_PREAMBLE + SCRIPT_PREAMBLE + "\\bigskip\n".join(tabulars))


def escape_latex(text: str) -> str:
    """Return LaTeX that prints `text` literally. It needs `SCRIPT_PREAMBLE`."""
    printable_text = CONTROL_CHARACTER.sub(" ", text)
    segments = OTHER_SCRIPT.split(unicodedata.normalize("NFC", " ".join(printable_text.split())))
    return "".join(
        rf"\otherscript{{{segment}}}{{{_describe_script(segment)}}}"
        if index % 2
        else re.sub("-(?=-)", "-{}", segment.translate(ESCAPES))
        for index, segment in enumerate(segments)
    )


def estimate_width(text: str) -> float:
    """Return an upper bound, in em, on the width of `text` in Times or Computer Modern."""
    typeset_text = OTHER_SCRIPT.sub(lambda match: f"[{_describe_script(match[0])}]", text)
    return sum(
        next(
            (width for characters, width in CHARACTER_WIDTHS.items() if character in characters),
            1.03,
        )
        for character in typeset_text
    )


def _describe_script(text: str) -> str:
    if len(text) <= 2:
        return " ".join(f"U+{ord(character):04X}" for character in text)
    return f"{unicodedata.name(text[0], 'other').split()[0].title()} text"


def _truncate_cell(text: str) -> str:
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[:MAX_CELL_LENGTH]}…"


def _get_column_specification(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "r"
    cells = [_truncate_cell(str(cell)) for cell in column]
    if all(len(cell) <= WRAP_LENGTH for cell in cells):
        return "l"
    # A signature or a hash cannot be broken, so the column must be wide enough for it.
    max_word_length = max(len(word) for cell in cells for word in cell.split(" "))
    return f"p{{{max(20, max_word_length // 2 + 1)}em}}"


def _paginate_rows(rows: list[list[str]]) -> list[list[list[str]]]:
    pages: list[list[list[str]]] = [[]]
    line_count = 0
    for row in rows:
        height = 1 + max(map(len, row)) // WRAP_LENGTH
        if line_count + height > MAX_PAGE_LINES:
            pages.append([])
            line_count = 0
        pages[-1].append(row)
        line_count += height
    return pages


def _format_tabular(
    specification: str, header: str, rows: list[list[str]], dtypes: list[pl.DataType]
) -> str:
    body = [
        " & ".join(
            escape_latex(cell).replace("-", "$-$") if dtype.is_numeric() else escape_latex(cell)
            for cell, dtype in zip(row, dtypes, strict=True)
        )
        + r" \\"
        for row in rows
    ]
    start = rf"\fitline{{\begin{{tabular}}{{{specification}}}"
    lines = [start, r"\toprule", rf"{header} \\", r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, "\\end{tabular}}\n"])
