"""Translates texts through the cache, checks the outputs, and retries each failure once."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from crosslingo.errors import UserError
from crosslingo.progress import track_progress
from crosslingo.translation.backend import TranslationBackend
from crosslingo.translation.cache import CacheMissError, TranslationCache
from crosslingo.translation.checks import find_problems
from crosslingo.translation.escapes import decode_escapes
from crosslingo.translation.lookup import TranslationTable
from crosslingo.translation.text import get_sentence_separator, normalize_whitespace

_TEXT, _PROBLEM, _RETRIED = pl.col("text"), pl.col("problem"), pl.col("retried")
_HAS_LETTERS = _TEXT.str.contains(r"\p{L}")


def translate_texts(
    backend: TranslationBackend | TranslationTable,
    texts: Sequence[str],
    target: str,
    cache_directory: Path,
    *,
    cache_only: bool = False,
) -> pl.DataFrame:
    """Return a row per distinct text, in order: `source`, `translation`, `problem`, `retried`.

    If a translation fails a check, it is null and `problem` names the check. `cache_directory` is
    specific to the backend and source language. With `cache_only`, raise `CacheMissError` instead
    of calling the backend, so that no model is loaded and no request is sent.
    """
    if isinstance(backend, TranslationTable):
        rows = _normalize_texts(texts)
        outputs = backend.get_outputs(rows["text"], target).with_columns(retried=False)
        checked_outputs = _check_outputs(outputs, backend.source_language, target)
        return _join_translations(rows, _select_outputs(checked_outputs)).drop("text")

    segments = _split_texts(backend, texts)
    translator = _CachedTranslator(backend, target, cache_directory, cache_only)
    outputs = translator.translate_segments(_select_translatable(segments))
    joined_translation = pl.col("translation").str.join(
        get_sentence_separator(target), ignore_nulls=False
    )
    return (
        _join_translations(segments, outputs)
        .group_by("source", maintain_order=True)
        .agg(joined_translation, _PROBLEM.drop_nulls().first(), _RETRIED.any())
    )


def list_segments(backend: TranslationBackend, texts: Sequence[str]) -> list[str]:
    """List the distinct inputs that `backend` needs to translate `texts` with an empty cache."""
    return _select_translatable(_split_texts(backend, texts)).to_list()


def _normalize_texts(texts: Sequence[str]) -> pl.DataFrame:
    sources = pl.Series("source", texts, pl.String).unique(maintain_order=True)
    return pl.DataFrame({"source": sources, "text": normalize_whitespace(sources)})


def _split_texts(backend: TranslationBackend, texts: Sequence[str]) -> pl.DataFrame:
    rows = _normalize_texts(texts)
    segments = [backend.split_text(text) or [text] for text in rows["text"]]
    return rows.with_columns(text=pl.Series(segments, dtype=pl.List(pl.String))).explode("text")


def _select_translatable(segments: pl.DataFrame) -> pl.Series:
    return segments.filter(_HAS_LETTERS)["text"].unique(maintain_order=True)


def _check_outputs(outputs: pl.DataFrame, source: str, target: str) -> pl.DataFrame:
    """Decode escapes in each `output`, and add the `problem` column."""
    decoded_outputs = list(map(decode_escapes, outputs["text"], outputs["output"], strict=True))
    outputs = outputs.with_columns(output=pl.Series(decoded_outputs, dtype=pl.String))
    return outputs.with_columns(find_problems(outputs, source, target))


def _select_outputs(checked_outputs: pl.DataFrame) -> pl.DataFrame:
    """Keep, for each text, the oldest output that passes the checks, or else its last failure."""
    failed_outputs = checked_outputs.filter(_PROBLEM.is_not_null()).sort(
        _RETRIED, descending=True, maintain_order=True
    )
    return pl.concat([checked_outputs.filter(_PROBLEM.is_null()), failed_outputs]).unique(
        "text", keep="first"
    )


def _join_translations(rows: pl.DataFrame, outputs: pl.DataFrame) -> pl.DataFrame:
    """Add each text's translation or problem. A text without letters is its own translation."""
    output = pl.col("output")
    is_valid = output.is_not_null() & _PROBLEM.is_null()
    return rows.join(outputs, on="text", how="left", maintain_order="left").select(
        "source",
        "text",
        translation=pl.when(is_valid).then(output).when(~_HAS_LETTERS).then(_TEXT),
        problem=pl.when(~is_valid & _HAS_LETTERS).then(_PROBLEM.fill_null("empty")),
        retried=_RETRIED.fill_null(False),
    )


def _exclude_texts(texts: pl.Series, excluded: pl.DataFrame) -> pl.Series:
    return texts.filter(~texts.is_in(excluded["text"].implode()))


