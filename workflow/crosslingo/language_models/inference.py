"""Runs a language model over many rows, through the response cache and in constant memory."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from crosslingo.language_models.cache import ResponseCache, compute_key
from crosslingo.language_models.endpoint import Endpoint
from crosslingo.language_models.local import LocalModel
from crosslingo.language_models.prompts import Prompt, Texts
from crosslingo.progress import track_progress

ROWS_PER_CHUNK = 512


@dataclass(frozen=True)
class LabelScores:
    # Rows by labels. A row is NaN if its prompt is too long or its reply cannot be parsed.
    log_likelihoods: np.ndarray
    too_long_count: int
    unparsed_count: int = 0


def score_sentences(
    model: LocalModel, sentences: Sequence[str], cache_directory: Path
) -> np.ndarray:
    """Return a row per sentence: its log-probability and token count, or NaN if it is too long."""
    cache = ResponseCache(cache_directory / "sentences")
    return _compute_through_cache(model.score_sentences, sentences, cache, column_count=2)


def score_labels(
    model: LocalModel, prompt: Prompt, rows: Sequence[Texts], cache_directory: Path
) -> LabelScores:
    """Score each label's word as the reply to each row's prompt."""
    words = list(prompt.label_words.values())

    def score_chunk(chunk: Sequence[Texts]) -> list[list[float] | None]:
        return model.score_replies(list(map(prompt.build_conversation, chunk)), words)

    cache = ResponseCache(cache_directory / compute_key([asdict(prompt), words]))
    scores = _compute_through_cache(score_chunk, rows, cache, len(words))
    return LabelScores(scores, too_long_count=int(np.isnan(scores[:, 0]).sum()))


def generate_labels(
    endpoint: Endpoint, prompt: Prompt, rows: Sequence[Texts], max_tokens: int
) -> LabelScores:
    """Parse a generated reply for each row. The parsed label has probability 1."""
    labels, distinct_rows = list(prompt.label_words), list(dict.fromkeys(rows))
    conversations = map(prompt.build_conversation, distinct_rows)
    replies = {}
    with track_progress(f"Prompting {endpoint.model}", len(distinct_rows), "rows") as advance:
        for index, reply in endpoint.generate_replies(conversations, max_tokens):
            replies[distinct_rows[index]] = reply
            advance(1)
    scores = np.full((len(rows), len(labels)), np.nan)
    for row_scores, texts in zip(scores, rows, strict=True):
        if (reply := replies[texts]) and (
            parsed_label := prompt.parse_label(reply.text)
        ) is not None:
            row_scores[:] = [0 if label == parsed_label else -np.inf for label in labels]
    too_long_count = sum(replies[texts] is None for texts in rows)
    return LabelScores(scores, too_long_count, int(np.isnan(scores[:, 0]).sum()) - too_long_count)


def _compute_through_cache[Row: (str, Texts)](
    compute: Callable[[Sequence[Row]], Sequence[Any]],
    rows: Sequence[Row],
    cache: ResponseCache,
    column_count: int,
) -> np.ndarray:
    # Sorted, so that rows with a common prefix are in the same chunk.
    uncached_rows = sorted({row for row in rows if compute_key(row) not in cache})
    with track_progress("Scoring", len(uncached_rows), "rows") as advance:
        for chunk in batched(uncached_rows, ROWS_PER_CHUNK, strict=False):
            cache.add_entries(dict(zip(map(compute_key, chunk), compute(chunk), strict=True)))
            advance(len(chunk))
    scores = np.empty((len(rows), column_count))
    for index, row in enumerate(rows):
        scores[index] = cache[compute_key(row)] or np.nan
    return scores
