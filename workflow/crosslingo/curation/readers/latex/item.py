"""Accumulate the text of one list item, and convert it to an `Example`."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from crosslingo.curation.example import (
    Example,
    ReviewReason,
    collapse_whitespace,
    normalize_characters,
)
from crosslingo.curation.languages import find_language_code
from crosslingo.curation.marks import has_final_punctuation, split_mark
from crosslingo.curation.readers.interlinear import REMARK, is_translation
from crosslingo.curation.readers.latex.macros import SMALL_CAPS_END, SMALL_CAPS_START

# TeX's ligatures and babel's shorthands, longest first.
LIGATURES = frozendict(
    {'"`': "„", "\"'": "“", '"=': "-", '"~': "-", '"-': "", '"|': "", '""': "", "``": "“"}
    | {"''": "”", "---": "—", "--": "–", "?`": "¿", "!`": "¡", "`": "‘"}
)
LIGATURE = re.compile("|".join(map(re.escape, LIGATURES)))
BABEL_UMLAUT = re.compile(r'(?<=\w)"([aous])')
SMALL_CAPS = re.compile(f"{SMALL_CAPS_START}(.*?){SMALL_CAPS_END}")


class Field(Enum):
    BODY = auto()
    """Text outside a gloss: the sentence itself if the item has no gloss, else a remark."""
    SENTENCE = auto()
    GLOSS = auto()
    TRANSLATION = auto()
    REMARK = auto()
    IGNORED = auto()


@dataclass
class Item:
    example: Example
    mark: str = ""
    has_children: bool = False
    segments: list[tuple[Field, list[str]]] = field(default_factory=lambda: [(Field.BODY, [])])
    pending_fields: list[Field] = field(default_factory=list)
    """The fields of the remaining gloss lines."""

    @property
    def current_field(self) -> Field:
        return self.segments[-1][0]

    def append_text(self, text: str) -> None:
        if self.pending_fields and "//" in text:  # expex ends its lines with `//`.
            text, remainder = text.split("//", 1)
            self.segments[-1][1].append(text)
            self.break_line()
            text = remainder
        self.segments[-1][1].append(text)

    def start_fields(self, first: Field, *pending_fields: Field) -> None:
        self.segments.append((first, []))
        self.pending_fields = list(pending_fields)

    def break_line(self) -> None:
        if self.pending_fields:
            self.start_fields(*self.pending_fields)
        elif self.current_field is not Field.TRANSLATION:
            self.start_fields(Field.BODY)
        else:
            self.append_text(" ")

    def add_review_reason(self, message: str) -> None:
        self.example.review_reasons.append(ReviewReason(message, suggest_label=False))

    def get_lines(self, line_field: Field) -> list[str]:
        lines = (
            convert_text("".join(parts), uppercase_small_caps=line_field is Field.GLOSS)
            for segment_field, parts in self.segments
            if segment_field is line_field
        )
        return list(filter(None, lines))

    def is_heading(self) -> bool:
        """Return whether this item only introduces its subitems."""
        has_sentence = any(map(has_final_punctuation, self.get_lines(Field.BODY)))
        return self.has_children and not (
            has_sentence or self.mark or self.get_lines(Field.SENTENCE)
        )

    def build_example(self) -> Example:
        example, body = self.example, self.get_lines(Field.BODY)
        lines, translations = self.get_lines(Field.SENTENCE), self.get_lines(Field.TRANSLATION)
        example.remarks += self.get_lines(Field.REMARK)
        if lines:
            # A mark may precede `\gll`.
            self.mark += "".join(line for line in body if not split_mark(line)[1])
            for line in (line for line in body if split_mark(line)[1]):
                (translations if is_translation(line) else example.remarks).append(line)
        else:
            lines = body
            while len(lines) > 1 and REMARK.fullmatch(lines[-1]):
                example.remarks.append(lines.pop())
            if len(lines) > 1 and find_language_code(lines[0]):
                example.remarks.append(lines.pop(0))
            while len(lines) > 1 and is_translation(lines[-1]):
                translations.insert(0, lines.pop())
        if any(map(has_final_punctuation, lines[:-1])) or any(
            re.sub(r"^\W+", "", line)[:1].isupper() and not previous.endswith(",")
            for previous, line in pairwise(lines)
        ):
            example.review_reasons.append(ReviewReason("has several lines, which may be separate"))
        if self.has_children and not self.get_lines(Field.GLOSS) and not self.mark:
            example.review_reasons.append(ReviewReason("may be a heading or a context"))
        if not lines:
            example.exclusion_reason = example.exclusion_reason or "has no sentence"
            lines, translations = translations[:1] or ["…"], translations[1:]
        example.text = collapse_whitespace(" ".join([self.mark, *lines]))
        example.gloss = " ".join(self.get_lines(Field.GLOSS))
        example.translation = " ".join(translations)
        return example


def convert_text(text: str, uppercase_small_caps: bool = False) -> str:
    """Apply ligatures and small capitals to expanded text."""
    if uppercase_small_caps:
        text = SMALL_CAPS.sub(lambda match: match[1].upper(), text)
    text = text.replace(SMALL_CAPS_START, "").replace(SMALL_CAPS_END, "")
    text = LIGATURE.sub(lambda match: LIGATURES[match[0]], text)
    text = BABEL_UMLAUT.sub(lambda match: "ß" if match[1] == "s" else f"{match[1]}\u0308", text)
    return collapse_whitespace(normalize_characters(text))
