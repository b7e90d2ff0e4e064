"""BLEU and chrF against human translations."""

from collections.abc import Sequence
from typing import Any, Literal

from sacrebleu.metrics import BLEU, CHRF

from crosslingo.catalog.languages import get_language

# These scripts put no spaces between words. sacreBLEU's word tokenizers for Japanese and Korean
# need a dictionary to be installed, so those are scored by character too.
CHARACTER_TOKENIZED_SCRIPTS = ("Burmese", "Hangul", "Kanji-Kana", "Khmer", "Lao", "Thai")


def compute_quality_scores(
    translations: Sequence[str],
    references: Sequence[str],
    language: str,
    tokenizer: Literal["script", "paper"],
) -> dict[str, Any]:
    """Return `bleu` and `chrf` (0 to 100), and the `signature` that reproduces both."""
    bleu = BLEU(tokenize=_select_tokenizer(language, tokenizer), force=True)
    metrics = {"bleu": bleu, "chrf": CHRF()}
    scores = {
        name: metric.corpus_score(list(translations), [list(references)])
        for name, metric in metrics.items()
    }
    signatures = (f"{scores[name].name}|{metrics[name].get_signature()}" for name in metrics)
    return {name: score.score for name, score in scores.items()} | {
        "signature": " ".join(signatures)
    }


def _select_tokenizer(language: str, mode: str) -> str:
    script = get_language(language).script
    if script == "Chinese":
        return "zh"
    if mode == "paper" or script in ("Latin", "Cyrillic", "Greek"):
        return "13a"
    # 13a knows only ASCII's punctuation, and would leave `।` or `؟` attached to a word.
    return "char" if script in CHARACTER_TOKENIZED_SCRIPTS else "intl"
