"""The printed line: the common input of text files, PDFs, Word files and page images."""

import re
from dataclasses import dataclass
from pathlib import Path

from crosslingo.curation.example import normalize_characters
from crosslingo.errors import UserError
from crosslingo.tables.text import read_text

MAX_LINE_LENGTH = 20_000


@dataclass(frozen=True)
class Line:
    text: str
    """Without indentation. Empty for a blank line or a vertical gap."""
    indent: float = 0
    """In characters."""
    file: str = ""
    page: int | None = None
    number: int = 0
    word_columns: tuple[float, ...] = ()
    """Where each word starts, in characters. Only a PDF gives these."""
    has_markup: bool = False
    """Subscripts and superscripts are encoded as `_{i}` and `^{i}`."""
    has_unrecognized_marks: bool = False
    """The image shows more marks than OCR recognised."""
    word_confidences: tuple[tuple[str, float], ...] = ()

    def get_column(self, offset: int) -> float:
        """Return the column of the word that starts at `text[offset]`."""
        word_index = len(self.text[:offset].split())
        if word_index < len(self.word_columns):
            return self.word_columns[word_index]
        return self.indent + offset

    def ends_mid_sentence(self) -> bool:
        """Return whether this looks like a line of prose that the next line continues."""
        return len(self.text) > 50 and (self.text[-1].islower() or self.text[-1] in ",-")


def read_text_lines(path: Path) -> list[Line]:
    """Read a text file, in which a form feed starts a page, as `pdftotext` writes it."""
    lines, page = [], 1
    for number, raw_line in enumerate(read_text(path).split("\n"), start=1):
        if len(raw_line) > MAX_LINE_LENGTH:
            raise UserError(
                f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long. "
                "Save the text with its line breaks."
            )
        page += raw_line.count("\f")
        text = normalize_characters(raw_line.replace("\f", "")).expandtabs()
        lines.append(Line(text.strip(), len(text) - len(text.lstrip()), path.name, page, number))
    return lines


def merge_script_runs(text: str) -> str:
    """Turn `_{i}_{j}` into `_{ij}`, for readers that encode each character or run separately."""
    return re.sub(
        r"([_^])\{[^{}]*\}(?:\1\{[^{}]*\})+",
        lambda match: match[0].replace(f"}}{match[1]}{{", ""),
        text,
    )
