"""Judgement marks, and the labels that they map to."""

import re

ACCEPTABLE, UNACCEPTABLE = "acceptable", "unacceptable"

# Spanish `¿` and `¡` open a sentence and are never marks.
MARK_SYMBOL = r"[*?？#%!⊗✓✔√]"
MARK = rf"(?:{MARK_SYMBOL}|\({MARK_SYMBOL}+\)|(?:OK|ok)(?= ?[A-ZÀ-Þ¿]))+"
POSITIVE_MARK = re.compile("[✓✔√]|OK|ok")
SENTENCE_END = r"[.?!…。？！؟।][\"'’”“»«」』)}]*"


def get_label(mark: str) -> str | None:
    """Map no mark or a tick to acceptable, asterisks to unacceptable, and the rest to None."""
    symbols = set(POSITIVE_MARK.sub("", mark))
    if not symbols:
        return ACCEPTABLE
    return UNACCEPTABLE if symbols == {"*"} else None


def split_mark(text: str) -> tuple[str, str]:
    """Return the leading mark of `text`, and the remaining text."""
    match = re.match(rf"(?:(?>{MARK})(?:/(?={MARK}))?\s*)*", text := text.strip())
    assert match
    return "".join(match[0].split()), text[match.end() :]


def has_final_punctuation(text: str) -> bool:
    """Return whether `text` ends a sentence, ignoring footnote numbers and trailing remarks."""
    suffix = r"(?<!\d\.)\d{1,3}| ?\]*(?:[_^]\{[^{}]*\})?|\s*[(\[].*[)\]]\.?|\s+['‘].*['’]\.?"
    return bool(re.search(rf"{SENTENCE_END}(?:{suffix})$", text))
