"""The specs of the stages that fetch and read what a study names."""

from typing import Literal

from crosslingo.study.specs.base import ArtifactRef, FileRef, Spec, StoredModel, stored_as

ROWS_FILE = "rows.parquet"


class DownloadSpec(Spec):
    """A model or data set, from the hub or from a directory."""

    stage = "download"
    kind: Literal["model", "dataset"] = stored_as("kind")
    origin: str | FileRef = stored_as("origin")
    revision: str | None = stored_as("revision", None)
    config: str | None = stored_as("config", None)
    split: str | None = stored_as("split", None)

    @property
    def label(self) -> str:
        name = self.origin.rpartition("/")[2] if isinstance(self.origin, str) else self.kind
        return f"{name} {self.split or ''}"


class Source(StoredModel):
    """A file or a downloaded data set, with the study's settings for reading it."""

    file: FileRef | ArtifactRef = stored_as("file")
    # The language of the rows that do not state theirs.
    language: str | None = stored_as("language", None)
    # Replaces the rows' own split: train, dev, test, matched or mismatched.
    split: str | None = stored_as("split", None)
    # The file's name without its suffix, where that marks the split of one of several files.
    name: str | None = stored_as("name", None)
    columns: dict[str, str | tuple[str, ...]] = stored_as("columns", {})
    labels: dict[str, str] = stored_as("labels", {})


class ReadSpec(Spec):
    """Files, validated and written to `ROWS_FILE` in one layout."""

    stage = "read"
    # A preset's name. None reads unlabelled parallel text, into a column for each language.
    task: str | None = stored_as("task")
    sources: tuple[Source, ...] = stored_as("sources")
    # Of rows that state their language, read only these. Default: all.
    languages: tuple[str, ...] | None = stored_as("languages", None)
    # Whether the languages must be translations of one another.
    is_parallel: bool = stored_as("parallel", False)
    group_by: str | None = stored_as("group_by", None)
    extra_columns: Source | None = stored_as("extra_columns", None)

    @property
    def label(self) -> str:
        return self.task or "parallel"
