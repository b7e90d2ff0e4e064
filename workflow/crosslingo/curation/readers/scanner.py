"""Find the numbered examples in a sequence of printed lines."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crosslingo.curation.example import Chapter, Example, ReviewReason
from crosslingo.curation.marks import MARK, has_final_punctuation, split_mark
from crosslingo.curation.readers.interlinear import (
    GRAMMATICAL_LABEL,
    REMARK,
    Tier,
    is_translation,
    parse_tiers,
)
from crosslingo.curation.readers.lines import Line

BRACKETED_NUMBER = re.compile(
    r"[(\[]?(?P<number>\d{1,3}(?:[.-]\d{1,3})?['′’]*)\.?(?P<letter>[a-z]['′’]*)?[)\]][.:]?\s*"
    r"|\([ivx]+\)\s*"
)
DOTTED_NUMBER = re.compile(r"(?P<number>\d{1,3})(?P<letter>[a-z])?\.(?!\d)\s*")
BRACKETED_EXAMPLE = re.compile(r"[(\[]\d{1,3}[a-z]?[)\]]\s*[^a-z\s]|\(\d+\)(?:\s+a\.|\s\s)")
# OCR output for a number with misread digits or brackets: `(l2)`, `(8]`, `(O)`.
MISREAD_NUMBER = re.compile(
    r"[(\[{][\dlIOSBD]{1,3}(?:[)\]}]\s+|\s+(?=[*?#]))|\S{2,5}\s+(?=a\.\s+[^a-z])"
)
LETTER = re.compile(r"\(?(?P<letter>(?:[a-z]|[ivx]{2,4}|[а-я])['′’]*)(?:\.(?! ?\w\.)|\)(?=\W))\s*")
# OCR output for a misread letter: `Cc.`, `€.`, `b,`. A pair must repeat one letter, unlike `Sr.`.
MISREAD_LETTER = re.compile(r"(?P<letter>[^\s*?#%])(?i:(?P=letter))?[.,]\s+")
INLINE_ITEM_BOUNDARY = re.compile(r"(?:(?<=[.?!;])\d{0,3}\s+|\s{2,})(?=\(?[b-z]['′’]*[.)]\s)")
UNCLOSED_BRACKET = re.compile(r"\([^)]*$|\[[^\]]*$|\{[^}]*$")
# In characters: how far OCR and hanging marks may shift an aligned line.
INDENT_TOLERANCE = 3
MAX_BLOCK_LINE_COUNT = 100


@dataclass
class Block:
    """The consecutive lines of one example."""

    example: Example
    column: float
    """The start column of the sentence, in characters."""
    lines: list[Line] = field(default_factory=list)
    tiers: list[Tier] = field(default_factory=list)

    def add_line(self, line: Line, text: str) -> None:
        """Add `text`, which is the text of `line` or a suffix of it."""
        self.lines.append(line)
        if text:
            self.tiers.append(Tier(text, line.word_columns[-len(text.split()) :]))

    def build_example(self) -> Example:
        example = self.example
        parse_tiers(example, self.tiers)
        example.word_confidences = tuple(
            word_confidence for line in self.lines for word_confidence in line.word_confidences
        )
        if any(line.has_unrecognized_marks for line in self.lines):
            message = "the page shows a mark that OCR did not read"
            example.review_reasons.append(ReviewReason(message, suggest_label=False))
        return example


def scan_examples(
    lines: Sequence[Line], headings: Mapping[int, Chapter], chapter: Chapter
) -> list[Example]:
    """Return the examples in order. `chapter` applies until the first of `headings`."""
    scanner = ExampleScanner(lines, chapter)
    for index in range(len(lines)):
        scanner.scan_line(index, headings.get(index))
    blocks = scanner.blocks
    return [
        block.build_example()
        for block, next_block in zip(blocks, [*blocks[1:], None], strict=False)
        if not _inherit_header(block, next_block) and block.tiers
    ]


def _inherit_header(block: Block, next_block: Block | None) -> bool:
    """Treat `(1) Danish` above `a.` as a remark on the lettered item. Return whether it is one."""
    example = block.example
    if next_block is None or example.letter or len(block.tiers) != 1:
        return False
    text = block.tiers[0].text
    if next_block.example.number != example.number or not next_block.example.letter:
        return False
    next_block.example.remarks.append(text)
    example.review_reasons.append(ReviewReason("may be a heading or a context"))
    return not split_mark(text)[0] and not has_final_punctuation(text)


class ExampleScanner:
    def __init__(self, lines: Sequence[Line], chapter: Chapter) -> None:
        self.lines = lines
        self.chapter = chapter
        # `1.` also numbers headings, lists and footnotes, so it counts only as the sole format.
        has_brackets = any(BRACKETED_EXAMPLE.match(line.text) for line in lines)
        self.number_patterns = [BRACKETED_NUMBER, *[DOTTED_NUMBER] * (not has_brackets)]
        self.blocks: list[Block] = []
        self.is_block_open = False

    def scan_line(self, index: int, heading: Chapter | None) -> None:
        text = self.lines[index].text
        if heading and not self._match_number(text):
            self.chapter, self.is_block_open = heading, False
        elif text and not self._start_block(index):
            self.is_block_open = self.is_block_open and self._extend_block(index)

    def _match_number(self, text: str) -> re.Match[str] | None:
        return next(filter(None, (pattern.match(text) for pattern in self.number_patterns)), None)

    def _start_block(self, index: int) -> bool:
        """Start a block if the line has a number or a letter, and return whether it did."""
        line = self.lines[index]
        number_match = self._match_number(line.text)
        if not line.has_markup:
            number_match = number_match or MISREAD_NUMBER.match(line.text)
        text = line.text[number_match.end() :] if number_match else line.text
        letter_match = LETTER.match(text)
        if (number_match or self.is_block_open) and not line.has_markup:
            letter_match = letter_match or MISREAD_LETTER.match(text)
        if not number_match and not letter_match:
            return False
        text = text[letter_match.end() :] if letter_match else text
        groups = number_match.groupdict() if number_match else {}
        letter = letter_match["letter"].lower() if letter_match else groups.get("letter") or ""
        reasons = []
        if number_match:
            number = groups.get("number") or number_match[0].strip("()[]{}.: ")
            if not letter_match and self._may_be_reference(index, number_match, text):
                if not self._is_next_number(number):
                    return False
                reasons.append(ReviewReason("may be prose that cites an example", False))
        elif not (number := self._get_continued_number(letter)):
            if (
                not text
                or (line.word_columns and line.indent < 1)
                or text[0].islower()
                or text[0].isdigit()
            ):
                return False
            reasons.append(ReviewReason("has a letter but no number, so it may be prose"))
        self._add_block(line, number, letter, text, reasons)
        return True

    def _get_continued_number(self, letter: str) -> str:
        """A footer and a header may separate two items, so the next letter always continues."""
        if not self.blocks:
            return ""
        previous_example = self.blocks[-1].example
        is_next_letter = previous_example.letter[:1] == chr(ord(letter[0]) - 1)
        # Prose after an example may start with an abbreviation, such as `s.` or `p.`.
        is_plausible = letter[0] not in "pstz" or len(letter) > 1
        return (
            previous_example.number
            if is_next_letter or (self.is_block_open and is_plausible)
            else ""
        )

    def _is_next_number(self, number: str) -> bool:
        """A reference to the next example that is followed by that example is dropped later."""
        previous_number = self.blocks[-1].example.number if self.blocks else "0"
        return (
            number.isdigit()
            and previous_number.isdigit()
            and int(number) == int(previous_number) + 1
        )

    def _may_be_reference(self, index: int, number_match: re.Match[str], text: str) -> bool:
        """Return whether prose may have wrapped just before it mentioned an example."""
        line, previous_line = self.lines[index], self.lines[max(index - 1, 0)]
        next_line = self.lines[min(index + 1, len(self.lines) - 1)]
        if number_match[0].rstrip().endswith((").", "].")) and (line.word_columns or not text):
            return True
        if text.startswith((",", ";", ":", ")", ". ")):
            return True
        if line.word_columns and text:
            return not number_match[0].endswith("  ") and not self._is_indented(next_line, line)
        if number_match[0].endswith("  ") or self._is_indented(next_line, line):
            return False
        continues_sentence = text[:1].islower()
        if index and not self.is_block_open and previous_line.ends_mid_sentence():
            return continues_sentence or number_match[0].rstrip().endswith((".", ":"))
        return continues_sentence and not self.is_block_open and line.ends_mid_sentence()

    @staticmethod
    def _is_indented(line: Line, reference: Line) -> bool:
        return bool(line.text) and line.indent > reference.indent + INDENT_TOLERANCE

    def _add_block(
        self, line: Line, number: str, letter: str, text: str, reasons: list[ReviewReason]
    ) -> None:
        if self.blocks and (previous_example := self.blocks[-1].example).number == number:
            is_reference = any(
                "cites" in reason.message for reason in previous_example.review_reasons
            )
            if is_reference and line.text.startswith(("(", "[")):
                self.blocks.pop()
        example = Example(number, letter, self.chapter, line.file, line.number, line.page)
        example.review_reasons, example.has_markup = list(reasons), line.has_markup
        block = Block(example, line.get_column(len(line.text) - len(text)))
        first_text, *other_items = INLINE_ITEM_BOUNDARY.split(text) if letter else [text]
        block.add_line(line, first_text)
        self.blocks.append(block)
        self.is_block_open = True
        for item in other_items:
            if match := LETTER.match(item):
                self._add_block(line, number, match["letter"], item[match.end() :], reasons)

    def _extend_block(self, index: int) -> bool:
        """Add an unnumbered line to the open block. Return False if prose has resumed."""
        line, block = self.lines[index], self.blocks[-1]
        is_adjacent = bool(self.lines[index - 1].text)
        is_aligned = line.indent > 0 and line.indent >= block.column - INDENT_TOLERANCE
        if not block.tiers:
            block.column = line.indent
        elif re.match(rf"{MARK}\s?[^\s*?#%]", line.text) and not is_translation(line.text):
            if not (is_aligned or is_adjacent):
                return False
            self._add_block(line, block.example.number, "", line.text, [])
            return True
        elif not self._belongs_to_block(index, is_adjacent, is_aligned):
            return is_aligned
        block.add_line(line, line.text)
        return True

    def _belongs_to_block(self, index: int, is_adjacent: bool, is_aligned: bool) -> bool:
        line, block = self.lines[index], self.blocks[-1]
        if len(block.lines) >= MAX_BLOCK_LINE_COUNT:
            return False
        texts = [tier.text for tier in block.tiers]
        is_complete = any(map(has_final_punctuation, texts[-2:]))
        is_translated = any(map(is_translation, texts[1:]))
        if line.word_columns and not is_aligned:  # A PDF's indentation is exact.
            return False
        if block.lines[-1] is not self._find_previous_line(index):
            return False
        if REMARK.fullmatch(line.text) or is_translation(line.text):
            return is_adjacent or is_aligned
        if is_aligned:
            is_directly_below = line.indent <= block.column + 2 * INDENT_TOLERANCE
            is_continuation = len(texts) > 1 or line.text[0].islower()
            return is_adjacent or (
                is_directly_below and is_continuation and not (is_complete or is_translated)
            )
        if not is_adjacent or is_translated:
            return False
        next_line = self.lines[min(index + 1, len(self.lines) - 1)]
        if GRAMMATICAL_LABEL.search(line.text) or is_translation(next_line.text):
            return True
        if UNCLOSED_BRACKET.search(" ".join(texts)):
            return True
        if is_complete or not (line.text[0].islower() or texts[-1][-1] in ",-"):
            return False
        if len(block.lines[-1].text) < 0.7 * len(line.text):
            block.example.review_reasons.append(ReviewReason("its last line may be prose"))
        return True

    def _find_previous_line(self, index: int) -> Line:
        return next(
            self.lines[line_index]
            for line_index in range(index - 1, -1, -1)
            if self.lines[line_index].text
        )
