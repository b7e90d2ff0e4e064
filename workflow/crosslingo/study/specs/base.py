"""The base classes of specs, and references to files and to other results."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field

from crosslingo.study.base import EXCLUDE_FROM_HASH, FrozenModel, hash_json

HASH_VERSION = 2  # The store format that introduced this hashed form.


def stored_as(key: str, default: Any = ...) -> Any:
    """Declare a field's key in the store and in hashes, so that its Python name can change."""
    return Field(default, alias=key)


class StoredModel(FrozenModel):
    """A model that is written to the store. Each field is declared with `stored_as`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class FileRef(StoredModel):
    """A user's file or directory, identified by its content."""

    sha256: str = stored_as("sha256")
    path: Annotated[str, EXCLUDE_FROM_HASH] = stored_as("path")


class ArtifactRef(StoredModel):
    """A result in the store, or a file in it."""

    result_id: str = stored_as("result")
    file_name: str | None = stored_as("file", None)

    def __truediv__(self, file_name: str) -> ArtifactRef:
        return ArtifactRef(result_id=self.result_id, file_name=file_name)

    @property
    def label(self) -> str:
        return self.result_id.partition("/")[2].rpartition("-")[0]


def _find_result_ids(value: object) -> Iterator[str]:
    if isinstance(value, ArtifactRef):
        yield value.result_id
    elif isinstance(value, FrozenModel):
        yield from _find_result_ids([getattr(value, name) for name in type(value).model_fields])
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_result_ids(item)


class Spec(StoredModel):
    stage: ClassVar[str]
    version: ClassVar[int] = 1

    @property
    def label(self) -> str:
        """The readable part of the directory's name. It may depend on hashed fields only."""
        return self.stage

    @property
    def uses_endpoint(self) -> bool:
        """Whether the job sends requests to a language model's server."""
        return False

    @cached_property
    def result_id(self) -> str:
        label = re.sub(r"[^a-z0-9.]+", "-", self.label.lower())[:60].strip("-.")
        spec_hash = hash_json([HASH_VERSION, self.stage, self.version, self.dump_hashed_fields()])
        return f"{self.stage}/{label}-{spec_hash}"

    @property
    def dependencies(self) -> list[str]:
        return sorted(set(_find_result_ids(self)))
