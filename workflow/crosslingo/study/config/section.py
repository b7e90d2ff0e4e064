"""The section of one task. Every task has this schema; the section's name selects its preset."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from crosslingo.study.base import DISTINCT, ONE_OR_MORE, ConfigModel
from crosslingo.study.config.corpus import CorpusField
from crosslingo.study.config.data import DataField, DatasetField, GoldField
from crosslingo.study.config.language_models import LanguageModel
from crosslingo.study.config.systems import Checkpoint, Comparison, Run
from crosslingo.study.config.types import (
    BARE_PATH,
    FoldCount,
    LanguageCode,
    LanguageCodes,
    Name,
    Names,
)
from crosslingo.study.tasks import Metric


class MaxRows(ConfigModel):
    """Sizes of seeded samples of what is read. An example counts once, in however many languages.
    A larger sample holds the smaller one."""

    train: PositiveInt | None = None
    """Training examples, or all the examples of a cross-validated corpus."""
    dev: PositiveInt | None = None
    """Examples of a predefined dev split."""
    test: PositiveInt | None = None
    """Examples of a predefined test split."""
    matched: PositiveInt | None = None
    """Examples of `matched`: dev and test together."""
    mismatched: PositiveInt | None = None
    """Examples of the second test set."""
    gold: PositiveInt | None = None
    """Gold examples."""


class Section(ConfigModel):
    """The corpora and systems of one task."""

    metric: Metric | None = None
    """Selects the epoch and leads the report. Default: `accuracy`, or `mcc` for `acceptability`."""
    corpora: dict[Name, CorpusField] = Field(default_factory=dict)
    """The corpora, by name."""
    runs: tuple[Run, ...] = ()
    """What to fine-tune."""
    checkpoints: Annotated[tuple[Annotated[Checkpoint, BARE_PATH], ...], ONE_OR_MORE] = ()
    """Fine-tuned models to score as they are."""
    language_models: Annotated[tuple[LanguageModel, ...], ONE_OR_MORE] = ()
    """Language models to score by likelihood or by prompting."""
    comparisons: tuple[Comparison, ...] = ()
    """The comparisons that lead the report. Default: those that the study's design implies."""

    corpus: DatasetField | None = None
    """The short way to give a single corpus, which is named `in-domain`."""
    folds: FoldCount | None = None
    """The `folds` of `corpus`."""
    out_of_domain: DataField | None = None
    """Rows from other sources than `corpus`, for both out-of-domain protocols."""
    source: DatasetField | None = None
    """What an entry of `corpora` starts from if it names no files, `from` or `concat`."""
    source_language: LanguageCode = "en"
    """The language of `source`, and of any other rows to translate that state none."""
    language: LanguageCode | None = None
    """The default `language` of every corpus but `source`."""

    max_rows: MaxRows = Field(default_factory=MaxRows)
    """Sample the data."""
    overlap: Literal["drop", "keep"] = "drop"
    """`drop` leaves no example (for `nli`, no premise) both in a test set and in the rows that a
    model learns from. It also keeps near-duplicates, which differ by one word, in one fold.
    `keep` ignores overlap."""
    group_by: str | None = None
    """A column whose equal values, such as minimal pairs, stay in one split wherever crosslingo
    makes the split. Default: the `group` column, if there is one."""
    split_by: Literal["premise", "row"] = "premise"
    """`premise` keeps each group together when `matched` is divided into dev and test."""
    swap_halves: bool = True
    """In cross-validation, also select an epoch on the test half and score it on the dev half, so
    that every row is tested once."""

    translators: Names | None = None
    """For each language, the first that covers it is used."""
    gold: GoldField | None = None
    """Human translations of one test set, for the grid, the transfer table and BLEU."""
    gold_languages: LanguageCodes | None = None
    """Languages of the grid. Default: those of the study's translated corpora that the gold set
    has; all of the gold set's if nothing is translated."""
    transfer_splits: Annotated[tuple[Literal["dev", "test"], ...], ONE_OR_MORE, DISTINCT] = (
        "test",
    )
    """The gold splits of the transfer table."""
    parallel: DataField | None = None
    """Reference translations for BLEU and chrF, in place of the gold set's."""
    bleu_tokenizer: Literal["script", "paper"] = "script"
    """`script` fits each language's script; `paper` is 13a, and zh for Chinese."""
    annotations: str | None = None
    """A directory of filled sheets from `crosslingo annotate`. Their key is beside it."""

    category_names: dict[str, str] = Field(default_factory=dict)
    """Names to show beside numbered categories and sub-types."""
    frequency_list: str | None = None
    """A file of words, commonest first or with counts, in place of wordfreq."""

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if not (self.corpus or self.corpora):
            raise ValueError("add `corpus: FILE`, or an entry under `corpora`")
        for key in ("corpus", "source"):
            if (dataset := getattr(self, key)) and not dataset.has_files:
                raise ValueError(f"`{key}` needs a `path`, or a file for each split")
        for key in ("folds", "out_of_domain"):
            if getattr(self, key) and not self.corpus:
                raise ValueError(f"`{key}` here applies to `corpus`, which is not given")
        return self
