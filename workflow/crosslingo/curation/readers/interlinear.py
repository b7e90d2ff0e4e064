"""Separate the lines of one example into sentence, gloss, translation and remarks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crosslingo.curation.example import Example, ReviewReason, collapse_whitespace
from crosslingo.curation.languages import find_language_code
from crosslingo.curation.marks import has_final_punctuation, split_mark

GRAMMATICAL_LABEL = re.compile(
    r"[-.=:_][123]?(?:[A-Z]{2,}|def|nom|acc|dat|gen|pl|sg|pst|prs)\b"
    r"|\b[123]\.?(?i:sg|pl)\b|\b(?:NOM|ACC|DAT|GEN|NEG|CL)\b"
)
TRANSLATION_PREFIX = re.compile(
    r"\(?(?i:lit|literally|literalmente|intended|int|trad|gemeint)\b[^.:]{0,12}[.:]"
)
QUOTATION = re.compile(r"[(*#?]*\s?['‘`“\"«‚„]")
CLOSED_QUOTATION = re.compile(r"['’‘”“\"»][.)]*(?:\s*[(\[].*|\^\{\w+\})?$")
REMARK = re.compile(r"\([^()]*\)\.?|\[[^\[\]]*\d[^\[\]]*\]\.?")
MARGIN_REMARK = re.compile(r"\s{2,}(\([^()]*\)|\[[A-Z][\w ]*\])$")
# In characters. The words of a typeset gloss start exactly under those of its sentence.
ALIGNMENT_TOLERANCE = 0.12
MIN_ALIGNED_FRACTION = 0.7


@dataclass(frozen=True)
class Tier:
    """The part of a line that belongs to the example, without its number or letter."""

    text: str
    word_columns: tuple[float, ...] = ()


def is_translation(text: str) -> bool:
    return bool(TRANSLATION_PREFIX.match(text) or QUOTATION.match(text))


def parse_tiers(example: Example, tiers: Sequence[Tier]) -> None:
    """Fill in the fields of `example`. A line break in its `text` marks a wrapped line."""
    tiers = _extract_remarks(example, tiers)
    translation_index = next(
        (index for index in range(1, len(tiers)) if _starts_translation(tiers, index)), len(tiers)
    )
    example.translation = collapse_whitespace(
        " ".join(text_tier.text for text_tier in tiers[translation_index:])
    )
    body = tiers[:translation_index]
    if len(body) > 1 and _is_gloss(body[0], body[1], has_translation=bool(example.translation)):
        # With a transliteration between sentence and gloss, every line is aligned with the first.
        has_three_tiers = len(body) % 3 == 0 and len(body) > 2 and _is_gloss(body[0], body[2], True)
        step = 3 if has_three_tiers and len(body) % 2 else 2
        if len(body) % step:
            message = "its lines do not pair up into sentence and gloss"
            example.review_reasons.append(ReviewReason(message))
        elif step < len(body) and not (example.translation or body[0].word_columns):
            example.review_reasons.append(ReviewReason("may be wrapped rather than glossed"))
        example.gloss = collapse_whitespace(
            " ".join(text_tier.text for text_tier in body[step - 1 :: step])
        )
        body = body[::step]
    elif len(body) > 1 and example.translation and not has_final_punctuation(body[-1].text):
        example.review_reasons.append(ReviewReason("one of its lines may be a gloss"))
    if any(has_final_punctuation(tier.text) for tier in body[:-1]):
        message = "an unlettered line follows: a continuation, another example or a gloss"
        example.review_reasons.append(ReviewReason(message))
    example.text = "\n".join(collapse_whitespace(tier.text) for tier in body)


def _extract_remarks(example: Example, tiers: Sequence[Tier]) -> list[Tier]:
    """Move language tags and citations to `example.remarks`, and return the other tiers."""
    remaining_tiers: list[Tier] = []
    for index, tier in enumerate(tiers):
        is_header = index == 0 and len(tiers) > 1 and find_language_code(tier.text)
        if is_header or (remaining_tiers and REMARK.fullmatch(tier.text)):
            example.remarks.append(tier.text)
            continue
        if match := MARGIN_REMARK.search(tier.text):
            example.remarks.append(match[1])
            text = tier.text[: match.start()]
            tier = replace(tier, text=text, word_columns=tier.word_columns[: len(text.split())])
        remaining_tiers.append(tier)
    return remaining_tiers


def _starts_translation(tiers: Sequence[Tier], index: int) -> bool:
    """Return whether `tiers[index]` starts the translation, not a quotation in the sentence."""
    text = tiers[index].text
    return is_translation(text) and bool(
        TRANSLATION_PREFIX.match(text)
        or any(has_final_punctuation(tier.text) for tier in tiers[:index])
        or any(CLOSED_QUOTATION.search(tier.text) for tier in tiers[index:])
    )


def _is_gloss(sentence: Tier, candidate: Tier, has_translation: bool) -> bool:
    if GRAMMATICAL_LABEL.search(candidate.text) and not GRAMMATICAL_LABEL.search(sentence.text):
        return True
    if len(columns := candidate.word_columns) > 1:
        aligned_count = sum(
            any(abs(column - other) < ALIGNMENT_TOLERANCE for other in sentence.word_columns)
            for column in columns
        )
        min_count = 3 if has_final_punctuation(candidate.text) and not has_translation else 2
        if aligned_count >= max(min_count, MIN_ALIGNED_FRACTION * len(columns)):
            return True
    if has_final_punctuation(candidate.text) and not has_final_punctuation(sentence.text):
        return False
    word_count = len(split_mark(sentence.text)[1].split())
    has_same_length = abs(len(candidate.text.split()) - word_count) <= 1
    if has_final_punctuation(sentence.text):
        is_unpunctuated = not has_final_punctuation(candidate.text)
        return has_translation or (
            is_unpunctuated and (has_same_length or candidate.text[0].islower())
        )
    is_wrapped = sentence.text.endswith(("-", ",")) or len(sentence.word_columns) > 1
    return has_same_length and (has_translation or not is_wrapped)
