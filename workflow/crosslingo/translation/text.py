"""Normalizes and segments text for a backend."""

import re

import polars as pl
import sentencex

# In characters. It keeps a segment within the 512 positions that the models were trained on.
MAX_SEGMENT_LENGTH = 400
LANGUAGES_WITHOUT_SENTENCE_SPACING = ("zh", "zh-TW", "ja")


def normalize_whitespace(texts: pl.Series) -> pl.Series:
    """Make each text one line with single spaces, so that spacing does not affect the cache key."""
    whitespace = r"[\s\p{Cc}\u200b\ufeff]"
    return texts.str.replace_all(rf"{whitespace}{{2,}}|[{whitespace}--[ ]]", " ").str.strip_chars()


def split_sentences(text: str, language: str) -> list[str]:
    """Split `text` into sentences, since neural models often omit one of several sentences."""
    segments = (
        segment.strip()
        for sentence in sentencex.segment(language, text)
        for segment in _split_long_sentence(sentence)
    )
    return [segment for segment in segments if segment]


def _split_long_sentence(sentence: str) -> list[str]:
    """Split a very long sentence near its middle: after a clause, or else between words."""
    if len(sentence) <= MAX_SEGMENT_LENGTH:
        return [sentence]
    middle = len(sentence) // 2
    for boundary in (r"[,;:] |[，；、]", " ", "."):
        if matches := list(re.compile(boundary).finditer(sentence, middle // 2, middle * 3 // 2)):
            break
    split_index = min((match.end() for match in matches), key=lambda end: abs(end - middle))
    return _split_long_sentence(sentence[:split_index]) + _split_long_sentence(
        sentence[split_index:]
    )


def get_sentence_separator(language: str) -> str:
    return "" if language in LANGUAGES_WITHOUT_SENTENCE_SPACING else " "
