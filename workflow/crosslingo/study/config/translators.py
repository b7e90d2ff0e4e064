"""A translator's settings, and which languages it covers."""

from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, TypeAdapter, model_validator

from crosslingo.catalog.entries import read_entries
from crosslingo.catalog.languages import get_language
from crosslingo.study.base import EXCLUDE_FROM_HASH, ConfigModel
from crosslingo.study.config.language_models import ModelSource
from crosslingo.study.config.types import FALSE_IS_NO, LanguageCode, LanguageCodes

T5_TARGETS = ("de", "fr", "ro")


EngineCode = Annotated[str, StringConstraints(pattern=r"^\w[\w ()-]*$"), FALSE_IS_NO]


class _Translator(ConfigModel):
    languages: Annotated[LanguageCodes | None, EXCLUDE_FROM_HASH] = None
    """Translate into these languages only. By default, into all that the engine has a code for."""
    sources: Annotated[LanguageCodes | None, EXCLUDE_FROM_HASH] = None
    """Translate from these languages only."""
    licence: Annotated[str | None, EXCLUDE_FROM_HASH] = None
    """The terms that bind the translations, for the report and an exported corpus's card."""

    def covers(self, source: str, target: str) -> bool:
        return (
            source != target
            and (self.sources is None or source in self.sources)
            and (self.languages is None or target in self.languages)
        )


class _MachineTranslator(_Translator):
    codes: dict[LanguageCode, EngineCode] = Field(default_factory=dict)
    """The engine's own code for a language, where the catalogue lacks it or has another:
    `{lb: ltz_Latn}`. For T5 it is the language's English name."""

    def get_code(self, language: str) -> str:
        """Return the engine's code for `language`, or an empty string if it is unsupported."""
        return self.codes.get(language) or self._get_default_code(language)

    def _get_default_code(self, language: str) -> str:
        raise NotImplementedError

    def covers(self, source: str, target: str) -> bool:
        return super().covers(source, target) and bool(
            self.get_code(source) and self.get_code(target)
        )


def _look_up_language(language: str, column: str) -> str:
    return str(getattr(get_language(language), column))


class NeuralTranslator(_MachineTranslator):
    """A translation model, run by CTranslate2."""

    engine: Literal["t5", "nllb", "m2m100", "madlad", "marian"]
    """The model's family, which decides how it is told the languages."""
    model: Annotated[str, EXCLUDE_FROM_HASH]
    """A hub id or a Transformers directory. `{source}` and `{target}` stand for language codes, for
    Marian's one model a pair."""
    revision: Annotated[str | None, EXCLUDE_FROM_HASH] = None
    """The hub commit, branch or tag."""
    beam: int = Field(default=4, ge=1, le=16)
    """The width of the beam search; 1 is greedy."""
    compute_type: Literal["int8", "float32"] = "int8"
    """The precision. On a GPU, `int8` stands for half precision."""

    @model_validator(mode="after")
    def _check_marian_languages(self) -> Self:
        if self.engine == "marian" and "{target}" not in self.model and self.languages is None:
            raise ValueError(
                "a Marian model knows only some languages. List them under `languages`, "
                "or put `{target}` in `model`."
            )
        return self

    def _get_default_code(self, language: str) -> str:
        if self.engine == "marian":
            return language
        return _look_up_language(language, "name" if self.engine == "t5" else self.engine)

    def covers(self, source: str, target: str) -> bool:
        if self.engine == "t5":
            # T5 accepts any language's name, but answers in German to those it was not trained on.
            is_trained_direction = source in (self.sources or ["en"]) and target in (
                self.languages or T5_TARGETS
            )
            return is_trained_direction and super().covers(source, target)
        return super().covers(source, target)

    def get_model_name(self, source: str, target: str) -> str:
        return self.model.replace("{source}", source).replace("{target}", target)


class Command(_MachineTranslator):
    """A translation program on the PATH."""

    engine: Literal["apertium", "translate-shell"]
    """Apertium works offline. translate-shell sends the text to Google Translate."""
    requests_per_minute: Annotated[float | None, EXCLUDE_FROM_HASH] = Field(default=None, gt=0)
    """The most calls that a job makes in a minute. By default, 30 for translate-shell and no limit
    for Apertium."""
    retries: Annotated[int, EXCLUDE_FROM_HASH] = Field(default=5, ge=0, le=12)
    """How often a failed call is made again, each time after twice the wait."""

    @model_validator(mode="after")
    def _check_apertium_languages(self) -> Self:
        if self.engine == "apertium" and self.languages is None:
            raise ValueError("list the languages of your Apertium pairs under `languages`.")
        return self

    def _get_default_code(self, language: str) -> str:
        if self.engine == "apertium":
            # Both name a language by its ISO 639-3 code.
            return _look_up_language(language, "nllb").partition("_")[0]
        return _look_up_language(language, "google")


class PromptedTranslator(_MachineTranslator, ModelSource):
    """A language model, local or at an endpoint, that is prompted to translate."""

    engine: Literal["language-model"]
    """Selects this kind of translator."""
    template: Annotated[str, Field(pattern=r"\{text\}")] = (
        "Translate this text from {source} to {target}. Reply with the translation only.\n\n"
        "{source}: {text}\n{target}:"
    )
    """The prompt. `{source}` and `{target}` are the languages' English names, or their `codes`."""
    max_output_tokens: PositiveInt = 512
    """The length limit of a reply. A reasoning model needs thousands."""

    def _get_default_code(self, language: str) -> str:
        return _look_up_language(language, "name")


class Table(_Translator):
    """Existing translations, looked up by their source text."""

    engine: Literal["table"]
    """Selects this kind of translator."""
    path: Annotated[str | dict[LanguageCode, str], EXCLUDE_FROM_HASH]
    """A hub id, a file with a column for each language, or `{language: file}` for files that are
    aligned line by line. The source language must be among them."""
    split: Annotated[str | None, EXCLUDE_FROM_HASH] = None
    """The split of a hub data set."""
    languages: Annotated[LanguageCodes, EXCLUDE_FROM_HASH]
    """The languages that the table holds."""


Translator = Annotated[
    NeuralTranslator | Command | PromptedTranslator | Table, Field(discriminator="engine")
]


@cache
def load_catalog_translators() -> dict[str, Translator]:
    return TypeAdapter(dict[str, Translator]).validate_python(read_entries("translators"))