def _count_characters(texts: Iterable[str]) -> int:
    """Return the total length of `texts`: the progress unit, since long texts go first."""
    return sum(map(len, texts))


class _CachedTranslator:
    """A backend and its cache for one target language."""

    def __init__(
        self, backend: TranslationBackend, target: str, cache_directory: Path, cache_only: bool
    ) -> None:
        self._backend, self._target, self._cache_only = backend, target, cache_only
        self._cache = TranslationCache(cache_directory / target)
        self._is_permanent_failure = (
            _PROBLEM.eq_missing("unknown_tokens") & ~_RETRIED & (not backend.retries_unknown_tokens)
        )

    def translate_segments(self, texts: pl.Series) -> pl.DataFrame:
        outputs = self._cache.get_outputs(texts)
        if len(uncached_texts := _exclude_texts(texts, outputs)):
            cached_count = _count_characters(texts) - _count_characters(uncached_texts)
            self._fill_cache(uncached_texts.to_list(), is_retry=False, cached_count=cached_count)
            outputs = self._cache.get_outputs(texts)
        selected_outputs = self._select_checked_outputs(outputs)
        is_final = _PROBLEM.is_null() | _RETRIED | self._is_permanent_failure
        if not len(failed_texts := _exclude_texts(texts, selected_outputs.filter(is_final))):
            return selected_outputs
        self._fill_cache(failed_texts.to_list(), is_retry=True)
        retried_outputs = self._select_checked_outputs(self._cache.get_outputs(failed_texts))
        # A retry with empty output is not cached, but it still counts as a retry.
        retried_outputs = (
            failed_texts.to_frame()
            .join(retried_outputs, "text", "left")
            .with_columns(retried=_RETRIED.fill_null(True) | _PROBLEM.is_not_null())
        )
        return pl.concat(
            [selected_outputs.join(retried_outputs, on="text", how="anti"), retried_outputs]
        )

    def _select_checked_outputs(self, outputs: pl.DataFrame) -> pl.DataFrame:
        processed_outputs = [
            self._backend.postprocess_output(text, output, self._target)
            for text, output in outputs.select("text", "output").iter_rows()
        ]
        outputs = outputs.with_columns(output=pl.Series(processed_outputs, dtype=pl.String))
        checked_outputs = _check_outputs(outputs, self._backend.source_language, self._target)
        backend_problems = [
            self._backend.find_problem(text, output, self._target)
            for text, output in checked_outputs.select("text", "output").iter_rows()
        ]
        priority_problem = pl.when(_PROBLEM.is_in(["empty", "unknown_tokens"])).then(_PROBLEM)
        checked_outputs = checked_outputs.with_columns(
            problem=pl.coalesce(
                priority_problem, pl.Series(backend_problems, dtype=pl.String), _PROBLEM
            )
        )
        # The cache may hold a retry that avoided the unknown token by generating another letter.
        is_invalid_retry = _RETRIED & self._is_permanent_failure.any().over("text")
        return _select_outputs(checked_outputs.filter(~is_invalid_retry))

    def _fill_cache(self, texts: list[str], *, is_retry: bool, cached_count: int = 0) -> None:
        if self._cache_only:
            raise CacheMissError(f"{self._cache.directory} lacks {len(texts):,} translations.")
        action = "Retrying" if is_retry else "Translating"
        title = f"{action} {self._backend.source_language} to {self._target}"
        character_count = cached_count + _count_characters(texts)
        with (
            self._cache,
            track_progress(title, character_count, "characters", cached_count) as advance,
        ):
            for batch in self._backend.translate_batches(texts, self._target, is_retry):
                self._cache.add_batch([(text, output.strip()) for text, output in batch], is_retry)
                if not batch[-1][1].strip():
                    self._check_backend_health(texts)
                advance(_count_characters(text for text, _ in batch))

    def _check_backend_health(self, texts: list[str]) -> None:
        """Raise `UserError` if the backend returns empty output for every probe."""
        backend, cached_text = self._backend, self._cache.get_latest_text()
        probes = [cached_text] if cached_text else [texts[0], texts[len(texts) // 2], texts[-1]]
        outputs = (
            batch[0][1]
            for probe in dict.fromkeys(probes)
            for batch in backend.translate_batches([probe], self._target, False)
        )
        if not any(output.strip() for output in outputs):
            details = f" Its last error: {backend.stderr_tail}" if backend.stderr_tail else ""
            raise UserError(
                f"The translator returns only empty output from {backend.source_language} to "
                f"{self._target}. If it is an online service, it may be rate-limiting: wait, or "
                "lower `requests_per_minute`. Then run again; every translation so far is cached "
                f"in {self._cache.directory}.{details}"
            )
