"""Listing the texts to translate once, so that each shard reads only its own."""

from collections.abc import Iterator

import polars as pl

from crosslingo.corpora.gold import is_placeholder
from crosslingo.corpora.language_assignment import (
    assign_languages,
    get_split_pairing,
    list_requests,
)
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError
from crosslingo.jobs.job import Job
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import SentenceListMetadata
from crosslingo.study.specs.translation import (
    SentenceListSpec,
    TestTexts,
    TextOrigin,
    TranslateSpec,
)

ROW_GROUP_SIZE = 10_000  # A shard decodes every row group that it overlaps.
SCHEMA = pl.Schema({"language": pl.String, "source": pl.String})


def list_references(table: pl.DataFrame, source_language: str) -> pl.DataFrame:
    """Return a row for each `language`, `source` text and its `reference`."""
    if source_language not in table.columns:
        raise UserError(f"`parallel` has no text in the source language, `{source_language}`.")
    return (
        table.rename({source_language: "source"})
        .unpivot(index="source", variable_name="language", value_name="reference")
        .cast(pl.String)
        .drop_nulls()
        .filter(~is_placeholder(pl.col("reference")) | is_placeholder(pl.col("source")))
    )


def read_source_rows(job: Job, artifact: ArtifactRef, source_language: str) -> pl.DataFrame:
    """Read `artifact`. Raise `UserError` if a row's language differs from `source_language`."""
    rows = job.read_table(artifact)
    row_languages = {
        code for side in list_text_columns(rows) for code in rows[side.language].unique()
    }
    if other_languages := sorted(row_languages - {source_language, None}):
        raise UserError(
            f"A corpus is translated from `{source_language}`, but has rows in "
            f"{', '.join(other_languages[:20])}. Name the one language to translate from with "
            "`filter_languages`."
        )
    return rows


def _iterate_requests(
    job: Job,
    origin: TextOrigin,
    source_language: str,
    target_languages: tuple[str, ...],
) -> Iterator[pl.DataFrame]:
    """Yield each target's distinct texts, sorted. Memory does not grow with the target count."""
    tables, texts_for_all_targets = [SCHEMA.to_frame()], []
    if isinstance(origin, ArtifactRef):
        tables.append(list_references(job.read_table(origin), source_language).select(*SCHEMA))
    elif isinstance(origin, TestTexts):
        rows = job.read_table(origin.test_rows)
        texts_for_all_targets += [
            rows[side.text].filter(rows[side.language] == source_language).alias("source")
            for side in list_text_columns(rows)
        ]
    else:
        for split, artifact in origin.splits.items():
            rows = read_source_rows(job, artifact, source_language)
            if (pairing := get_split_pairing(origin.pairing, split)) == "all":
                texts_for_all_targets += [
                    rows[side.text].unique().alias("source") for side in list_text_columns(rows)
                ]
            else:
                assigned_rows = assign_languages(rows, origin.languages, pairing, origin.seed)
                tables.append(list_requests(assigned_rows))
    requests = pl.concat(tables)
    for language in sorted(target_languages):
        texts = pl.concat([requests.filter(language=language)["source"], *texts_for_all_targets])
        yield texts.unique().sort().to_frame().select(language=pl.lit(language), source="source")


def write_sentence_list(spec: SentenceListSpec, job: Job) -> SentenceListMetadata:
    file_row_counts: list[int] = []
    for table in _iterate_requests(job, spec.origin, spec.source_language, spec.target_languages):
        path = job.output_directory / f"{len(file_row_counts)}.parquet"
        table.write_parquet(path, row_group_size=ROW_GROUP_SIZE)
        file_row_counts.append(len(table))
    return SentenceListMetadata(file_row_counts=tuple(file_row_counts))


def read_shard(spec: TranslateSpec, job: Job) -> pl.DataFrame:
    """Read the shard's slice of all `language` and `source` rows, which are sorted by both."""
    if spec.sentence_list:
        row_counts = job.store.read_metadata(
            spec.sentence_list, SentenceListMetadata
        ).file_row_counts
        files = (spec.sentence_list / f"{index}.parquet" for index in range(len(row_counts)))
        tables = list(map(job.store.scan_table, files))
    else:
        source_language = spec.translator.source_language
        requests = list(_iterate_requests(job, spec.origin, source_language, spec.target_languages))
        row_counts, tables = tuple(map(len, requests)), [table.lazy() for table in requests]
    start = sum(row_counts) * spec.shard_index // spec.shard_count
    end = sum(row_counts) * (spec.shard_index + 1) // spec.shard_count
    slices = [SCHEMA.to_frame()]
    for table, row_count in zip(tables, row_counts, strict=True):
        if start < row_count and end > 0:
            slices.append(table.slice(max(start, 0), end - max(start, 0)).collect())
        start, end = start - row_count, end - row_count
    return pl.concat(slices)
