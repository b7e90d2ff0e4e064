"""Interpret the cells that annotators fill in."""

import re
import unicodedata
from collections.abc import Sequence

from crosslingo.corpora.reading.labels import normalize_label
from crosslingo.study.tasks import load_tasks

AFFIRMATIVE_WORDS = frozenset({"yes", "y", "true", "1", "x", "sí", "si", "oui", "ja", "да", "是"})
NEGATIVE_WORDS = frozenset({"no", "n", "false", "0", "none", "non", "nein", "нет", "否", ""})


def parse_choice(value: str, choices: Sequence[str], task_name: str) -> str | None:
    """Return the choice that `value` spells or uniquely abbreviates, or None."""
    spelling = value.casefold().rstrip(".")
    for choice in choices:
        if choice.casefold() in (spelling, value.casefold()):
            return choice
    completions = [choice for choice in choices if choice.casefold().startswith(spelling)]
    if len(completions) == 1 and spelling[:1].isalpha():
        return completions[0]
    label = normalize_label(spelling, load_tasks()[task_name])
    return label if label in choices else None


def parse_machine_help(value: str) -> bool | None:
    """Return None if the first word of `value` is neither yes nor no."""
    first_word = re.split(r"\W", value.casefold())[0]
    if first_word in AFFIRMATIVE_WORDS:
        return True
    is_negative = first_word in NEGATIVE_WORDS and (first_word or not re.search(r"\w", value))
    return False if is_negative else None


def normalize_text(text: str) -> str:
    """Remove the differences that saving a spreadsheet can introduce: spaces, quotes, dashes."""
    return re.sub(r"[\s\"'‘’‚“”„«»=–—-]", "", unicodedata.normalize("NFKC", text))


def is_same_text(returned: str, sent: str) -> bool:
    """Compare normalised texts. A `?` from a legacy encoding matches any non-ASCII character."""
    if normalize_text(returned) == normalize_text(sent):
        return True
    returned, sent = "".join(returned.split()), "".join(sent.split())
    return len(returned) == len(sent) and all(
        actual == expected or (actual in "?\ufffd" and not expected.isascii())
        for actual, expected in zip(returned, sent, strict=True)
    )
