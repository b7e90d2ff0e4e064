"""Creates the backend that a translator's settings describe."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from crosslingo.study.config.translators import Command, NeuralTranslator, Translator
from crosslingo.translation.backend import TranslationBackend
from crosslingo.translation.commands import COMMAND_BACKENDS
from crosslingo.translation.lookup import TranslationTable
from crosslingo.translation.neural import CTranslate2Backend


def create_backend(
    settings: Translator,
    source_language: str,
    *,
    model_directory: Path | None = None,
    table: pl.LazyFrame | None = None,
    threads: int,
) -> TranslationBackend | TranslationTable:
    """`model_directory` holds a converted model; `table` has a text column per language code.

    No model is loaded and no process is started until a sentence is missing from the cache.
    """
    if isinstance(settings, Command):
        return COMMAND_BACKENDS[settings.engine](settings, source_language)
    if isinstance(settings, NeuralTranslator):
        assert model_directory is not None
        return CTranslate2Backend(settings, source_language, model_directory, threads)
    assert table is not None
    return TranslationTable(table, source_language)


def check_backend_installed(
    settings: Translator, source_language: str, targets: Iterable[str]
) -> None:
    """Raise `UserError` if the translator's executable or a language pair is not installed."""
    if isinstance(settings, Command):
        COMMAND_BACKENDS[settings.engine](settings, source_language).check_installed(targets)
