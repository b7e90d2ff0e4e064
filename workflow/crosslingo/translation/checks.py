"""Detects failed translations without a reference translation."""

import re

import polars as pl

from crosslingo.catalog.languages import load_languages
from crosslingo.translation.escapes import has_escape_codes
from crosslingo.translation.length import compute_weighted_length, is_too_short

# An output that fails several checks is counted under the first.
_GENERAL_CHECKS = (
    "empty",
    "unknown_tokens",
    "escape_codes",
    "copied",
    "looping",
    "wrong_script",
    "too_short",
)
# The others are in `reply_checks`, and apply only to a prompted language model.
CHECKS = (*_GENERAL_CHECKS, "refusal", "commentary", "wrong_language", "answered")

# Ends the output of a model that reached its maximum length before the EOS token.
UNFINISHED_MARKER = "<unfinished>"

_UNKNOWN_TOKEN_PATTERN = r"<unk>|<pad>|</?s>|<extra_id_\d+>|⁇|\ufffd"
# Catalogue script names that differ from Unicode's, mapped to their Unicode scripts.
_UNICODE_SCRIPTS = frozendict(
    {
        "Burmese": ["Myanmar"],
        "Chinese": ["Han"],
        "Eastern-Nagari": ["Bengali"],
        "Ge'ez": ["Ethiopic"],
        "Kanji-Kana": ["Han", "Hiragana", "Katakana"],
        "Odia": ["Oriya"],
    }
)
_SECOND_SCRIPT = frozendict(sr=["Latin"], uz=["Cyrillic"])
# A word four times in a row, or a phrase three times.
_REPETITION_PATTERN = re.compile(r"(.{2,11}?)\1{3,}|(.{12,80}?)\2{2,}")

_TEXT, _OUTPUT = pl.col("text"), pl.col("output")


def find_problems(pairs: pl.DataFrame, source: str, target: str) -> pl.Series:
    """Return the name of the first check that each (`text`, `output`) row fails, or null."""
    text_size, output_size, is_copy = pl.col("text_size"), pl.col("output_size"), pl.col("is_copy")
    measured_pairs = pairs.select(
        _TEXT,
        _OUTPUT,
        text_size=compute_weighted_length(_TEXT),
        output_size=compute_weighted_length(_OUTPUT),
        is_copy=_strip_case_and_punctuation(_TEXT) == _strip_case_and_punctuation(_OUTPUT),
    )
    alphanumeric = r"[\p{L}\p{N}]"
    failure_conditions = {
        "empty": (_OUTPUT == "")
        | (_TEXT.str.contains(alphanumeric) & ~_OUTPUT.str.contains(alphanumeric)),
        "unknown_tokens": _OUTPUT.str.contains(_UNKNOWN_TOKEN_PATTERN)
        & ~_TEXT.str.contains(_UNKNOWN_TOKEN_PATTERN),
        "escape_codes": has_escape_codes(_TEXT, _OUTPUT),
        "copied": is_copy & _is_prose(_TEXT),
        "looping": pl.lit(_detect_loops(measured_pairs))
        | (output_size > 3 * text_size + 60)
        | _OUTPUT.str.ends_with(UNFINISHED_MARKER),
        "wrong_script": ~is_copy & _is_wrong_script(target),
        "too_short": is_too_short(_TEXT, _OUTPUT, source, target),
    }
    first_failure = pl.coalesce(
        pl.when(failure_conditions[name]).then(pl.lit(name)) for name in _GENERAL_CHECKS
    )
    return measured_pairs.select(problem=first_failure).to_series()


def _strip_case_and_punctuation(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"\W+", "")


def _is_prose(text: pl.Expr) -> pl.Expr:
    """Return false for a name, a number or an interjection, which a translation may copy."""
    common_word = r" [\p{Ll}\p{Lo}]"
    return text.str.contains(rf"{common_word}.*({common_word}|[.?!]$)|(\p{{L}}\S* ){{5}}")


def _is_wrong_script(target: str) -> pl.Expr:
    if (language := load_languages().get(target)) is None:
        return pl.lit(False)
    scripts = _UNICODE_SCRIPTS.get(language.script, [language.script])
    target_scripts = "".join(
        rf"\p{{{script}}}" for script in scripts + _SECOND_SCRIPT.get(target, [])
    )
    foreign_letter = rf"[\p{{L}}--[{target_scripts}]]"
    # Names often keep their own script, so capitalised words count only where nothing else is left.
    without_names = _OUTPUT.str.replace_all(rf"[\p{{Lu}}--[{target_scripts}]]{foreign_letter}*", "")
    is_mostly_foreign = without_names.str.count_matches(foreign_letter) > 0.5 * pl.col(
        "output_size"
    )
    return is_mostly_foreign | (
        _OUTPUT.str.contains(foreign_letter) & ~_OUTPUT.str.contains(f"[{target_scripts}]")
    )


def _detect_loops(measured_pairs: pl.DataFrame) -> pl.Series:
    """Flag the outputs that have far longer repetitions than their source text."""
    # Searching for repeats is slow, so only long or low-diversity outputs are searched.
    words = _OUTPUT.str.split(" ").list
    candidates = measured_pairs.with_row_index().filter(
        (pl.col("output_size") > 2 * pl.col("text_size")) | (words.n_unique() < 0.75 * words.len())
    )
    indices = [
        index
        for index, text, output in candidates.select("index", _TEXT, _OUTPUT).iter_rows()
        if _measure_longest_repetition(output) > 3 * _measure_longest_repetition(text) + 12
    ]
    return pl.repeat(False, measured_pairs.height, eager=True).scatter(indices, True)


def _measure_longest_repetition(text: str) -> int:
    """Return the length in characters of the longest run of repeated words."""
    words = " ".join(re.findall(r"[^\s\d,.;:!?-]+", text.lower())) + " "
    return max((len(run[0]) for run in _REPETITION_PATTERN.finditer(words)), default=0)
