"""The size of a table, and a sample of its rows, also before it is translated."""

from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from crosslingo.corpora.language_assignment import get_split_pairing
from crosslingo.corpora.rows import list_input_columns
from crosslingo.store import Store
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import (
    ConcatSpec,
    DecontaminateSpec,
    DeriveSpec,
    GridSpec,
    HalvesSpec,
    SampleSpec,
)
from crosslingo.study.specs.translation import TranslatedCorpusSpec

SAMPLE_SIZE = 20_000  # Enough to see most of the tokens whose embeddings a model will store.


@dataclass(frozen=True)
class RowEstimate:
    row_count: int
    sample: pl.DataFrame  # The input columns and `label`, shuffled. Untranslated, if unfinished.
    disk_bytes: int


def concatenate_estimates(estimates: list[RowEstimate]) -> RowEstimate:
    row_count = sum(estimate.row_count for estimate in estimates)
    samples = (
        estimate.sample.head(1 + SAMPLE_SIZE * estimate.row_count // row_count)
        for estimate in estimates
    )
    sample = pl.concat(samples).sample(fraction=1, shuffle=True, seed=0)
    return RowEstimate(row_count, sample, sum(estimate.disk_bytes for estimate in estimates))


def _resize_estimate(estimate: RowEstimate, row_count: int) -> RowEstimate:
    disk_bytes = estimate.disk_bytes * row_count // estimate.row_count
    sample = estimate.sample.head(row_count)
    return replace(estimate, row_count=row_count, sample=sample, disk_bytes=disk_bytes)


class RowEstimator:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.estimate_rows = cache(self._estimate_rows)

    def _estimate_rows(self, artifact: ArtifactRef) -> RowEstimate:
        if self._store.find_manifest(artifact.result_id):
            return self._measure_rows(artifact)
        split = (artifact.file_name or "").removesuffix(".parquet")
        match spec := self._store.read_spec(artifact.result_id):
            case TranslatedCorpusSpec(assignment=assignment):
                source = self.estimate_rows(assignment.splits[split])
                is_copied = get_split_pairing(assignment.pairing, split) == "all"
                copy_count = len(assignment.languages) if is_copied else 1
                return _resize_estimate(source, source.row_count * copy_count)
            case SampleSpec():
                source = self.estimate_rows(spec.splits[split])
                return _resize_estimate(source, min(source.row_count, spec.size))
            case DeriveSpec() | DecontaminateSpec():
                return self.estimate_rows(spec.splits[split])
            case ConcatSpec():
                return concatenate_estimates(list(map(self.estimate_rows, spec.splits[split])))
            case HalvesSpec():
                source = self.estimate_rows(spec.rows)
                return _resize_estimate(source, (source.row_count + 1) // 2)
            case GridSpec():
                source = self.estimate_rows(spec.rows)
                side_count = len(spec.languages or "1") if spec.is_crossed else 1
                return _resize_estimate(source, source.row_count * side_count)
        raise AssertionError(f"{artifact.result_id} needs no translation, and is unfinished.")

    def _measure_rows(self, artifact: ArtifactRef) -> RowEstimate:
        table = self._store.scan_table(artifact)
        row_count = table.select(pl.len()).collect().item()
        rows = table.select(*list_input_columns(table, second_text_only=False), "label").collect()
        sample = rows.sample(min(row_count, SAMPLE_SIZE), shuffle=True, seed=0)
        return RowEstimate(row_count, sample, self._store.get_path(artifact).stat().st_size)
