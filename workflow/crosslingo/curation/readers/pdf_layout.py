"""Group the characters of a PDF page into lines, by position and font size."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from crosslingo.curation.example import normalize_characters
from crosslingo.curation.readers.lines import merge_script_runs

# Distances are in ems.
MIN_WORD_GAP, MIN_TAB_GAP = 0.13, 0.6
MAX_BASELINE_DEVIATION, MIN_SCRIPT_SHIFT, MAX_SCRIPT_SHIFT = 0.25, 0.08, 0.62
MAX_SCRIPT_SCALE = 0.85
SPACING_ACCENTS = frozendict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c"
        "\u0327\u0328", strict=True)
)  # fmt: skip


class Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    font_size: float
    text: str
    follows_space: bool


@dataclass(frozen=True)
class TextLine:
    text: str
    word_positions: tuple[float, ...]
    baseline: float
    font_size: float


def extract_columns(page: pypdfium2.PdfPage) -> list[list[TextLine]]:
    """Return the lines of each column of `page`, from the top."""
    glyphs = list(_read_glyphs(page))
    left, _, right, _ = page.get_cropbox()
    return [
        [_build_line(line) for line in _group_by_baseline(column)]
        for column in _split_columns(glyphs, (left + right) / 2)
    ]


def _read_glyphs(page: pypdfium2.PdfPage) -> Iterator[Glyph]:
    text_page = page.get_textpage()
    handle, box, matrix = text_page.raw, pdfium.FS_RECTF(), pdfium.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    previous_text = ""
    for index in range(text_page.count_chars()):
        code_point = pdfium.FPDFText_GetUnicode(handle, index)
        text = "-" if code_point in (0x2, 0xFFFE) else chr(code_point)  # A hyphen at a line end.
        follows_space, previous_text = previous_text == " ", text
        if "\udc00" <= text <= "\udfff":  # The second half of a surrogate pair.
            continue
        if "\ud800" <= text <= "\udbff":
            text += chr(pdfium.FPDFText_GetUnicode(handle, index + 1))
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if text.isspace():
            continue
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        if abs(matrix.b) > 0.05 * abs(matrix.a):  # Rotated: a watermark or a sideways table.
            continue
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        font_size = pdfium.FPDFText_GetFontSize(handle, index) * abs(matrix.d)
        yield Glyph(x.value, box.right, y.value, round(font_size, 1) or 1, text, follows_space)
    text_page.close()


def _split_columns(glyphs: list[Glyph], center: float) -> list[list[Glyph]]:
    """Split the page at `center` if many lines reach it from both sides and few cross it."""
    side_baselines = [
        {round(glyph.baseline) for glyph in glyphs if 0 < (glyph.left - center) * sign < 25}
        for sign in (-1, 1)
    ]
    crossing_baselines = {
        round(glyph.baseline)
        for glyph in glyphs
        if glyph.left < center + 3 and glyph.right > center - 3
    }
    if min(map(len, side_baselines)) < max(8, 3 * len(crossing_baselines)):
        return [glyphs]
    return [
        [glyph for glyph in glyphs if glyph.left < center],
        [glyph for glyph in glyphs if glyph.left >= center],
    ]


def _group_by_baseline(glyphs: Sequence[Glyph]) -> list[list[Glyph]]:
    """Larger fonts define the lines first, so that scripts attach to the nearest of them."""
    runs: dict[tuple[float, float], list[Glyph]] = {}
    for glyph in glyphs:
        runs.setdefault((glyph.font_size, round(glyph.baseline, 1)), []).append(glyph)
    lines: list[list[Glyph]] = []
    for (font_size, baseline), run in sorted(
        runs.items(), key=lambda item: (-item[0][0], -len(item[1]))
    ):
        index = bisect_left(lines, baseline, key=lambda line: line[0].baseline)
        neighbors = lines[max(index - 1, 0) : index + 1]
        if nearest_line := min(
            neighbors, key=lambda line: abs(line[0].baseline - baseline), default=[]
        ):
            is_script = font_size < MAX_SCRIPT_SCALE * nearest_line[0].font_size
            tolerance = MAX_SCRIPT_SHIFT if is_script else MAX_BASELINE_DEVIATION
            if abs(nearest_line[0].baseline - baseline) < tolerance * nearest_line[0].font_size:
                nearest_line.extend(run)
                continue
        lines.insert(index, run)
    return lines[::-1]


def _build_line(glyphs: list[Glyph]) -> TextLine:
    baseline, line_font_size = glyphs[0].baseline, glyphs[0].font_size
    parts: list[str] = []
    positions: list[float] = []
    right = -math.inf
    for glyph in _compose_accents(sorted(glyphs, key=lambda glyph: glyph.left)):
        gap = (glyph.left - right) / line_font_size
        is_small = glyph.font_size < MAX_SCRIPT_SCALE * line_font_size
        # The box of an overhanging `f` covers part of the space after it.
        if gap > MIN_WORD_GAP or (glyph.follows_space and not is_small):
            positions.append(glyph.left)
            parts.append("  " if gap > MIN_TAB_GAP else " ")
        shift = (glyph.baseline - baseline) / line_font_size
        if is_small and abs(shift) > MIN_SCRIPT_SHIFT:
            # Mathematical fonts map `i` to `𝑖`.
            text = unicodedata.normalize("NFKC", glyph.text).strip()
            parts.append(f"{'^' if shift > 0 else '_'}{{{text}}}")
        else:
            parts.append(glyph.text)
        right = max(right, glyph.right)
    text = normalize_characters(merge_script_runs("".join(parts).strip()))
    # A glyph without a Unicode mapping arrives as a control character.
    font_size = Counter(glyph.font_size for glyph in glyphs).most_common(1)[0][0]
    return TextLine(re.sub(r"[\x00-\x1f]", "\ufffd", text), tuple(positions), baseline, font_size)


def _compose_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """Merge each accent that TeX's older fonts draw as a separate glyph into its letter."""
    accents = {index: glyph for index, glyph in enumerate(glyphs) if glyph.text in SPACING_ACCENTS}
    composed_glyphs = dict(enumerate(glyphs))
    for index, accent in accents.items():
        center = (accent.left + accent.right) / 2
        for neighbor_index in (index - 1, index + 1):
            letter = composed_glyphs.get(neighbor_index)
            if letter and letter.text.isalpha() and letter.left < center < letter.right:
                composed_glyphs[neighbor_index] = letter._replace(
                    text=letter.text + SPACING_ACCENTS[accent.text]
                )
                del composed_glyphs[index]
                break
    return list(composed_glyphs.values())
