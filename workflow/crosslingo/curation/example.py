"""The format-independent record that every reader returns."""

import re
import unicodedata
from dataclasses import dataclass, field

LIGATURE = re.compile("[\ufb00-\ufb06]")
FULLWIDTH_NOTATION = re.compile("[（）［］｛｝／＊＃％０-９ａ-ｚＡ-Ｚ．\u3000]")
INVISIBLE_CHARACTER = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


@dataclass(frozen=True)
class Chapter:
    number: str = ""
    title: str = ""


@dataclass(frozen=True)
class ReviewReason:
    """Why a sentence is left unlabelled."""

    message: str
    suggest_label: bool = True
    """False if the label that follows from the mark may itself be wrong."""


@dataclass
class Example:
    number: str
    letter: str
    chapter: Chapter
    file: str
    line: int
    page: int | None = None
    text: str = ""
    """As printed, with its mark. Subscripts are written `_{i}` and superscripts `^{i}`."""
    gloss: str = ""
    translation: str = ""
    remarks: list[str] = field(default_factory=list)
    """Text printed above or beside the sentence, such as a language tag or a citation."""
    language: str = ""
    """The language's code or name, if the format has a field for it."""
    review_reasons: list[ReviewReason] = field(default_factory=list)
    exclusion_reason: str = ""
    """Why the item is not a sentence at all, such as that it is a tree."""
    has_markup: bool = False
    """The format delimits the sentence and its subscripts, so neither was inferred."""
    word_confidences: tuple[tuple[str, float], ...] = ()
    """Each word that OCR recognised, with its confidence from 0 to 100."""


@dataclass(frozen=True)
class Source:
    """One document, or a sequence of page images."""

    name: str
    examples: list[Example]
    citation: str = ""
    licence: str = ""


def normalize_characters(text: str) -> str:
    """Replace typesetting artefacts, such as ligatures and TeX's dotless i under an accent."""
    text = re.sub("ı(?=[\u0300-\u036f])", "i", text)
    text = re.sub("[\u00ad\u2010\u2011]\\s*$", "-", unicodedata.normalize("NFC", text))
    for pattern in (LIGATURE, FULLWIDTH_NOTATION):
        text = pattern.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return re.sub("[∗⁎]", "*", INVISIBLE_CHARACTER.sub("", text))


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
