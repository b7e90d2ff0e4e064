"""The instructions on the first tab of a sheet."""

from pathlib import Path

from crosslingo.annotation.corpus import Corpus
from crosslingo.annotation.keys import UNDETERMINED_LANGUAGE
from crosslingo.catalog.languages import get_language, normalize_language
from crosslingo.errors import UserError
from crosslingo.tables.read import read_lines

DEFAULT_QUESTION = "Each row has text in {language}. Which of these labels fits it best?"
# By the first label, which identifies a label scheme.
QUESTIONS = frozendict(
    entailment="Each row has two texts, at least one of them in {language}. Suppose that the "
    "premise is true. What follows for the hypothesis? Judge the meaning, even where the wording "
    "is clumsy.",
    acceptable="Each row has a sentence in {language}. Could a native speaker say or write it? "
    "Go by your own ear, not by school rules or by whether it is true.",
)
LABEL_DESCRIPTIONS = frozendict(
    entailment="the hypothesis must be true",
    neutral="the hypothesis may be true or false",
    contradiction="the hypothesis must be false",
    not_entailment="the hypothesis need not be true",
    acceptable="it is a possible sentence of the language",
    unacceptable="something in its form is wrong",
)
PROCEDURE = (
    "Open the tab `items` and choose an `answer` for each row. Leave it empty if you cannot tell.",
    "Work alone, without a translator or a language model. If you did use one, choose `yes` under "
    "`machine_help` in any row.",
    "You may sort the rows and write under `comment`. Please do not change `item` or the texts.",
)


def load_instructions(corpus: Corpus, language: str, path_pattern: str | None) -> list[str]:
    """Return the paragraphs of the user's file for `language`, or else the English default."""
    if path_pattern:
        path = Path(path_pattern.replace("{language}", language))
        if not path.is_file() or not (paragraphs := list(filter(None, read_lines(path)))):
            raise UserError(f"--instructions: {path} is missing or empty.")
        return paragraphs
    is_known = language != UNDETERMINED_LANGUAGE and normalize_language(language)
    language_name = get_language(language).name if is_known else "your language"
    question = QUESTIONS.get(corpus.labels[0], DEFAULT_QUESTION).format(language=language_name)
    descriptions = (
        f"{label}: {LABEL_DESCRIPTIONS[label]}." if label in LABEL_DESCRIPTIONS else label
        for label in corpus.labels
    )
    return [question, *descriptions, *PROCEDURE]
