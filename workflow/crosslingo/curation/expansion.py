"""Expand an example that abbreviates several sentences: `(x)`, `*(x)`, `{a/*b}`, `a/*b`."""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from crosslingo.curation.example import ReviewReason, collapse_whitespace
from crosslingo.curation.marks import MARK, SENTENCE_END, split_mark
from crosslingo.curation.notation import UNSPACED_CHARACTER

MAX_VARIANT_COUNT = 32
MAX_OPTIONAL_WORD_COUNT = 3
MIN_WORD_SIMILARITY = 0.75
WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
SLOT = re.compile(
    rf"(?P<mark>(?<![\w.]){MARK}|\*)?(?P<bracketed>\([^(){{}}]+\)|(?<![_^])\{{[^(){{}}]+\}})"
    rf"|(?P<bare>(?<![\w'’-])(?:{MARK})?{WORD}(?:\s*/\s*(?:{MARK})?{WORD})+)"
)
EMPTY_SYMBOLS = {"Ø", "ø", "∅", "—", "–", "-"}
PLACEHOLDER = "\0"
SENTENCE_SEPARATOR = re.compile(
    rf"(?<=[\w)}}])({SENTENCE_END})\s*(?:/|~|\bvs\.)\s*(?=\S)(?![^{{]*\}})"
)


@dataclass(frozen=True)
class Variant:
    """A sentence, or one alternative for a slot in it."""

    text: str
    mark: str = ""
    review_reasons: tuple[ReviewReason, ...] = ()


def expand_variants(example: str) -> list[Variant]:
    """Return every sentence that `example` stands for, with the marks that apply to it."""
    sentences = SENTENCE_SEPARATOR.sub(r"\1\n", example).split("\n")
    return [variant for sentence in sentences for variant in _expand_sentence(sentence)]


def _create_reasons(message: str, suggest_label: bool = True) -> tuple[ReviewReason]:
    return (ReviewReason(message, suggest_label),)


def _expand_sentence(sentence: str) -> list[Variant]:
    sentence = re.sub(r"^\s*([¿¡])(\*+)(?!\()", r"\2\1", sentence)
    mark, text = split_mark(sentence)
    if mark and sentence.lstrip().startswith(f"{mark}("):
        mark, text = "", sentence.strip()  # `*(x)` makes x obligatory, at the start too.
    slots = list(SLOT.finditer(text))
    alternatives = [_list_alternatives(slot) for slot in slots]
    if re.search(r"[({][^)}]*[({]", text) or math.prod(map(len, alternatives)) > MAX_VARIANT_COUNT:
        return [Variant(text, mark, _create_reasons("has too many or nested parts to expand"))]
    shared_reasons = _check_slot_independence(slots, mark)
    variants = []
    for choices in product(*alternatives):
        expanded_text = text
        for slot, choice in zip(reversed(slots), reversed(choices), strict=True):
            replacement = choice.text or PLACEHOLDER
            expanded_text = (
                expanded_text[: slot.start()] + replacement + expanded_text[slot.end() :]
            )
        marks = dict.fromkeys([mark, *(choice.mark for choice in choices)])
        reasons = (
            *shared_reasons,
            *(reason for choice in choices for reason in choice.review_reasons),
        )
        variants.append(Variant(_remove_placeholders(expanded_text, text), "".join(marks), reasons))
    return variants


def _list_alternatives(slot: re.Match[str]) -> list[Variant]:
    if slot["bare"]:
        return _split_alternatives(slot["bare"], "", _check_bare_slash(slot))
    mark, content = slot["mark"] or "", slot["bracketed"][1:-1]
    if not split_mark(content)[1]:
        return [Variant("", mark + content, _create_reasons("has a mark on only part of it"))]
    has_separator = re.search("[/~|]", content)
    if slot["bracketed"][0] == "{":
        reasons = () if has_separator else _create_reasons("has braces but no `/` in them")
        return _split_alternatives(content, mark, reasons)
    present_reasons, absent_reasons = _check_parentheses(slot)
    if has_separator:  # Some books, and Tesseract always, have parentheses for braces.
        absent_reasons += _create_reasons("parenthesised alternatives may not be optional")
    return [*_split_alternatives(content, "", present_reasons), Variant("", mark, absent_reasons)]


