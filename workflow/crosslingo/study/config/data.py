"""How a study names its files and hub data sets."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from crosslingo.study.base import ONE_OR_MORE, ConfigModel
from crosslingo.study.config.types import FoldCount, LanguageCode, wrap_path

SPLIT_KEYS = ("train", "dev", "test", "matched", "mismatched")

Paths = Annotated[tuple[str, ...], ONE_OR_MORE, Field(min_length=1)] | dict[LanguageCode, str]


class Layout(ConfigModel):
    columns: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    """Our column name to the file's, where it is not recognised: `{text: Frase}`."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The file's label to ours, or to `drop`: `{0: entailment}`."""
    config: str | None = None
    """The configuration of a hub data set. `{language}` stands for each of `filter_languages`."""
    revision: str | None = None
    """The commit or tag of a hub data set."""

    def apply_defaults(self, data: Data) -> Data:
        """Return `data` with this layout's values as defaults for its unset fields."""
        return data.model_copy(
            update={
                "columns": self.columns | data.columns,
                "labels": self.labels | data.labels,
                "config": data.config or self.config,
                "revision": data.revision or self.revision,
            }
        )


class Data(Layout):
    """One table. A bare string stands for its `path`."""

    path: Paths
    """A hub id, a file, a list of files, or a file for each language."""
    split: str | None = None
    """The split of a hub data set."""


def _is_language_key(key: object) -> bool:
    return key != "dev" and bool(re.fullmatch(r"\w{1,3}(_\w{2,4})?(-.*)?", str(key)))


def wrap_language_paths(value: Any) -> Any:
    """Move `{en: FILE, de: FILE}` under `path`, and keep the other keys beside it."""
    if not isinstance(value, dict) or "path" in value:
        return wrap_path(value)
    paths = {key: path for key, path in value.items() if _is_language_key(key)}
    other_keys = {key: item for key, item in value.items() if key not in paths}
    return {"path": paths, **other_keys} if paths else value


DataField = Annotated[Data, BeforeValidator(wrap_language_paths)]


class Dataset(Layout):
    """Labelled rows in files or on the hub. A bare string stands for `path`."""

    path: Paths | None = None
    """A hub id, a file, a list of files, or a file for each language. `{language}` and `{split}`
    in a path match any language code, and train, dev or test."""
    split: str | None = None
    """Read only this split of a hub data set."""
    train: DataField | None = None
    """The training rows."""
    dev: DataField | None = None
    """The rows that select the epoch and the settings. Default: a tenth of the training rows."""
    test: DataField | None = None
    """The rows to score on."""
    matched: DataField | None = None
    """In place of `dev` and `test`: rows to divide 70-30 between the two."""
    mismatched: DataField | None = None
    """A second test set."""
    language: LanguageCode | None = None
    """The language of the rows that do not state theirs."""
    folds: FoldCount | None = None
    """Cross-validate all the rows, ignoring their own split. Data with no labelled test rows gets
    five folds by default."""
    extra_columns: DataField | None = None
    """A file whose columns, such as phenomena, are joined to the rows by id."""

    @property
    def has_files(self) -> bool:
        return any(getattr(self, key) for key in ("path", *SPLIT_KEYS))

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        if self.matched and (self.dev or self.test):
            raise ValueError("`matched` is divided into dev and test, so give it or them")
        if (self.matched or self.mismatched) and not (self.train or self.path):
            raise ValueError("`matched` and `mismatched` need `train: FILE`")
        return self


DatasetField = Annotated[Dataset, BeforeValidator(wrap_language_paths)]


class Gold(Layout):
    """Human translations of the same examples. A single table stands for `test`."""

    test: DataField
    """The examples of the grid and of BLEU."""
    dev: DataField | None = None
    """More examples for the transfer table. Default: a hub data set's validation split."""


def _wrap_test_split(value: Any) -> Any:
    has_splits = isinstance(value, Gold) or (isinstance(value, dict) and {"test", "dev"} & {*value})
    return value if has_splits else {"test": value}


GoldField = Annotated[Gold, BeforeValidator(_wrap_test_split)]
