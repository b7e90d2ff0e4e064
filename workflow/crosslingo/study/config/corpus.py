"""An entry of a section's `corpora`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from crosslingo.study.config.data import DataField, Dataset, wrap_language_paths
from crosslingo.study.config.types import LanguageCodes, Names, Sizes

Pairing = Literal["mixed", "same", "all"]


class Corpus(Dataset):
    """A corpus starts from files, `from` another corpus, from a `concat` of several, or from the
    section's `source`. The keys from `filter_languages` on then apply in the order shown."""

    parent: str | None = Field(default=None, alias="from")
    """The corpus to derive this one from."""
    concat: Names | None = None
    """Corpora to join, split by split. Beside a cross-validated one, the others only add training
    rows."""
    filter_languages: LanguageCodes | None = None
    """Keep only the rows in these languages."""
    per_language: bool = False
    """Make one corpus for each language, named `NAME-LANGUAGE`."""
    train_size: Sizes | None = None
    """Keep this many training rows, stratified by label. A larger sample holds the smaller one.
    A list is a learning curve, of corpora named `NAME-SIZE`."""
    languages: LanguageCodes | None = None
    """Machine-translate the rows into these languages: codes, or `xnli-15` and `cli-93`."""
    pairing: Pairing = "mixed"
    """`mixed` draws a language for each text of a row, `same` one for the row. `all` is the
    translate-train-all control: every training row in every language."""
    translators: Names | None = None
    """Replaces the section's list for this corpus."""
    train_from: DataField | None = None
    """With `pairing: same`: a multilingual table whose own text and labels are the training
    rows, in equal parts by language."""
    hold_out: LanguageCodes | None = None
    """Languages whose translated texts go back to the source language."""
    covered_by: str | None = None
    """Drop rows in languages that this catalogue encoder was not pretrained on."""
    drop_uncovered: Literal["either", "both"] = "either"
    """How many texts of a pair must be uncovered for it to be dropped."""

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if sum(map(bool, (self.has_files, self.parent, self.concat))) > 1:
            raise ValueError("give only one of `from`, `concat` and files")
        if not self.has_files and (keys := self.model_fields_set & {*Dataset.model_fields}):
            raise ValueError(f"`{min(keys)}` belongs to the corpus that names the files")
        keys = self.model_fields_set & {"pairing", "translators", "train_from"}
        if keys and not self.languages:
            raise ValueError(f"`{min(keys)}` needs the `languages` to translate into")
        if self.train_from and (self.pairing != "same" or self.train_size):
            raise ValueError("`train_from` needs `pairing: same`, and takes no `train_size`")
        if "drop_uncovered" in self.model_fields_set and not self.covered_by:
            raise ValueError("`drop_uncovered` needs `covered_by: ENCODER`")
        return self


CorpusField = Annotated[Corpus, BeforeValidator(wrap_language_paths)]