def _check_parentheses(
    slot: re.Match[str],
) -> tuple[tuple[ReviewReason, ...], tuple[ReviewReason, ...]]:
    """Return review reasons for the variants with and without the parenthesised `slot`."""
    content, suffix = slot["bracketed"][1:-1], slot.string[slot.end() :].strip()
    is_marked = bool(slot["mark"] or split_mark(content)[0])
    if re.fullmatch(r"[\d.]+[a-z]?", content):
        reasons = _create_reasons("cites an example, so it may be prose", suggest_label=False)
        return reasons, reasons
    if re.search(r"^\W*[-=]|[-=]$", content):
        return _create_reasons("the optional part has a morpheme break"), ()
    if not suffix and not is_marked:
        reasons = _create_reasons("the final parenthesis may be a remark")
        return reasons, reasons
    is_initial = not any(map(str.isalnum, slot.string[: slot.start()]))
    is_long = len(content.split()) > 1 or len(re.findall(UNSPACED_CHARACTER, content)) > 3
    if is_initial and (is_long or content[-1] in ",:…"):
        reasons = _create_reasons("the initial parenthesis may be a context, not optional", False)
        # In `*(Context) clause`, the mark may belong to the whole sentence.
        return reasons * bool(slot["mark"]), reasons
    if len(content.split()) > MAX_OPTIONAL_WORD_COUNT and not is_marked:
        return _create_reasons("the parentheses may be part of the sentence"), ()
    return (), ()


def _split_alternatives(
    content: str, outer_mark: str, reasons: tuple[ReviewReason, ...]
) -> list[Variant]:
    return [
        Variant(
            "" if text in EMPTY_SYMBOLS else text,
            outer_mark if outer_mark == mark else outer_mark + mark,
            reasons,
        )
        for mark, text in map(split_mark, re.split("[/~|]", content))
    ]


def _check_bare_slash(slot: re.Match[str]) -> tuple[ReviewReason, ...]:
    """Return a review reason if the unbraced alternatives in `slot` may not be single words."""
    first_word, *other_words = [split_mark(alternative)[1] for alternative in slot[0].split("/")]
    preceding_words = re.findall(WORD, slot.string[: slot.start()])[-2:]
    following_words = re.findall(WORD, slot.string[slot.end() :])[:2]
    # In `un niño/*una niña` similar words occur on both sides of the slash.
    pairs = [
        *product(preceding_words, other_words + following_words),
        *product([first_word], following_words),
    ]
    has_similar_words = any(
        SequenceMatcher(None, left.lower(), right.lower()).ratio() >= MIN_WORD_SIMILARITY
        for left, right in pairs
    )
    if (
        has_similar_words
        or first_word in other_words
        or re.search(rf" |{UNSPACED_CHARACTER}", slot[0])
    ):
        return _create_reasons("without braces, it is unclear how many words each alternative has")
    if len(first_word) > 3 and any(len(word) <= 2 for word in other_words):
        return _create_reasons("the part after `/` may be a suffix, not a word")
    return ()


def _check_slot_independence(slots: list[re.Match[str]], mark: str) -> tuple[ReviewReason, ...]:
    """Return a review reason if `slots` may be dependent, since all combinations are generated."""
    if mark and slots and slots[0].start() == 0 and slots[0]["bare"]:
        return _create_reasons("the mark may be the first alternative's or the whole sentence's")
    choice_slots = [
        slot
        for slot in slots
        if re.search("[/~|]", slot[0]) or slot.string[: slot.start()][-1:].isalpha()
    ]
    optional_texts = [
        split_mark(slot["bracketed"][1:-1])[1].casefold()
        for slot in slots
        if slot not in choice_slots
    ]
    if len(choice_slots) > 1 or len(set(optional_texts)) < len(optional_texts):
        return _create_reasons("its parts may depend on each other, so not all combinations apply")
    return ()


def _remove_placeholders(expanded: str, original: str) -> str:
    """Remove the placeholders of absent parts, and keep the initial capital of `original`."""
    expanded = re.sub(rf"^([¿¡\"«“]*)(?:{PLACEHOLDER}[\s,]*)+", r"\1", expanded)
    expanded = re.sub(
        rf"(?:\s*{PLACEHOLDER})+(?=[,.;:?!]|$)|(?<=[¿¡]){PLACEHOLDER}\s*", "", expanded
    )
    expanded = collapse_whitespace(expanded.replace(PLACEHOLDER, "").replace(" ,", ","))
    first_letter = re.search(r"\w", original)
    if first_letter and first_letter[0].isupper():
        return re.sub(r"\w", lambda match: match[0].upper(), expanded, count=1)
    return expanded
