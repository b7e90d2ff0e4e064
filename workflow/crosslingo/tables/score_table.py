"""Tables of scores for a two-column paper. Wide and long ones are split, and never scaled."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase

from crosslingo.files import write_text
from crosslingo.tables.latex import SCRIPT_PREAMBLE, escape_latex, estimate_width

# The ACL style's page, in em and lines at `FONT_SIZE` points.
FONT_SIZE = 9
COLUMN_WIDTH = 24.3
TEXT_WIDTH = 50.5
MAX_FLOAT_LINES = 46  # The caption needs the rest of the page.
CELL_PADDING = 0.8
BOLD_SCALE, SCRIPT_SCALE = 1.15, 0.95
MAX_ROW_NAME_WIDTH = 16
MAX_HEADER_WIDTH = 6.5
MAX_HEADER_LINES = 12
RULE_LINES = 2
MAX_QUEUED_FLOATS = 16  # LaTeX stops with an error if its float queue overflows.


@dataclass(frozen=True)
class Score:
    mean: float
    sd: float | None = None
    outperformed_rows: tuple[str, ...] = ()  # Rows with a significantly lower score.


@dataclass(frozen=True)
class Cell:
    mean: str = "–"
    sd: str = ""
    marks: str = ""
    is_best: bool = False


@dataclass(frozen=True)
class ScoreTable:
    """A table as it is printed. All its text is literal."""

    label: str
    caption: str
    row_groups: list[list[str]]  # The rows' names. A rule separates the groups.
    columns: dict[str, list[Cell]]  # By header, with a cell for each row.


@dataclass(frozen=True)
class Box:
    """LaTeX source with its estimated size."""

    source: str
    width: float
    line_count: int = 1


def _format_row_label(index: int) -> str:
    """Return a, b, ..., z, aa, ab, ..."""
    quotient, remainder = divmod(index, len(ascii_lowercase))
    return (_format_row_label(quotient - 1) if quotient else "") + ascii_lowercase[remainder]


def _wrap_text(text: str, max_width: float, position: str, alignment: str) -> Box:
    """Break `text` after spaces and punctuation, and inside a word only if it cannot fit."""
    lines = [""]
    for word in re.split(r"(?<=[ /+,_-])", text):
        for token in word if estimate_width(word) > max_width else [word]:
            if lines[-1] and estimate_width((lines[-1] + token).rstrip()) > max_width:
                lines.append("")
            lines[-1] += token
    source = r"\\ ".join(map(escape_latex, lines))
    if len(lines) > 1:
        source = rf"\begin{{tabular}}[{position}]{{@{{}}{alignment}@{{}}}}{source}\end{{tabular}}"
    return Box(source, max(estimate_width(line.strip()) for line in lines), len(lines))


def _format_percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:z.1f}"


def build_score_table(
    label: str, caption: str, row_groups: list[list[str]], columns: dict[str, dict[str, Score]]
) -> ScoreTable:
    """Format `columns`, which holds the scores by header and then by row name."""
    rows = [row for group in row_groups for row in group]
    row_labels = {row: _format_row_label(index) for index, row in enumerate(rows)}

    def format_cell(score: Score, best_mean: float) -> Cell:
        mean = _format_percent(score.mean)
        marks = ",".join(row_labels[row] for row in rows if row in score.outperformed_rows)
        return Cell(mean, _format_percent(score.sd), marks, mean == _format_percent(best_mean))

    cells = {}
    for header, scores in columns.items():
        best_mean = max((score.mean for score in scores.values()), default=0)
        cells[header] = [
            format_cell(scores[row], best_mean) if row in scores else Cell() for row in rows
        ]
    if any(cell.marks for column in cells.values() for cell in column):
        row_groups = [[f"({row_labels[row]}) {row}" for row in group] for group in row_groups]
    return ScoreTable(label, caption, [group for group in row_groups if group], cells)


def _typeset_cell(cell: Cell) -> str:
    """Return two LaTeX cells: the mean, to be right-aligned, and what follows it."""
    mean = (rf"\textbf{{{cell.mean}}}" if cell.is_best else cell.mean).replace("-", "$-$")
    sd = cell.sd and rf"{{\scriptsize\,$\pm${cell.sd}}}"
    return f"{mean} & {sd}" + (cell.marks and rf"\textsuperscript{{{cell.marks}}}")


def _estimate_column_width(cells: Sequence[Cell]) -> float:
    """A minus sign and the sign for plus or minus are as wide as `+`."""
    mean_width = max(estimate_width(cell.mean.replace("-", "+")) for cell in cells)
    suffix_width = max(estimate_width((cell.sd and f" +{cell.sd}") + cell.marks) for cell in cells)
    return BOLD_SCALE * mean_width + SCRIPT_SCALE * suffix_width


def _partition_items[Item](
    items: Iterable[tuple[Item, float]], capacity: float
) -> list[list[Item]]:
    """Divide `items`, each given with its size, into consecutive lists within `capacity`."""
    partitions: list[list[Item]] = []
    remaining_capacity = 0.0
    for item, size in items:
        if not partitions or size > remaining_capacity:
            partitions.append([])
            remaining_capacity = capacity
        partitions[-1].append(item)
        remaining_capacity -= size
    return partitions


def _iterate_tabulars(table: ScoreTable) -> Iterator[Box]:
    rows = [row for group in table.row_groups for row in group]
    names = [_wrap_text(row, MAX_ROW_NAME_WIDTH, "t", "l") for row in rows]
    name_width = max(estimate_width("System"), *(name.width for name in names)) + CELL_PADDING / 2
    group_starts = set(accumulate(map(len, table.row_groups)))
    headers, widths = {}, {}
    for column, cells in table.columns.items():
        cell_width = _estimate_column_width(cells)
        max_width = max(cell_width, MAX_HEADER_WIDTH, estimate_width(column) / MAX_HEADER_LINES)
        headers[column] = _wrap_text(column, max_width, "b", "c")
        widths[column] = max(cell_width, headers[column].width) + CELL_PADDING

    for columns in _partition_items(widths.items(), TEXT_WIDTH - name_width):
        header = [rf"\multicolumn{{2}}{{c}}{{{headers[column].source}}}" for column in columns]
        header_lines = RULE_LINES + max(headers[column].line_count for column in columns)
        row_heights = enumerate(name.line_count for name in names)
        for indices in _partition_items(row_heights, MAX_FLOAT_LINES - header_lines):
            lines = [
                rf"\begin{{tabular}}{{@{{}}l*{{{len(columns)}}}{{r@{{}}l}}}}",
                r"\toprule",
                " & ".join(["System", *header]) + r" \\",
            ]
            for index in indices:
                lines += [r"\midrule"] if index in group_starts or index == indices[0] else []
                row_cells = (_typeset_cell(table.columns[column][index]) for column in columns)
                lines.append(" & ".join([names[index].source, *row_cells]) + r" \\")
            yield Box(
                "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]),
                name_width + sum(widths[column] for column in columns),
                header_lines + sum(names[index].line_count for index in indices),
            )


def _iterate_floats(table: ScoreTable) -> Iterator[str]:
    tabulars = [(tabular, tabular.line_count) for tabular in _iterate_tabulars(table)]
    environment = "table" if all(box.width <= COLUMN_WIDTH for box, _ in tabulars) else "table*"
    label = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", table.label)
    for index, boxes in enumerate(_partition_items(tabulars, MAX_FLOAT_LINES)):
        caption = rf"Table~\ref{{{label}}}, continued." if index else escape_latex(table.caption)
        yield "\n".join(
            [
                rf"\begin{{{environment}}}[tp]",
                r"\centering\footnotesize",
                rf"\setlength{{\tabcolsep}}{{{FONT_SIZE * CELL_PADDING / 2:g}pt}}",
                "\n\\par\\medskip\n".join(box.source for box in boxes),
                rf"\caption{{{caption}}}",
                rf"\label{{{label}{f'-{index + 1}' if index else ''}}}",
                rf"\end{{{environment}}}",
            ]
        )


def write_score_tables(tables: Iterable[ScoreTable], path: Path) -> None:
    """Write floats to `\\input`."""
    floats = [source for table in tables for source in _iterate_floats(table)]
    sources = [
        f"\\clearpage\n{source}" if index and index % MAX_QUEUED_FLOATS == 0 else source
        for index, source in enumerate(floats)
    ]
    write_text(path, "% Needs booktabs.\n" + SCRIPT_PREAMBLE + "\n".join(sources) + "\n")
