"""The context that a stage's function receives."""

from dataclasses import dataclass
from pathlib import Path

lazy import polars as pl

from crosslingo.store import Store
from crosslingo.study.specs.base import ArtifactRef


@dataclass(frozen=True)
class Job:
    store: Store
    output_directory: Path
    threads: int
    cache_only: bool = False  # Raise `CacheMissError` instead of translating.

    def read_table(self, artifact: ArtifactRef) -> pl.DataFrame:
        return self.store.scan_table(artifact).collect()

    def write_table(self, name: str, table: pl.DataFrame) -> None:
        table.write_parquet(self.output_directory / f"{name}.parquet")
