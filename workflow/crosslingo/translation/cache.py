"""The cache of raw translation outputs, shared by jobs that may run concurrently and be killed."""

import hashlib
import io
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import polars as pl

from crosslingo.files import write_atomically
from crosslingo.store.locks import create_lock
from crosslingo.translation.backend import Batch

FLUSH_INTERVAL_SECONDS = 2
CHECKSUM_LENGTH = 16
SCHEMA = pl.Schema({"text": pl.String, "output": pl.String, "retried": pl.Boolean})


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:CHECKSUM_LENGTH]


def _is_intact(path: Path) -> bool:
    """Verify the checksum in the filename."""
    return path.stem.partition("-")[2] == _compute_checksum(path.read_bytes())


class CacheMissError(LookupError):
    """A translation was requested in cache-only mode, and the cache does not have it."""


class TranslationCache:
    """One target language's outputs, in numbered, immutable files.

    Outputs are stored unchecked, so that a new check also applies to old outputs.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._buffer: list[tuple[str, str, bool]] = []
        self._last_flush_time = 0.0
        self._verified_paths: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._flush_buffer()

    def get_outputs(self, texts: pl.Series) -> pl.DataFrame:
        """Return every cached `output` for `texts`, oldest first."""
        if not (files := self._list_intact_files()):
            return SCHEMA.to_frame()
        entries = pl.scan_parquet(files, glob=False, hive_partitioning=False)
        return entries.filter(pl.col("text").is_in(texts.implode())).collect()

    def get_latest_text(self) -> str | None:
        """Return the last text for which the backend gave non-empty output."""
        if self._buffer:
            return self._buffer[-1][0]
        files = self._list_intact_files()
        return pl.read_parquet(files[-1], glob=False)["text"][-1] if files else None

    def add_batch(self, batch: Batch, retried: bool) -> None:
        self._buffer += [(text, output, retried) for text, output in batch if output]
        if time.monotonic() - self._last_flush_time >= FLUSH_INTERVAL_SECONDS:
            self._flush_buffer()

    def _list_files(self) -> list[Path]:
        return sorted(self.directory.glob(f"{'[0-9]' * 8}-*.parquet"))

    def _list_intact_files(self) -> list[Path]:
        for path in set(self._list_files()) - self._verified_paths:
            with suppress(FileNotFoundError):  # Another job has deleted it.
                if _is_intact(path):
                    self._verified_paths.add(path)
                else:
                    path.unlink()
                    print(f"{path} is damaged. Translating its sentences again.", flush=True)
        return sorted(self._verified_paths)

    def _flush_buffer(self) -> None:
        if not self._buffer:
            return
        self.directory.mkdir(parents=True, exist_ok=True)
        buffer = io.BytesIO()
        pl.DataFrame(self._buffer, SCHEMA, orient="row").write_parquet(buffer)
        # The lock gives every job the same order of files, and so the same translations. The
        # checksum keeps both files on a cluster whose locks are local to a node.
        with create_lock(self.directory, ".append"):
            index = max((int(path.name[:8]) + 1 for path in self._list_files()), default=0)
            name = f"{index:08}-{_compute_checksum(buffer.getvalue())}.parquet"
            with write_atomically(self.directory / name) as temporary_path:
                temporary_path.write_bytes(buffer.getvalue())
        self._buffer = []
        self._last_flush_time = time.monotonic()
