"""Detect chapter headings in lines that have no heading markup."""

import re
from collections.abc import Sequence

from crosslingo.curation.example import Chapter, collapse_whitespace
from crosslingo.curation.readers.lines import Line

CHAPTER_WORDS = (
    "chapter|cap[ií]tulo|cap[ií]tol|capitolo|capitolul|chapitre|kapitel|kapitola|hoofdstuk"
    "|rozdział|глава|розділ|κεφάλαιο|bölüm|luku|tema|lección|unidad|第"
)
EXPLICIT_HEADING = re.compile(
    rf"(?:#+ )?(?i:{CHAPTER_WORDS})\s*(?P<number>\d+(?!\d)|(?<= )[IVXL]+\b|[一二三四五六七八九十]+)"
    r"(?:\s*章|\b)[\s.:—–-]*(?P<title>.*)"
)
NUMBERED_HEADING = re.compile(
    r"(?:#+ )?(?P<number>\d{1,2})(?P<dot>\.?)\s+(?P<title>[^\W\d].*[^.?!])"
)
SECTION_HEADING = re.compile(r"(?:#+ |§ ?)?(?P<number>\d{1,2})(?:\.\d+)+\.?\s+(?P<title>[^\W\d].*)")
MAX_HEADING_LENGTH = 100
MAX_TITLE_LENGTH = 50


def find_headings(lines: Sequence[Line]) -> dict[int, Chapter]:
    """Map the index of each heading line to its chapter, with the title of its first heading."""
    headings = chapter_headings = _match_lines(EXPLICIT_HEADING, lines)
    if not headings:
        sections = _match_lines(SECTION_HEADING, lines)
        chapter_headings = _find_numbered_headings(
            lines, {section_match["number"] for section_match in sections.values()}
        )
        headings = chapter_headings | sections
    titles: dict[str, str] = {}
    for index, match in chapter_headings.items():
        titles.setdefault(match["number"], match["title"] or _find_title_below(lines, index))
    return {
        index: Chapter(match["number"], collapse_whitespace(titles.get(match["number"], "")))
        for index, match in headings.items()
    }


def parse_heading(text: str) -> Chapter:
    """Split a known heading, such as a PDF bookmark, into its number and title."""
    match = EXPLICIT_HEADING.fullmatch(text) or re.fullmatch(
        r"(?P<number>\d+)\.?\s+(?P<title>.*)", text
    )
    return Chapter(match["number"], match["title"]) if match else Chapter(title=text)


def _find_numbered_headings(
    lines: Sequence[Line], section_chapters: set[str]
) -> dict[int, re.Match[str]]:
    """Find `3. Title` and `3 Title`, which may also be a running header or a footnote.

    The second form counts once: if a section such as `3.1` confirms it or, in a document without
    sections, if it stands alone and follows chapter 2.
    """
    headings: dict[int, re.Match[str]] = {}
    seen_numbers: set[str] = set()
    for index, match in _match_lines(NUMBERED_HEADING, lines).items():
        number = match["number"]
        if section_chapters:
            is_confirmed = number in section_chapters
        else:
            adjacent_lines = (*lines[max(index - 1, 0) : index], *lines[index + 1 : index + 2])
            is_isolated = not any(line.text for line in adjacent_lines)
            is_confirmed = is_isolated and int(number) == len(seen_numbers) + 1
        if match["dot"] or (is_confirmed and number not in seen_numbers):
            headings[index] = match
            seen_numbers.add(number)
    return headings


def _match_lines(pattern: re.Pattern[str], lines: Sequence[Line]) -> dict[int, re.Match[str]]:
    return {
        index: match
        for index, line in enumerate(lines)
        if len(line.text) <= MAX_HEADING_LENGTH
        and (match := pattern.fullmatch(line.text))
        and not match["title"][:1].islower()
        and not re.match(r"[,;)\]]", match["title"])
        and not (index and _continues_on_next_line(lines[index - 1]))
    }


def _continues_on_next_line(line: Line) -> bool:
    return line.ends_mid_sentence() or line.text.count("(") > line.text.count(")")


def _find_title_below(lines: Sequence[Line], index: int) -> str:
    text = next((line.text for line in lines[index + 1 : index + 4] if line.text), "")
    is_title = text[:1].isalpha() and text[-1].isalnum() and len(text) <= MAX_TITLE_LENGTH
    return text if is_title else ""
