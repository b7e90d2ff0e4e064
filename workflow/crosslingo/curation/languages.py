"""Assign a language to each example, from its tag or with a language identifier."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import langcodes
from language_data.names import code_to_names
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from crosslingo.curation.example import Example, ReviewReason
from crosslingo.curation.lexicon import Lexicon

# Modifiers that do not make a language name refer to another variety.
NEUTRAL_MODIFIERS = re.compile(r"(?i)^(?:standard|modern|contemporary|colloquial|spoken) ")
LANGUAGE_NAME = r"[^\W\d][\w'’-]+(?: [^\W\d][\w'’-]+){0,3}"
LANGUAGE_TAG = re.compile(
    rf"[(\[]({LANGUAGE_NAME})(?: ?[,;:(].*)?[)\]]\.?|({LANGUAGE_NAME}):?(?: ?[(\[].*[)\]])?:?"
)
MIN_CONFIDENCE = 0.9
# The identifier is unreliable on short sentences, so its scores are weighted by how often the
# source uses each language. This is the count given to a language with no evidence.
UNSEEN_LANGUAGE_COUNT = 0.02
# The minimum posterior odds of the most probable language against all others.
MIN_ODDS = 3
MAX_UNKNOWN_WORD_FRACTION = 0.4
IDENTIFIER_CODES = frozendict(nb="no", fil="tl", cmn="zh")


@dataclass(frozen=True)
class LanguageAssignment:
    language: str
    """Empty if the example is probably not in the corpus's language, but no other is certain."""
    review_reason: ReviewReason | None = None


def find_language_code(remark: str) -> str | None:
    """Return the code of the language that a tag such as `(Danish, Bjerre 2007)` starts with."""
    name = _parse_tag(remark)
    code = _find_code_by_name(NEUTRAL_MODIFIERS.sub("", name).casefold()) if name else None
    # Thousands of small languages have names such as `even`, so only a major one may be lower-case.
    return code if code and (len(code) == 2 or not name[0].islower()) else None


def _parse_tag(remark: str) -> str:
    match = LANGUAGE_TAG.fullmatch(remark.strip())
    return (match[1] or match[2]) if match else ""


@cache
def _find_code_by_name(name: str) -> str | None:
    try:
        code = str(langcodes.find(name))
    except LookupError:
        return None
    # `langcodes.find` also accepts a name followed by other words.
    names = {known_name.casefold() for known_name in code_to_names(code).values()}
    return code if name in names else None


def get_base_language(code: str) -> str:
    base = langcodes.get(code).prefer_macrolanguage().language or code
    return IDENTIFIER_CODES.get(base, base)


def get_language_tag(example: Example) -> str | None:
    """Return the code, or else the name, of the language that the source gives for `example`."""
    if name := example.language:
        is_code = len(name) <= 3 and langcodes.tag_is_valid(name)
        return langcodes.standardize_tag(name) if is_code else find_language_code(name) or name
    for remark in example.remarks:
        if code := find_language_code(remark):
            return code
        # A variety without a code of its own, such as `(Zurich German)`.
        name = _parse_tag(remark)
        if name.istitle() and len(find_language_code(name.split()[-1]) or "") == 2:
            return name
    return None


def assign_languages(
    examples: Sequence[Example], texts: Sequence[str], lexicon: Lexicon
) -> list[LanguageAssignment]:
    """Assign languages within one source. `texts` are the sentences without notation."""
    target_language = get_base_language(lexicon.language)
    tags = [get_language_tag(example) for example in examples]
    scores = [dict(_load_identifier().rank(text)) for text in texts]
    language_counts = Counter(
        _normalize_tag(tag) if tag else best_language
        for tag, score in zip(tags, scores, strict=True)
        if score[best_language := max(score, key=score.__getitem__)] >= MIN_CONFIDENCE or tag
    )
    language_counts[target_language] = max(
        language_counts[target_language], 1, *language_counts.values()
    )
    assignments = []
    inherited_tag, previous_key = None, None
    for example, text, tag, score in zip(examples, texts, tags, scores, strict=True):
        # A tag on one item usually covers the later items of the same example.
        key = (example.chapter, example.number)
        inherited_tag = tag or (inherited_tag if key == previous_key else None)
        previous_key = key
        if inherited_tag and _normalize_tag(inherited_tag) != target_language:
            language = inherited_tag if tag else _identify_language(score, language_counts)
            if language == target_language and score[target_language] < MIN_CONFIDENCE:
                language = ""
            language = language or inherited_tag
        elif tag:
            language = target_language
        elif target_language in score:
            language = _identify_language(score, language_counts)
        else:
            # The identifier lacks the language, and can only recognise unglossed English.
            language = "en" if not example.gloss and score["en"] > 0.5 else target_language
        assignments.append(_check_language(language, text, lexicon, is_tagged=bool(tag)))
    return assignments


def _normalize_tag(tag: str) -> str:
    return get_base_language(tag) if tag.islower() and langcodes.tag_is_valid(tag) else tag


def _identify_language(scores: dict[str, float], counts: Counter[str]) -> str:
    posteriors = {
        language: score * (counts[language] or UNSEEN_LANGUAGE_COUNT * counts.total() / 10)
        for language, score in scores.items()
    }
    best_language = max(posteriors, key=posteriors.__getitem__)
    return (
        best_language
        if posteriors[best_language]
        >= MIN_ODDS * (sum(posteriors.values()) - posteriors[best_language])
        else ""
    )


def _check_language(
    language: str, text: str, lexicon: Lexicon, is_tagged: bool
) -> LanguageAssignment:
    if not language:
        return LanguageAssignment("", ReviewReason(f"may not be in `{lexicon.language}`"))
    if _normalize_tag(language) != get_base_language(lexicon.language):
        return LanguageAssignment(language, ReviewReason(f"is in another language (`{language}`)"))
    unknown_count = len(lexicon.find_unknown_words(text))
    max_unknown_count = max(1, MAX_UNKNOWN_WORD_FRACTION * len(lexicon.tokenize_text(text)))
    if unknown_count > max_unknown_count and not is_tagged:
        return LanguageAssignment(
            "", ReviewReason(f"many words are not `{lexicon.language}` words")
        )
    return LanguageAssignment(lexicon.language)


@cache
def _load_identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
