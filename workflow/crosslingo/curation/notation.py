"""Remove linguistic notation from a printed example: indices, traces, brackets, morpheme breaks."""

import re
from collections.abc import Iterator

from crosslingo.curation.example import Example, ReviewReason, collapse_whitespace
from crosslingo.curation.lexicon import Lexicon
from crosslingo.curation.marks import MARK, SENTENCE_END, split_mark

UNSPACED_CHARACTER = "[\u0e00-\u0eff\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff01-\uff1f]"
BRACKETED_TEXT = r"\([^()]*\)|\[[^\[\]]*\]"
TRAILING_REMARKS = re.compile(
    rf"(?<![(\[{{/*?\s])({SENTENCE_END})((?:\s*(?:{BRACKETED_TEXT})|\s+['‘].*['’])+)\.?$"
)
INLINE_CITATION = re.compile(
    r"\s*(?:[(\[](?:cf\.|cfr\.|=|[A-ZÀ-Þ][^()\[\]]*?[ ,:]\d)[^()\[\]]*[)\]]|\s‘[^‘]*’)(?=\.?$)"
)
FOOTNOTE_NUMBER = re.compile(
    r"(?<=[^\W\d][.?!])\d{1,3}$|(?<=[.?!])[⁰¹²³⁴-⁹]+$|(?<=[.?!,;:。“”’]) ?\^\{\d{1,3}\}"
)
SUPERSCRIPT_MARK = re.compile(rf"\^\{{({MARK}|ok|OK)\}}")
SUBSCRIPT = re.compile(r" ?_\{((?:[^{}]|\{[^{}]*\})+)\}(?![^\W\d])")
# A gap without an index is kept, since it may be a blank to fill in.
TRACE = re.compile(r"(?<![^\W_])(?:_+ ?|[te])_\{([^{}]*)\}")
BRACKET_LABEL = re.compile(r"(?<=\[)\.?(?:[A-Za-z]{0,4}P|S|[A-Z]['′])\s|(?<=\])[A-Za-z]{0,4}P\b")
# These languages spell clitics with a hyphen, which a gloss aligns like a morpheme break.
HYPHENATED_CLITIC_LANGUAGES = frozenset({"ca", "fr", "pt", "ro", "oc"})


def join_wrapped_lines(text: str, lexicon: Lexicon) -> str:
    """Join lines, and drop a line-end hyphen unless it belongs to a compound."""

    def join_word(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = lexicon.contains_words(f"{head} {tail}") and not lexicon.contains_words(
            head + tail
        )
        return f"{head}-{tail}" if is_compound or not tail[0].islower() else head + tail

    return re.sub(r"\b(\w+)-\n(\w+)", join_word, text).replace("\n", " ")


def split_remarks(text: str) -> tuple[str, list[str]]:
    """Remove footnote numbers, and return the sentence and the bracketed remarks after it."""
    text, remarks = FOOTNOTE_NUMBER.sub("", text), []
    if match := TRAILING_REMARKS.search(text):
        text, remarks = text[: match.end(1)], re.findall(BRACKETED_TEXT, match[2])
    return FOOTNOTE_NUMBER.sub("", INLINE_CITATION.sub("", text)), remarks


def remove_notation(
    text: str, example: Example, lexicon: Lexicon
) -> tuple[str, list[ReviewReason]]:
    """Return `text` without notation, and the reasons why its label may no longer apply."""
    text = SUPERSCRIPT_MARK.sub(lambda match: match[1].replace("ok", "OK"), text)
    reasons = [*_check_indices(text), *_check_brackets(text)]
    text, morpheme_reasons = _join_morphemes(text, example.gloss, lexicon)
    if example.has_markup:
        text = SUBSCRIPT.sub("", TRACE.sub(" ", text))
    if text.count("[") == text.count("]"):
        text = re.sub(r"\[\s*|\s*\]", "", BRACKET_LABEL.sub("", text))
    text = re.sub(r" (?=[.,](?!\.))", "", collapse_whitespace(text))
    if lexicon.language.split("-")[0] != "fr":
        text = re.sub(r"(?<=\w) (?=[?!]$)", "", text)
    text = re.sub(rf"(?<={UNSPACED_CHARACTER}) (?={UNSPACED_CHARACTER})", "", text)
    return text, reasons + morpheme_reasons


def _check_indices(text: str) -> Iterator[ReviewReason]:
    """Movement indices are safe to remove. Others may restrict the judgement to one reading."""
    trace_indices = set(TRACE.findall(text))
    # A subscript on a bracket that is not a single index is a category label.
    indices = {
        match[1]
        for match in SUBSCRIPT.finditer(text)
        if text[match.start() - 1] not in "[]" or re.fullmatch(r"[a-z\d]|.*[*/?].*", match[1])
    } - trace_indices
    has_marked_index = any(re.search(MARK, index) for index in indices)
    if has_marked_index or (indices and re.search(r"(?:^|[\s({/])[*?#%]", text)):
        yield ReviewReason("the judgement may depend on its indices", suggest_label=False)


def _check_brackets(text: str) -> Iterator[ReviewReason]:
    sentence = split_mark(text)[1]
    if re.search(r"\[[^\[\]]*(?:/|…|\.\.\.)[^\[\]]*\]|[^\W_]\[\w|\w\][^\W_A-Z]|\[[-+±]", sentence):
        yield ReviewReason("its square brackets may not mark constituents")
    elif match := re.search(r"\[([^\W\d]+)\]\s*$", sentence):
        yield ReviewReason(f"`[{match[1]}]` may be a remark or a transcription")


def _join_morphemes(text: str, gloss: str, lexicon: Lexicon) -> tuple[str, list[ReviewReason]]:
    """Remove a word's morpheme breaks if its token in `gloss` has the same break count."""
    mark, sentence = split_mark(text)
    tokens, gloss_tokens = sentence.split(), gloss.split()
    is_aligned = len(tokens) == len(gloss_tokens)
    reasons = []
    for index, token in enumerate(tokens):
        break_count = len(re.findall(r"(?<=\w)[-=](?=[\w∅])", token))
        if not break_count or re.fullmatch(r"\W*\w+(?:-[A-ZÀ-Þ][a-zß-ÿ]+)+\W*", token):
            continue
        joined_token = re.sub(r"[-=][Ø∅ø]\B|[-=][Øø]\b|(?<=\w)[-=](?=\w)", "", token)
        is_known = lexicon.contains_words(joined_token)
        gloss_token = gloss_tokens[index] if is_aligned else gloss
        if is_aligned and len(re.findall("[-=]", gloss_token)) == break_count:
            is_affixed = "=" not in token and re.search(r"[A-Z]{2}|\d", gloss_token)
            # A language without a word list has no spelling to check against but the source's.
            is_trusted = is_affixed or not lexicon
            if is_known or (is_trusted and lexicon.language not in HYPHENATED_CLITIC_LANGUAGES):
                tokens[index] = joined_token
                continue
        elif not re.search("[-=]", gloss_token) and not (
            is_known and re.search(r"-[a-zß-ÿ]", token)
        ):
            continue
        reasons.append(ReviewReason(f"the break in `{token}` may be spelling or a morpheme break"))
    prefix = text[: len(text) - len(sentence)] if mark else ""
    return prefix + " ".join(tokens), reasons[:1]
