"""The stages that derive a corpus from others without translating: filter, sample and join."""

from collections.abc import Iterable

import polars as pl

from crosslingo.corpora.classes import map_to_classes
from crosslingo.corpora.groups import identify_rows
from crosslingo.corpora.language_assignment import interleave_languages
from crosslingo.corpora.overlap import drop_shared_items
from crosslingo.corpora.rows import list_input_columns, list_text_columns, number_duplicates
from crosslingo.corpora.sampling import sample_items, sample_stratified
from crosslingo.corpora.translated import filter_languages, hold_out_languages
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import OUTSIDE_SAMPLE, CorpusWriter, read_classes
from crosslingo.jobs.job import Job
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import ConcatSpec, DeriveSpec, InterleaveSpec, SampleSpec
from crosslingo.study.specs.metadata import RowsMetadata


def check_languages_occur(rows: pl.DataFrame, languages: Iterable[str], config_key: str) -> None:
    present_languages = rows["language"].drop_nulls().unique().sort().to_list()
    if missing_languages := sorted(set(languages) - set(present_languages)):
        raise UserError(
            f"`{config_key}`: there are no rows in {', '.join(missing_languages)}. The rows are "
            f"in: {', '.join(present_languages[:30]) or 'no stated language (set `language`)'}."
        )


def check_same_inputs(job: Job, artifacts: Iterable[ArtifactRef]) -> None:
    if len({len(list_text_columns(job.store.scan_table(artifact))) for artifact in artifacts}) > 1:
        raise UserError(
            "One corpus has a pair of texts in each row and another has one text, so no model "
            "can read both. Check their `columns`, or keep them apart with `evaluate_on`."
        )


def derive_corpus(spec: DeriveSpec, job: Job) -> RowsMetadata:
    writer = CorpusWriter(job)
    splits = {split: job.read_table(artifact) for split, artifact in spec.splits.items()}
    if spec.require_languages:
        languages = pl.concat(rows.select("language") for rows in splits.values())
        check_languages_occur(languages, spec.languages or (), "filter_languages")
    reason = "not in `filter_languages`" if spec.require_languages else "not covered by the encoder"
    for split, rows in splits.items():
        if spec.source_language:
            rows = hold_out_languages(rows, spec.hold_out, spec.source_language)
        if spec.languages is not None:
            kept_rows = filter_languages(rows, spec.languages, spec.drop_when)
            rows = writer.keep_rows(split, rows, kept_rows, reason)
        writer.write_split(split, rows, "Keep a language that this split has.")
    return writer.get_metadata(read_classes(job, spec.splits.values()))


def sample_training_rows(spec: SampleSpec, job: Job) -> RowsMetadata:
    writer = CorpusWriter(job)
    for split, artifact in spec.splits.items():
        rows = job.read_table(artifact)
        if spec.size > len(rows):
            raise UserError(
                f"`train_size: {spec.size}` is more than the {len(rows):,} training rows. Lower it."
            )
        sample = sample_stratified(rows, spec.size, spec.seed)
        writer.write_split(split, writer.keep_rows(split, rows, sample, "outside `train_size`"))
    return writer.get_metadata(read_classes(job, spec.splits.values()))


def concatenate_corpora(spec: ConcatSpec, job: Job) -> RowsMetadata:
    writer, splits = CorpusWriter(job), {}
    artifacts = [artifact for parts in spec.splits.values() for artifact in parts]
    check_same_inputs(job, artifacts)
    classes = read_classes(job, artifacts)
    for split, parts in spec.splits.items():
        rows = pl.concat(map(job.read_table, parts), how="diagonal_relaxed")
        rows = map_to_classes(rows, classes, {}, split)
        key_columns = ["id", "label", *list_input_columns(rows, second_text_only=False)]
        distinct_rows = rows.unique(key_columns, keep="first", maintain_order=True)
        rows = writer.keep_rows(split, rows, distinct_rows, "in two of the joined corpora")
        splits[split] = number_duplicates(rows, "id")
    for split, rows in splits.items():
        if spec.grouping.drop_overlap and split.endswith("train"):
            dev_rows = splits[split.replace("train", "dev")]
            kept_rows = drop_shared_items(rows, [dev_rows], spec.grouping.by_first_text)
            rows = writer.keep_rows(split, rows, kept_rows, "also in dev")
        writer.write_split(split, rows)
    return writer.get_metadata(classes)


def interleave_table(spec: InterleaveSpec, job: Job) -> RowsMetadata:
    writer, table, grouping = CorpusWriter(job), job.store.scan_table(spec.rows), spec.grouping
    languages = table.select("language").unique().collect()
    check_languages_occur(languages, [*spec.languages, grouping.source_language], "train_from")
    originals = table.filter(language=grouping.source_language).with_columns(table_item="item")
    rows = identify_rows(originals.collect(), grouping)
    if grouping.drop_overlap:
        held_out_tables = map(job.read_table, spec.held_out_rows)
        kept_rows = drop_shared_items(rows, held_out_tables, grouping.by_first_text)
        rows = writer.keep_rows("train", rows, kept_rows, "also in dev or test")
    sample = sample_items(rows, spec.max_rows, grouping.source_language, False, spec.seed)
    rows = writer.keep_rows("train", rows, sample, OUTSIDE_SAMPLE)
    translated_rows = interleave_languages(rows, table, spec.languages, spec.seed)
    rows = writer.keep_rows("train", rows, translated_rows, "missing in its assigned language")
    classes = read_classes(job, spec.held_out_rows)
    rows = map_to_classes(rows, classes, spec.label_merges, "`train_from`")
    writer.write_split("train", rows, "Give separate sets, or set `overlap: keep`.")
    return writer.get_metadata(classes)
