"""Detects the faults of a language model that is prompted to translate."""

import re
from functools import cache
from statistics import fmean

lazy import wordfreq

from crosslingo.language_models.prompts import strip_reasoning

# On the Zipf scale, where 1 is a factor of 10 in frequency.
MIN_ZIPF_MARGIN = 1.5
COMMON_WORD_ZIPF = 4.5
MIN_WORDS_TO_IDENTIFY_LANGUAGE = 3
# These often write a question without a question mark.
LANGUAGES_WITH_UNMARKED_QUESTIONS = ("ja", "km", "lo", "my", "th")

_TRANSLATION_WORD = re.compile(
    r"translat|tradu[cçiktz]|übersetz|vertal|перев[ое]д|翻译|翻譯|翻訳|번역|ترجم|अनुवाद",
    re.IGNORECASE,
)
_APOLOGY = (
    r"sorry|apologi[sz]e|unfortunately|as an ai|i (cannot|can['’]t|am unable|['’]m unable|won['’]t)"
    r"|tut mir leid|leider|désolé|lo siento|mi dispiace|desculpe|извините|к сожалению|抱歉|对不起"
)
_REQUEST_WORD = (
    r"help|assist|compl[yi]|fulfil|request|provide|language model"
    r"|helfen|anfrage|aider|demande|ayudar|solicitud|aiutar|ajudar|помочь|запрос|帮|请求"
)
_REFUSAL = re.compile(
    rf"^.{{0,12}}({_APOLOGY}).*({_REQUEST_WORD}|{_TRANSLATION_WORD.pattern})", re.IGNORECASE
)
_QUOTES = '"“”„«»「」'
# Greek's question mark is a semicolon.
_QUESTION_MARK = re.compile(r"[?？؟;;՞፧¿]")


def strip_preamble(text: str, reply: str, language_name: str) -> str:
    """Remove an introduction such as `Here is the translation:`, and quotes around the rest."""
    reply = strip_reasoning(reply)
    if match := re.fullmatch(r"([^:：\n]{1,120})[:：]\**(\s*)(\S.*)", reply, re.DOTALL):
        preamble, separator, remainder = match.groups()
        names_task = _TRANSLATION_WORD.search(preamble) and not _TRANSLATION_WORD.search(text)
        names_language = preamble.strip("* ") == language_name
        has_extra_colon = len(re.findall("[:：]", reply)) > len(re.findall("[:：]", text))
        if has_extra_colon and (names_task or names_language or "\n" in separator):
            reply = remainder
    is_quoted = re.fullmatch(f"[{_QUOTES}][^{_QUOTES}]+[{_QUOTES}]", reply)
    return reply[1:-1].strip() if is_quoted and text[0] not in f"{_QUOTES}'‘" else reply


def find_reply_problem(text: str, output: str, source: str, target: str) -> str | None:
    """Return the name of the first check that `output` fails, or None."""
    if _REFUSAL.search(output) and not re.search(_APOLOGY, text, re.IGNORECASE):
        return "refusal"
    # `text` is one line, so a further line is a note or an alternative.
    if "\n" in output or re.search(
        r"\((note|literally)\b", output.replace(text, ""), re.IGNORECASE
    ):
        return "commentary"
    if _is_wrong_language(text, output, source, target):
        return "wrong_language"
    is_question = text.rstrip(f"{_QUOTES}'’) ").endswith(("?", "？", "؟"))
    is_marked = target not in LANGUAGES_WITH_UNMARKED_QUESTIONS
    return "answered" if is_question and is_marked and not _QUESTION_MARK.search(output) else None


@cache
def _list_word_list_languages() -> set[str]:
    # wordfreq's tokenizers for these three need extra packages, and their scripts are checked.
    return wordfreq.available_languages().keys() - {"ja", "ko", "zh"}


def _is_wrong_language(text: str, output: str, source: str, target: str) -> bool:
    """Detect a reply in English or in the source language, from its lowercase words."""
    words = [word for word in re.findall(r"\b[^\W\d_]+\b", output) if word.islower()]
    if len(words) < MIN_WORDS_TO_IDENTIFY_LANGUAGE or output == text:
        return False

    def compute_mean_zipf(language: str) -> float:
        return fmean(wordfreq.zipf_frequency(word, language) for word in words)

    supported_languages = _list_word_list_languages()
    min_zipf = (
        compute_mean_zipf(target) + MIN_ZIPF_MARGIN
        if target in supported_languages
        else COMMON_WORD_ZIPF
    )
    return any(
        compute_mean_zipf(other_language) > min_zipf
        for other_language in {"en", source} & supported_languages - {target}
    )
