"""Checks that a sentence is clean and complete enough to be labelled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crosslingo.curation.example import Example, ReviewReason
from crosslingo.curation.lexicon import Lexicon
from crosslingo.curation.marks import MARK_SYMBOL, has_final_punctuation, split_mark
from crosslingo.curation.notation import UNSPACED_CHARACTER
from crosslingo.curation.readers.interlinear import TRANSLATION_PREFIX

# Tesseract's confidence in a word, from 0 to 100.
LOW_CONFIDENCE, HIGH_CONFIDENCE = 60, 85
MAX_WORD_COUNT, MAX_EXAMPLE_LENGTH = 60, 1000

# OCR output for `*`, `?` and `#`, and any other character that starts no sentence.
STRAY_PREFIX = re.compile(r"(?:[^\w¿¡「『]|[_ºª⁰¹²³⁴-⁹])+|\d(?=[^\W\d\u3040-\u9fff]|¿)")
NOTATION = re.compile(
    r"[*#%⊗✓\[\]{}()<>⟨⟩=+_/\\|~^Ø∅°•†ˈˌ₀-₉ᵢⱼₖ\u2190-\u22ff\u2700-\u27bf\ue000-\uf8ff\ufffd]"
    r"|\.\.\.|…|(?<!\w)\?+\w|\w\?[a-zA-Z]|\b(?:[A-Z]P|PRO)\b|(?<!\w)-\w|\w-[.,]"
)
# Without markup, a subscript is extracted as an ordinary character: `Lena1`, `Tomi ... hei/j`.
FLATTENED_INDEX = re.compile(
    r"\][^\W_]|[a-zß-ÿ][A-Z]{1,2}\b|\b[^\W\d]{2,}\d\b|[ijk]/\*?[ijk]\b|\b[te][ijk\d]\b(?<!\bti)(?<!\bei)"
)
FORMULA_SYMBOL = re.compile(r"(?![∅√∼])[\u2190-\u22ff\u27f0-\u27ff⟨⟩]| [=<>] ")
DEFINITION = re.compile(r"\b(?:iff|if and only if|gdw|ssi|sii)\b")
CONTEXT_REMARK = re.compile(r"(?i)\W*(?:[ck]ontext|scenario|situation)")


@dataclass(frozen=True)
class Conventions:
    """How a source usually prints its sentences."""

    has_final_punctuation: bool
    has_initial_capitals: bool


def infer_conventions(examples: Sequence[Example], texts: Sequence[str]) -> Conventions:
    sentences = [split_mark(text)[1] for text in texts]
    translated_sentences = [
        sentence_text
        for sentence_text, example in zip(sentences, examples, strict=True)
        if _is_translated_sentence(example)
    ]
    lowercase_count = sum(sentence[:1].islower() for sentence in translated_sentences)
    return Conventions(
        has_final_punctuation=sum(map(has_final_punctuation, sentences)) > 0.1 * len(sentences),
        has_initial_capitals=lowercase_count <= 0.8 * len(translated_sentences),
    )


def _is_translated_sentence(example: Example) -> bool:
    return bool(
        re.match(r"(?:[\w ]+: )?\W*[A-ZÀ-Þ].* .*[.?!](?:['’”\"»]|\W*$)", example.translation)
    )


def find_exclusion_reason(text: str) -> str:
    """Return why `text` is no sentence and should not be expanded, or an empty string."""
    if len(text) >= MAX_EXAMPLE_LENGTH or len(text.split()) > MAX_WORD_COUNT:
        return f"has over {MAX_WORD_COUNT} words or {MAX_EXAMPLE_LENGTH} characters"
    if match := FORMULA_SYMBOL.search(text):
        return f"is a rule, formula or derivation (`{match[0].strip()}`)"
    return ""


def check_completeness(
    text: str, example: Example, conventions: Conventions
) -> Iterator[ReviewReason]:
    """Yield reasons why `text` may be less, or more, than one sentence."""
    is_sentence = _is_translated_sentence(example)
    word_count = len(text.split())
    is_lowercase = text.lstrip("¿¡")[:1].islower()
    if is_lowercase and (conventions.has_initial_capitals or not is_sentence):
        is_mark_certain = example.has_markup or bool(example.gloss)
        message = "starts in lower case: " + (
            "a clause or a phrase" if is_mark_certain else "a phrase, prose or a misread mark"
        )
        yield ReviewReason(message, suggest_label=is_mark_certain)
    elif conventions.has_final_punctuation and not (
        has_final_punctuation(text) or (is_sentence and example.has_markup)
    ):
        yield ReviewReason("has no final punctuation, so it may be incomplete")
    if word_count < 2 and not (is_sentence or re.search(rf"[?!]|{UNSPACED_CHARACTER}", text)):
        yield ReviewReason("is a single word")
    if DEFINITION.search(text):
        yield ReviewReason("may be a definition", suggest_label=False)
    if 2 * text.count(",") >= word_count > 1 and text.count(",") > 1:
        yield ReviewReason("may be a list of words")
    heading = re.match(r"[^.?!:]{1,40}[:：](?! ?[\d“„«\"「])", text)
    if heading and not (is_sentence and " " in heading[0]):
        yield ReviewReason("may start with a heading or a speaker's name")
    if re.search(r"[a-zß-ÿ]{3}[.?!] \S|[。？！][^」』”]", text):
        yield ReviewReason("continues after the end of a sentence")


def check_characters(text: str, example: Example) -> Iterator[ReviewReason]:
    """Yield reasons from leftover notation and, since text files may be OCR output, misreadings."""
    if match := NOTATION.search(re.sub(r"\d ?%|\d/\d", "", text)):
        yield ReviewReason(f"has notation (`{match[0]}`)")
    if example.has_markup:
        if not re.match(r"[\w¿¡「『\"“„«»‘']", text):
            yield ReviewReason(
                f"starts with `{text[:1]}`, which may be a mark", suggest_label=False
            )
        return
    if match := FLATTENED_INDEX.search(example.text):
        yield ReviewReason(f"`{match[0]}` may have an index", suggest_label=False)
    if message := _find_misread_mark(text):
        yield ReviewReason(f"{message}, which may be a misread mark", suggest_label=False)


def _find_misread_mark(text: str) -> str | None:
    stripped_text = text.lstrip("¿¡")
    if match := STRAY_PREFIX.match(stripped_text):
        return f"starts with `{match[0].strip()}`"
    if re.match(r"\w[¿¡]|\w[A-ZÀ-Þ][a-zß-ÿ]|[^\W\d][AY] [A-Z]?[a-z]|\d+ ", stripped_text):
        return f"starts with `{stripped_text[0]}`"
    if re.search(r"(?<!\w)[\"“”'‘’]\w", text) and len(re.findall("[\"“”'‘’]", text)) == 1:
        return "has an unpaired quotation mark"
    if text.count("¿") > text.count("?") or text.count("¡") > text.count("!"):
        return "has an unclosed `¿` or `¡`"
    return None


def check_remarks(mark: str, example: Example, inline_remarks: list[str]) -> Iterator[ReviewReason]:
    """A remark such as `(in the passive sense)` leaves a starred sentence acceptable otherwise."""
    restricts_reading = any(not re.search(r"\d", remark) for remark in inline_remarks) or any(
        CONTEXT_REMARK.match(remark) or re.match(r"\([a-z]+ [^\d]*\)", remark)
        for remark in example.remarks
    )
    has_own_mark = any(
        re.search(rf"(?<![\w.]){MARK_SYMBOL}", remark)
        for remark in inline_remarks + example.remarks
    )
    if (mark and restricts_reading) or has_own_mark:
        yield ReviewReason("a remark may limit the judgement to one reading")
    prefix = TRANSLATION_PREFIX.match(example.translation)
    if prefix and "int" in prefix[0].lower() and not re.search(MARK_SYMBOL, example.text[:-1]):
        yield ReviewReason("has an intended reading but no mark", suggest_label=False)


def check_ocr(text: str, example: Example, lexicon: Lexicon) -> Iterator[ReviewReason]:
    # Where mark detection misses a mark, the word that absorbed it often has low confidence.
    first_word = text.partition(" ")[0]
    confidences = example.word_confidences
    if not split_mark(first_word)[0] and any(
        word == first_word and confidence < LOW_CONFIDENCE for word, confidence in confidences
    ):
        yield ReviewReason("OCR has low confidence in the first word, which may hide a mark", False)
    uncertain_words = [
        word
        for word, confidence in confidences
        if confidence < HIGH_CONFIDENCE and word in text.split() and any(map(str.isalpha, word))
    ]
    if misread_words := [word for word in uncertain_words if not lexicon.contains_words(word)]:
        yield ReviewReason(f"OCR may have misread `{misread_words[0]}`", suggest_label=False)
