"""Writing a corpus's splits, with a count of every row that is used or dropped."""

from collections.abc import Iterable

import polars as pl

from crosslingo.corpora.classes import merge_classes
from crosslingo.errors import UserError
from crosslingo.jobs.job import Job
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import RowCount, RowsMetadata

OUTSIDE_SAMPLE = "outside the sample"


def read_classes(job: Job, artifacts: Iterable[ArtifactRef]) -> tuple[str, ...]:
    """Read the classes of the corpora that hold `artifacts`, merged and sorted."""
    metadata = (job.store.read_metadata(artifact, RowsMetadata) for artifact in artifacts)
    return merge_classes(corpus.labels for corpus in metadata)


class CorpusWriter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.row_counts: list[RowCount] = []

    def count_dropped(self, split: str, count: int, reason: str) -> None:
        if count:
            self.row_counts.append(
                RowCount(split=split, event="dropped", count=count, reason=reason)
            )

    def keep_rows(
        self, split: str, rows: pl.DataFrame, kept_rows: pl.DataFrame, reason: str
    ) -> pl.DataFrame:
        """Return `kept_rows`, and count the rest of `rows` as dropped for `reason`."""
        self.count_dropped(split, len(rows) - len(kept_rows), reason)
        return kept_rows

    def write_split(self, split: str, rows: pl.DataFrame, remedy: str = "Give more rows.") -> None:
        if rows.is_empty():
            reasons = "; ".join(
                f"{dropped.count:,} dropped: {dropped.reason}"
                for dropped in self.row_counts
                if dropped.split == split
            )
            raise UserError(f"No {split} row is left ({reasons or 'there were none'}). {remedy}")
        self.job.write_table(split, rows)
        self.row_counts.append(RowCount(split=split, event="used", count=len(rows)))

    def get_metadata(self, classes: tuple[str, ...]) -> RowsMetadata:
        return RowsMetadata(labels=classes, row_counts=tuple(self.row_counts))
