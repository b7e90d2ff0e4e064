"""Read a PDF with a text layer: separate body, footnotes and headers, and scan for examples."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pypdfium2

from crosslingo.curation.example import Chapter, Example, ReviewReason, collapse_whitespace
from crosslingo.curation.readers.chapters import find_headings, parse_heading
from crosslingo.curation.readers.lines import Line
from crosslingo.curation.readers.pdf_layout import TextLine, extract_columns
from crosslingo.curation.readers.scanner import BRACKETED_NUMBER, LETTER, scan_examples
from crosslingo.errors import UserError
from crosslingo.progress import track_progress

CHARACTER_WIDTH_EMS = 0.45
# In line spacings.
MIN_PARAGRAPH_GAP = 1.45
MAX_FOOTNOTE_SCALE = 0.94
FOOTNOTE_START = re.compile(r"\^\{[\w*†]{1,3}\}|\d{1,3}$")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]")


@dataclass
class Column:
    page: int
    lines: list[TextLine]
    footnote_lines: list[TextLine] = field(default_factory=list)


def read_pdf(path: Path) -> list[Example]:
    columns, bookmarks = _read_document(path)
    all_lines = [line for column in columns for line in column.lines]
    if not all_lines:
        raise UserError(
            f"{path} has no text layer. Convert its pages to images with "
            "`pdftoppm -r 300 -png`, and curate those."
        )
    size_counts: Counter[float] = Counter()
    for line in all_lines:
        size_counts[line.font_size] += len(line.text)
    font_size = size_counts.most_common(1)[0][0]
    spacings = Counter(
        round(upper_line.baseline - lower_line.baseline)
        for upper_line, lower_line in pairwise(all_lines)
    )
    spacing = next((gap for gap, _ in spacings.most_common() if gap >= font_size), font_size)
    paragraph_gap = MIN_PARAGRAPH_GAP * min(spacing, 2.4 * font_size)

    _remove_headers(columns, paragraph_gap)
    body: list[Line] = []
    footnotes: list[Line] = []
    for column in columns:
        _split_footnotes(column, font_size)
        arguments = (column, path.name, font_size * CHARACTER_WIDTH_EMS, paragraph_gap)
        body += _convert_lines(column.lines, *arguments)
        footnotes += _convert_lines(column.footnote_lines, *arguments)

    headings = find_headings(body) if not bookmarks else {}
    examples = scan_examples(body, headings, Chapter(title=path.stem))
    chapters = bookmarks or {body[index].page or 0: headings[index] for index in sorted(headings)}
    footnote_examples = scan_examples(footnotes, {}, Chapter(title=path.stem))
    for example in footnote_examples + examples * bool(bookmarks):
        start_page = max((page for page in chapters if page <= (example.page or 0)), default=0)
        example.chapter = chapters.get(start_page, example.chapter)
    examples += footnote_examples
    for example in examples:
        if RIGHT_TO_LEFT.search(example.text):
            message = "a PDF stores right-to-left text in visual order"
            example.review_reasons.append(ReviewReason(message, suggest_label=False))
    return sorted(examples, key=lambda example: example.page or 0)


def _read_document(path: Path) -> tuple[list[Column], dict[int, Chapter]]:
    try:
        with pypdfium2.PdfDocument(path) as document:
            columns = []
            with track_progress(path.name, len(document), "pages") as advance:
                for page_number, page in enumerate(document, start=1):
                    columns += [Column(page_number, lines) for lines in extract_columns(page)]
                    page.close()
                    advance(1)
            return [column for column in columns if column.lines], _read_bookmarks(document)
    except pypdfium2.PdfiumError as error:
        raise UserError(
            f"{path} cannot be read as a PDF: {error} Save an unencrypted copy from a PDF viewer."
        ) from error


def _read_bookmarks(document: pypdfium2.PdfDocument) -> dict[int, Chapter]:
    """Map first pages to chapters, from the outline level that has chapter numbers."""
    bookmarks = [
        (bookmark.level, page_index + 1, parse_heading(collapse_whitespace(bookmark.get_title())))
        for bookmark in document.get_toc()
        if (destination := bookmark.get_dest())
        and (page_index := destination.get_index()) is not None
    ]
    chapter_level = min((level for level, _, chapter in bookmarks if chapter.number), default=-1)
    return {page: chapter for level, page, chapter in bookmarks if level <= chapter_level}


def _remove_headers(columns: Sequence[Column], paragraph_gap: float) -> None:
    """Remove page numbers, and isolated first or last lines at a height that many pages share."""
    for edge_index, inner_index in ((0, 1), (-1, -2)):
        candidates = [
            column
            for column in columns
            if len(lines := column.lines) > 1
            and abs(lines[edge_index].baseline - lines[inner_index].baseline) > paragraph_gap
            and not BRACKETED_NUMBER.match(lines[edge_index].text)
            and not LETTER.match(lines[edge_index].text)
        ]
        baselines = Counter(round(column.lines[edge_index].baseline) for column in candidates)
        for column in candidates:
            line = column.lines[edge_index]
            if line.text.isdigit() or baselines[round(line.baseline)] > max(2, len(columns) / 3):
                del column.lines[edge_index]


def _split_footnotes(column: Column, font_size: float) -> None:
    """Footnotes are the small lines at the bottom, from the first that starts with a marker."""
    start = len(column.lines)
    while start and column.lines[start - 1].font_size < MAX_FOOTNOTE_SCALE * font_size:
        start -= 1
    small_lines = column.lines[start:]
    # Small lines that are not footnotes may be examples, which some books set in a smaller font.
    if any(FOOTNOTE_START.match(line.text) for line in small_lines):
        column.lines, column.footnote_lines = column.lines[:start], small_lines


def _convert_lines(
    text_lines: Sequence[TextLine],
    column: Column,
    file_name: str,
    character_width: float,
    paragraph_gap: float,
) -> Iterator[Line]:
    margin = min(line.word_positions[0] for line in column.lines + column.footnote_lines)
    for index, line in enumerate(text_lines):
        if index == 0 or text_lines[index - 1].baseline - line.baseline > paragraph_gap:
            yield Line("", page=column.page)
        word_columns = tuple((x - margin) / character_width for x in line.word_positions)
        number = index + 1 + len(column.lines) * (text_lines is column.footnote_lines)
        yield Line(
            line.text,
            word_columns[0],
            file_name,
            column.page,
            number,
            word_columns,
            has_markup=True,
        )
