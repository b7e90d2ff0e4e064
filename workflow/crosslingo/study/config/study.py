"""The top level of the study file."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from crosslingo.study.base import ConfigModel
from crosslingo.study.config.section import Section
from crosslingo.study.config.translators import Translator
from crosslingo.study.config.types import LanguageCodes, Name, Seed, Seeds
from crosslingo.study.tasks import load_tasks


class Encoder(ConfigModel):
    """A catalogue entry for a pretrained model."""

    model: str
    """A hub id or a directory."""
    revision: str | None = None
    """The commit or tag on the hub. Default: the latest, when it is first fetched."""
    million_parameters: PositiveInt = 560
    """Sizes the requests for time and memory."""
    languages: LanguageCodes | None = None
    """The languages that it was pretrained on, for `covered_by`."""
    prior_exposure: dict[str, str] = Field(default_factory=dict)
    """By task, a sentence on the related labelled data that it has already learnt from. The report
    shows it beside that task's comparisons."""
    optional: bool = False
    """If its directory is absent, leave its runs out and say so in the report."""
    where: str | None = None
    """Where to get an optional model."""


class Catalog(ConfigModel):
    """Additions to the catalogue. An entry replaces a built-in one of the same name."""

    encoders: dict[str, Encoder] = Field(default_factory=dict)
    """Encoders, by name."""
    translators: dict[str, Translator] = Field(default_factory=dict)
    """Translators, by name."""
    languages: LanguageCodes | None = None
    """Language codes of your own. ISO 639, BCP 47 and FLORES codes need no entry."""


class Study(ConfigModel):
    """A study: the keys below, and a [Section](#section) under the name of each of its tasks."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Section] = Field(init=False)

    name: Name
    """Outputs go to `results/<name>/`."""
    note: str | None = None
    """A remark for the top of the report."""
    seeds: Seeds = (0,)
    """Training seeds."""
    data_seed: Seed = 0
    """Alone decides samples, language draws and splits."""
    sample: Annotated[int, Field(ge=30)] | None = None
    """A smoke test: use at most this many examples of each split, and write the outputs to
    `results/<name>-sample/`."""
    hub_mirror: str | None = None
    """A directory in which hub ids are looked up first."""
    store: str = "results/store"
    """Where translations, models and predictions are kept."""
    compare_with: Literal["cross-language", "escola"] | None = None
    """Show this paper's figures beside the study's."""
    catalog: Catalog = Field(default_factory=Catalog)
    """Your own encoders, translators and languages."""

    @property
    def sections(self) -> dict[str, Section]:
        """By task, in the presets' order, so that reordering the file changes nothing."""
        sections = self.__pydantic_extra__
        return {name: sections[name] for name in load_tasks() if name in sections}

    @classmethod
    def list_keys(cls) -> list[str]:
        return [*super().list_keys(), *load_tasks()]

    @model_validator(mode="before")
    @classmethod
    def _drop_null_sections(cls, settings: object) -> object:
        """`--config nli=null` removes a section."""
        if not isinstance(settings, dict):
            return settings
        null_sections = {name for name in load_tasks() if settings.get(name) is None}
        return {key: value for key, value in settings.items() if key not in null_sections}

    @model_validator(mode="after")
    def _check_sections_and_name(self) -> Self:
        if not self.sections:
            raise ValueError(f"add a section for a task: {', '.join(load_tasks())}")
        if self.name.lower() == "store":
            raise ValueError("`results/store` is taken: choose another `name`")
        return self
