"""Removing judgement marks from sentences, from which a model would learn the label."""

import polars as pl

# With the full-width forms, and the asterisk that LaTeX's maths mode prints.
STARS = "*＊∗"
QUESTION_MARKS = "?？"
AMBIGUOUS_MARKS = "#＃%"  # These also start hashtags and numbers.
OPENING_PUNCTUATION = r"""[¿¡"'“„«‘—–\-\s]*"""


def remove_marks(unacceptable: pl.Series) -> pl.Expr:
    """The `text` column without marks. `unacceptable` has the file's unacceptable texts."""
    mark_characters = STARS + QUESTION_MARKS
    if unacceptable.str.contains(f"^[{mark_characters}]*[{AMBIGUOUS_MARKS}]").any():
        mark_characters += AMBIGUOUS_MARKS
    leading_pattern = (
        rf"^({OPENING_PUNCTUATION})(?:(?:[{mark_characters}]|\([{mark_characters}]+\))\s*)+"
    )
    # A star inside a word or between spaces, as in 2*3 and 2 * 3, is text.
    word_prefix_pattern = rf"\B[{STARS}]+(\b|\()"
    trailing_pattern = rf"\s*[{STARS}]+$"
    text = pl.col("text").str.replace(leading_pattern, "${1}")
    return text.str.replace_all(word_prefix_pattern, "${1}").str.replace(trailing_pattern, "")
