"""The stages that prepare test sets for systems that were trained on other data."""

from itertools import chain

import polars as pl

from crosslingo.corpora.classes import check_labels_known, map_to_classes
from crosslingo.corpora.gold import cross_languages, drop_placeholders, pivot_languages
from crosslingo.corpora.overlap import drop_items, find_shared_items
from crosslingo.corpora.rows import TEXT_PAIR, list_text_columns
from crosslingo.corpora.sampling import sample_items
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import OUTSIDE_SAMPLE, CorpusWriter, read_classes
from crosslingo.jobs.derivation import check_languages_occur, check_same_inputs
from crosslingo.jobs.job import Job
from crosslingo.study.specs.corpora import DecontaminateSpec, GridSpec
from crosslingo.study.specs.metadata import RowsMetadata


def decontaminate_splits(spec: DecontaminateSpec, job: Job) -> RowsMetadata:
    writer, grouping = CorpusWriter(job), spec.grouping
    class_sources = spec.class_sources or (tuple(spec.splits.values()),)
    check_same_inputs(job, chain(spec.splits.values(), *class_sources))
    classes, *other_class_sets = (read_classes(job, artifacts) for artifacts in class_sources)
    seen_items = pl.Series(dtype=pl.String)
    for check in spec.checks:
        test_rows, seen_tables = (
            job.read_table(check.test_rows),
            map(job.read_table, check.seen_rows),
        )
        seen_items.append(find_shared_items(test_rows, seen_tables, grouping.by_first_text))
    for split, artifact in spec.splits.items():
        rows = map_to_classes(job.read_table(artifact), classes, spec.label_merges, split)
        for other_classes in other_class_sets:
            check_labels_known(rows, other_classes, split)
        unseen_rows = writer.keep_rows(
            split, rows, drop_items(rows, seen_items), "also in train or dev"
        )
        sample = sample_items(unseen_rows, spec.max_rows, grouping.source_language, True, spec.seed)
        writer.write_split(
            split,
            writer.keep_rows(split, unseen_rows, sample, OUTSIDE_SAMPLE),
            "Give separate sets, list other corpora under `evaluate_on`, or set `overlap: keep`.",
        )
    return writer.get_metadata(classes)


def build_grid(spec: GridSpec, job: Job) -> RowsMetadata:
    writer, rows = CorpusWriter(job), job.read_table(spec.rows)
    if rows["language"].has_nulls():
        raise UserError(
            "The gold rows do not state their language. Give the file a `language` column, or "
            "name a file for each language: `gold: {en: FILE, de: FILE}`."
        )
    job.write_table("parallel", pivot_languages(rows, spec.source_language))
    if spec.require_languages:
        check_languages_occur(rows, spec.languages or (), "gold_languages")
    if not (
        requested_rows := rows.filter(pl.col("language").is_in(spec.languages or ()))
    ).is_empty():
        rows = writer.keep_rows("grid", rows, requested_rows, "not in `gold_languages`")
    reason = "a placeholder instead of a translation"
    rows = writer.keep_rows("grid", rows, drop_placeholders(rows), reason)
    is_crossed = spec.is_crossed and TEXT_PAIR in list_text_columns(rows)
    writer.write_split("grid", cross_languages(rows) if is_crossed else rows)
    return writer.get_metadata(read_classes(job, [spec.rows]))
