"""Detects truncated outputs from the typical length of text in the target language."""

import polars as pl

from crosslingo.catalog.languages import get_language

# An output is too short below this fraction of its expected length, minus `LENGTH_TOLERANCE`.
MIN_LENGTH_RATIO = 0.6
# The minimum if the output has fewer sentences than its text, or no trailing sentence terminator.
MIN_LENGTH_RATIO_IF_INCOMPLETE = 0.8
# In Latin letters. The length of a short text's translation varies more than any ratio allows.
LENGTH_TOLERANCE = 5
SCRIPTS_WITHOUT_TERMINATORS = ("Lao", "Thai")

# Greek's question mark is a semicolon, and Armenian's full stop is often typed as a colon.
_TERMINATOR = r"[\p{Sentence_Terminal}…;:។]"
_TRAILING_TERMINATOR = rf"{_TERMINATOR}[^\p{{L}}\p{{N}}]*$"
# A text's boundaries are counted strictly, to skip `Mr. Smith`, and an output's leniently.
_CERTAIN_BOUNDARY = (
    r"(\b[\p{Ll}\p{Lo}\p{M}]{2,}|\w{5}|\d\d)\p{Sentence_Terminal}\W* \W?[\p{Lu}\p{Lo}]|[。！？]\w"
)
_POSSIBLE_BOUNDARY = rf"\D{_TERMINATOR}\W*\w|\d{_TERMINATOR}\W+\w"


def compute_weighted_length(text: pl.Expr) -> pl.Expr:
    """Return the length in Latin letters: a syllable counts as 2, a Chinese character as 3."""
    syllabic = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]"
    return (
        text.str.len_chars() + text.str.count_matches(syllabic) + text.str.count_matches(r"\p{Han}")
    )


def is_too_short(text: pl.Expr, output: pl.Expr, source: str, target: str) -> pl.Expr:
    expected_length = (
        compute_weighted_length(text) * _get_length_ratio(target) / _get_length_ratio(source)
    )
    ratio = (compute_weighted_length(output) + LENGTH_TOLERANCE) / expected_length
    if get_language(target).script in SCRIPTS_WITHOUT_TERMINATORS:
        return ratio < MIN_LENGTH_RATIO
    lacks_sentence = output.str.count_matches(_POSSIBLE_BOUNDARY) < text.str.count_matches(
        _CERTAIN_BOUNDARY
    )
    lacks_terminator = text.str.contains(_TRAILING_TERMINATOR) & ~output.str.contains(
        _TRAILING_TERMINATOR
    )
    return (ratio < MIN_LENGTH_RATIO) | (
        (lacks_sentence | lacks_terminator) & (ratio < MIN_LENGTH_RATIO_IF_INCOMPLETE)
    )


def _get_length_ratio(code: str) -> float:
    return get_language(code).length_ratio
