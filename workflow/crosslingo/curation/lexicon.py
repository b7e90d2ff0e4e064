"""The known and the common words of the corpus's language."""

from dataclasses import dataclass
from pathlib import Path

from crosslingo.corpora.frequency import load_frequencies, tokenize_words


@dataclass(frozen=True)
class Lexicon:
    """Word lists of `language`. If they are empty, no text is tokenized and no word is flagged."""

    language: str
    known_words: frozenset[str] = frozenset()
    common_words: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.known_words)

    def tokenize_text(self, text: str) -> list[str]:
        tokens = tokenize_words(text, self.language) if self else []
        return [token for token in tokens if not token[0].isdigit()]

    def contains_words(self, text: str) -> bool:
        return bool(self) and not self.find_unknown_words(text)

    def find_unknown_words(self, text: str) -> list[str]:
        return [word for word in self.tokenize_text(text) if word not in self.known_words]

    def find_rare_words(self, text: str) -> list[str]:
        tokens = dict.fromkeys(self.tokenize_text(text))
        return [word for word in tokens if word not in self.common_words]


def load_lexicon(language: str, frequency_list: Path | None, common_count: int) -> Lexicon:
    """Raise `UserError` if `language` has no word list, or its tokenizer is not installed."""
    tokenize_words("a", language)
    ranked_words = load_frequencies(language, frequency_list).ranked_words
    return Lexicon(language, frozenset(ranked_words), frozenset(ranked_words[:common_count]))
