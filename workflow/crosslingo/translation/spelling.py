"""Restores out-of-vocabulary characters in a model's output, where they are unambiguous."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

lazy import wordfreq

UNKNOWN_TOKEN = "<unk>"
# A completion from the word list needs this frequency, and this fraction of all completions'.
MIN_FREQUENCY = 1e-6
MIN_FREQUENCY_FRACTION = 0.99

_ASCII_PUNCTUATION = frozendict(zip("‘’`“”„«»–—", '\'\'\'"""""--', strict=True))
# Latin-1 and Latin Extended-A, and Romanian's two.
_LETTERS = frozenset(filter(str.isalpha, map(chr, [*range(0xC0, 0x180), *range(0x218, 0x21C)])))
_MASK = "\uffff"  # A noncharacter that replaces `UNKNOWN_TOKEN`, so that it has length 1.
_WORD = re.compile(rf"[\w{_MASK}]+")


@cache
def _load_frequencies(language: str) -> Mapping[str, float]:
    has_word_list = language in wordfreq.available_languages()
    return wordfreq.get_frequency_dict(language) if has_word_list else {}


def _mask_characters(text: str, characters: Collection[str]) -> str:
    return text.translate(dict.fromkeys(map(ord, characters), _MASK))


def _merge_masks(text: str) -> str:
    """Collapse consecutive masks in `text`, as a tokenizer collapses unknown characters."""
    return re.sub(f"{_MASK}+", _MASK, text)


class CharacterRestorer:
    def __init__(self, vocabulary: Collection[str]) -> None:
        pieces = (token for token in vocabulary if not re.fullmatch("<.+>|>>.+<<", token))
        self._alphabet = {" ", *"".join(pieces)}
        self._missing_letters = _LETTERS - self._alphabet
        self._punctuation_table = {
            ord(mark): replacement
            for mark, replacement in _ASCII_PUNCTUATION.items()
            if mark not in vocabulary
        }

    def simplify_punctuation(self, text: str) -> str:
        return text.translate(self._punctuation_table)

    def restore_characters(self, output: str, text: str, language: str) -> str:
        """Replace each unknown token in `output` that a word of `text` or of `language` determines.

        The result has an unknown token if one is ambiguous, or if a symbol of `text` is lost.
        """
        text = unicodedata.normalize("NFKC", self.simplify_punctuation(text))
        unknown_characters = set(text) - self._alphabet
        # The model cannot generate these letters: cached ones are from an earlier restoration.
        masked_output = _mask_characters(
            output.replace(UNKNOWN_TOKEN, _MASK), self._missing_letters.intersection(output)
        )
        if _MASK in masked_output:
            output = self._fill_masks(
                _merge_masks(masked_output), text, unknown_characters, language
            )
        # A translation may respell `naïve`, but one without `μ` or `¥` changes the meaning.
        lost_characters = unknown_characters.difference(output, _LETTERS)
        is_lost = any(unicodedata.category(character)[0] in "LNS" for character in lost_characters)
        return output + UNKNOWN_TOKEN if is_lost else output

    def _fill_masks(
        self, output: str, text: str, unknown_characters: set[str], language: str
    ) -> str:
        masked_text, source_words = _mask_characters(text, unknown_characters), defaultdict(list)
        for match in _WORD.finditer(masked_text):
            source_words[_merge_masks(match[0])].append(text[match.start() : match.end()])
        output_words = _WORD.findall(output)

        def fill_word(match: re.Match[str]) -> str:
            word, is_first = match[0], match.start() == 0
            if _MASK not in word:
                return word
            if not (spellings := source_words.get(word)):
                return self._complete_from_word_list(word, is_first, language) or word
            # A lone mask at the start may be a word of the target language, such as French `À`.
            is_moved = word == _MASK and is_first and not masked_text.startswith(_MASK)
            is_certain = len(set(spellings)) == 1 and output_words.count(word) <= len(spellings)
            return spellings[0] if is_certain and not is_moved else word

        return _WORD.sub(fill_word, output).replace(_MASK, UNKNOWN_TOKEN)

    def _complete_from_word_list(self, word: str, is_first: bool, language: str) -> str | None:
        if word.count(_MASK) > 1 or (word == _MASK and not is_first):
            return None
        is_capital = word.startswith(_MASK) and is_first
        frequencies = {
            spelling: _load_frequencies(language).get(spelling.lower(), 0)
            for letter in self._missing_letters
            if letter.isupper() == is_capital
            for spelling in [word.replace(_MASK, letter)]
        }
        threshold = max(MIN_FREQUENCY, MIN_FREQUENCY_FRACTION * sum(frequencies.values()))
        return next((word for word, value in frequencies.items() if value >= threshold), None)
