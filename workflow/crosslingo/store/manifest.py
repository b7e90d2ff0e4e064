"""A result's manifest, which is written last and lists the hash of every output."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crosslingo.study.hashing import list_files

MANIFEST = "manifest.json"
# Snakemake deletes a job's declared output when the job starts or fails. This undeclared copy
# survives that, so a job whose result is finished only has to restore `MANIFEST`.
MANIFEST_BACKUP = ".sealed.json"


class Manifest(BaseModel, frozen=True, defer_build=True):
    format: int
    stage: str
    version: int
    spec: dict[str, Any]  # Not parsed, since its stage may have changed.
    libraries: dict[str, str]
    finished: str  # ISO 8601, in UTC.
    seconds: float
    threads: int
    metadata: dict[str, Any]  # `Store.read_metadata` parses it into the stage's type.
    files: dict[str, str]  # SHA-256 by relative path.
    removed_files: tuple[str, ...] = ()  # The keys of `files` that `clean` has deleted.

    @property
    def kept_files(self) -> dict[str, str]:
        return {name: value for name, value in self.files.items() if name not in self.removed_files}


def parse_manifest(path: Path) -> Manifest | None:
    """Return None if `path` is missing or invalid."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        return Manifest.model_validate_json(path.read_bytes())
    return None


def list_outputs(directory: Path) -> list[Path]:
    return [path for path in list_files(directory) if path != directory / MANIFEST]
