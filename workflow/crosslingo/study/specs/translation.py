"""The specs of the stages that translate corpora and measure translation quality."""

from typing import Annotated, Literal

from crosslingo.study.base import EXCLUDE_FROM_HASH, hash_json
from crosslingo.study.config.corpus import Pairing
from crosslingo.study.config.translators import Translator
from crosslingo.study.specs.base import ArtifactRef, Spec, StoredModel, stored_as
from crosslingo.study.specs.corpora import Splits
from crosslingo.study.specs.language_models import LanguageModelRef

# Raise it when outputs are repaired or judged differently. That refreshes every translated corpus
# from the cache, which raising `TranslateSpec.version` would discard.
CHECKS_VERSION = 2


class ConvertSpec(Spec):
    stage = "convert"
    model: ArtifactRef = stored_as("model")

    @property
    def label(self) -> str:
        return self.model.label


class TranslatorSpec(StoredModel):
    """A translator with its model or table resolved, which determines every translation."""

    settings: Translator = stored_as("settings")
    source_language: str = stored_as("source")
    model: ArtifactRef | None = stored_as("model", None)
    table: ArtifactRef | None = stored_as("table", None)
    language_model: LanguageModelRef | None = stored_as("language_model", None)
    # `TranslateSpec.version`, from 2 on. A corpus's id omits its shards, but not its translators.
    output_version: int | None = stored_as("output_version", None)
    checks_version: int | None = stored_as("checks_version", None)

    @property
    def uses_endpoint(self) -> bool:
        return self.language_model is not None and self.language_model.download is None

    @property
    def is_web_service(self) -> bool:
        return self.uses_endpoint or self.settings.engine == "translate-shell"

    @property
    def cache_id(self) -> str:
        """The cache holds raw outputs, so it does not depend on `checks_version`."""
        fields = self.model_copy(update={"checks_version": None}).dump_hashed_fields()
        return f"cache/translations/{self.settings.engine}-{hash_json(fields)}"


class LanguageAssignment(StoredModel):
    """Which language each text of some splits is translated into."""

    splits: Splits = stored_as("splits")
    languages: tuple[str, ...] = stored_as("languages")
    pairing: Pairing = stored_as("pairing")
    seed: int = stored_as("seed")


class TestTexts(StoredModel):
    """The texts of `test_rows` that are in the translator's source language."""

    test_rows: ArtifactRef = stored_as("test_rows")


# An `ArtifactRef` is a table of references.
type TextOrigin = LanguageAssignment | TestTexts | ArtifactRef


class SentenceListSpec(Spec):
    """The texts that an assignment, or a table of references, needs in `target_languages`.

    It only saves time, so no other id includes it. Raise `CHECKS_VERSION` with its `version`.
    """

    stage = "sentences"
    origin: TextOrigin = stored_as("origin")
    source_language: str = stored_as("source_language")
    target_languages: tuple[str, ...] = stored_as("targets")


class TranslateSpec(Spec):
    """One shard of the texts that an assignment, or a table of references, needs."""

    stage = "translate"
    translator: TranslatorSpec = stored_as("translator")
    target_languages: tuple[str, ...] = stored_as("targets")
    origin: TextOrigin = stored_as("origin")
    shard_index: int = stored_as("shard", 0)
    shard_count: int = stored_as("shards", 1)
    # None for a single shard.
    sentence_list: Annotated[ArtifactRef | None, EXCLUDE_FROM_HASH] = stored_as("list", None)

    @property
    def label(self) -> str:
        return f"{self.translator.settings.engine} {self.shard_index + 1} of {self.shard_count}"

    @property
    def uses_endpoint(self) -> bool:
        return self.translator.uses_endpoint


# Sharding changes no translation.
type Shards = Annotated[tuple[ArtifactRef, ...], EXCLUDE_FROM_HASH]


class TranslatedCorpusSpec(Spec):
    stage = "corpus"
    assignment: LanguageAssignment = stored_as("assignment")
    source_language: str = stored_as("source_language")
    translators: dict[str, TranslatorSpec] = stored_as("translators")  # By target language.
    translations: Shards = stored_as("translations")

    @property
    def label(self) -> str:
        return f"{self.assignment.pairing} {len(self.assignment.languages)} languages"


class TranslatedTestSpec(Spec):
    """The inputs of translate-test: `rows` with each text in the model's training language."""

    stage = "translate_test"
    rows: ArtifactRef = stored_as("rows")
    translators: dict[str, TranslatorSpec] = stored_as("translators")  # By source language.
    translations: Annotated[dict[str, tuple[ArtifactRef, ...]], EXCLUDE_FROM_HASH] = stored_as(
        "translations"
    )


class QualitySpec(Spec):
    stage = "quality"
    translators: dict[str, TranslatorSpec] = stored_as("translators")  # By target language.
    translations: Shards = stored_as("translations")
    references: ArtifactRef = stored_as("references")
    tokenizer: Literal["script", "paper"] = stored_as("tokenizer")
