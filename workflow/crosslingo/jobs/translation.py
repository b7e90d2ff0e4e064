"""The stages that translate a corpus, and that measure translation quality."""

import shutil
from collections.abc import Iterable
from contextlib import nullcontext

import polars as pl

from crosslingo.corpora.language_assignment import assign_languages, get_split_pairing
from crosslingo.corpora.translated import apply_translations, translate_inputs
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import CorpusWriter, read_classes
from crosslingo.jobs.job import Job
from crosslingo.jobs.sentences import list_references, read_shard, read_source_rows
from crosslingo.study.config.translators import PromptedTranslator
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import (
    QualityMetadata,
    QualityScore,
    RowCount,
    RowsMetadata,
    StageMetadata,
    TranslateMetadata,
)
from crosslingo.study.specs.translation import (
    ConvertSpec,
    QualitySpec,
    TranslatedCorpusSpec,
    TranslatedTestSpec,
    TranslateSpec,
    TranslatorSpec,
)
from crosslingo.translation.checks import CHECKS
lazy from crosslingo.jobs.model_sources import open_endpoint, open_local_model
lazy from crosslingo.translation.backend import TranslationBackend
lazy from crosslingo.translation.convert import convert_model
lazy from crosslingo.translation.factory import create_backend
lazy from crosslingo.translation.lookup import TranslationTable
lazy from crosslingo.translation.prompted import PromptedBackend
lazy from crosslingo.translation.quality import compute_quality_scores
lazy from crosslingo.translation.translate import translate_texts

MAX_TOLERATED_FAILURES = 10  # Per language; the limit is this or half of its texts, if larger.
TRANSLATION_SCHEMA = pl.Schema(dict.fromkeys(("language", "source", "translation"), pl.String))
SHARD_SCHEMA = pl.Schema({**TRANSLATION_SCHEMA, "problem": pl.String(), "retried": pl.Boolean()})


def convert_translator(spec: ConvertSpec, job: Job) -> StageMetadata:
    shutil.rmtree(job.output_directory / "model", ignore_errors=True)
    convert_model(job.store.get_path(spec.model / "model"), job.output_directory / "model")
    return StageMetadata()


def open_backend(translator: TranslatorSpec, job: Job) -> TranslationBackend | TranslationTable:
    store, settings = job.store, translator.settings
    if isinstance(settings, PromptedTranslator) and (source := translator.language_model):
        model = (
            open_local_model(source, job)
            if source.download
            else open_endpoint(source, store.root / translator.cache_id)
        )
        return PromptedBackend(
            model,
            translator.source_language,
            settings.template,
            settings.max_output_tokens,
            settings.get_code,
        )
    return create_backend(
        settings,
        translator.source_language,
        model_directory=store.get_path(translator.model / "model") if translator.model else None,
        table=store.scan_table(translator.table) if translator.table else None,
        threads=job.threads,
    )


def translate_requests(
    translator: TranslatorSpec, requests: pl.DataFrame, job: Job
) -> tuple[pl.DataFrame, str]:
    """Translate each `source` into its `language`, through the cache. Also returns the device."""
    store = job.store
    tables, cache_directory = [SHARD_SCHEMA.to_frame()], store.root / translator.cache_id
    # A web service's rate limit is for all of this user's jobs together.
    is_web_service = translator.is_web_service and not job.cache_only
    with store.lock_result(translator.cache_id) if is_web_service else nullcontext():
        backend = open_backend(translator, job)
        for (language,), rows in requests.group_by("language", maintain_order=True):
            texts = rows["source"].to_list()
            table = translate_texts(
                backend, texts, language, cache_directory, cache_only=job.cache_only
            )
            tables.append(table.with_columns(language=pl.lit(language)).select(*SHARD_SCHEMA))
    return pl.concat(tables), backend.device


def translate_shard(spec: TranslateSpec, job: Job) -> TranslateMetadata:
    table, device = translate_requests(spec.translator, read_shard(spec, job), job)
    job.write_table("translations", table)
    counts = table.group_by("language", maintain_order=True).agg(
        pl.len().alias("sentences"),
        pl.sum("retried"),
        pl.col("translation").null_count().alias("failed"),
        *((pl.col("problem") == check).sum().alias(check) for check in CHECKS),
    )
    check_counts = counts.rows_by_key("language", named=True, unique=True)
    if not isinstance(spec.origin, ArtifactRef):
        for language, language_counts in check_counts.items():
            _check_failure_rate(spec.translator.settings.engine, language, language_counts)
    return TranslateMetadata(device=device, check_counts=check_counts)


def _check_failure_rate(engine: str, language: str, counts: dict[str, int]) -> None:
    """Raise `UserError` if so many texts failed that the corpus would hardly cover `language`."""
    if counts["failed"] > max(counts["sentences"] / 2, MAX_TOLERATED_FAILURES):
        raise UserError(
            f"The {engine} translator failed on {counts['failed']:,} of {counts['sentences']:,} "
            f"sentences into `{language}`, mostly as `{max(CHECKS, key=counts.__getitem__)}`. "
            "Choose another translator for that language, or leave the language out."
        )


def _read_translations(job: Job, shards: Iterable[ArtifactRef]) -> pl.DataFrame:
    tables = (job.read_table(shard / "translations.parquet") for shard in shards)
    return pl.concat([SHARD_SCHEMA.to_frame(), *tables]).select(*TRANSLATION_SCHEMA)


def build_translated_corpus(spec: TranslatedCorpusSpec, job: Job) -> RowsMetadata:
    writer, assignment = CorpusWriter(job), spec.assignment
    translations = _read_translations(job, spec.translations)
    for split, artifact in assignment.splits.items():
        assigned_rows = assign_languages(
            read_source_rows(job, artifact, spec.source_language),
            assignment.languages,
            get_split_pairing(assignment.pairing, split),
            assignment.seed,
        )
        rows, dropped_counts = apply_translations(assigned_rows, translations, spec.source_language)
        for reason, count in dropped_counts.items():
            writer.count_dropped(split, count, reason)
        writer.write_split(split, rows, "Give more rows, or choose another translator.")
    return writer.get_metadata(read_classes(job, assignment.splits.values()))


def build_translated_test(spec: TranslatedTestSpec, job: Job) -> RowsMetadata:
    translations = pl.concat(
        _read_translations(job, shards).with_columns(language=pl.lit(source_language))
        for source_language, shards in spec.translations.items()
    )
    inputs, failed_count = translate_inputs(job.read_table(spec.rows), translations)
    job.write_table("test", inputs)
    reason = "with a text left untranslated, because its translation failed its checks"
    row_counts = (
        RowCount(split="", event="used", count=len(inputs) - failed_count),
        RowCount(split="", event="used", count=failed_count, reason=reason),
    )
    return RowsMetadata(labels=read_classes(job, [spec.rows]), row_counts=row_counts)


def measure_quality(spec: QualitySpec, job: Job) -> QualityMetadata:
    translator = next(iter(spec.translators.values()))
    table = list_references(job.read_table(spec.references), translator.source_language).join(
        _read_translations(job, spec.translations), on=["language", "source"], maintain_order="left"
    )
    if translator.table:
        # A translation table may lack the source texts of the references.
        table = table.filter(pl.col("translation").is_not_null().mean().over("language") > 0.5)
    # Omitting a failed text would reward the translator for failing on difficult ones.
    table = table.with_columns(pl.col("translation").fill_null(""))
    scores = []
    for (language,), rows in table.group_by("language", maintain_order=True):
        outputs, references = rows["translation"].to_list(), rows["reference"].to_list()
        values = compute_quality_scores(outputs, references, language, spec.tokenizer)
        scores.append(QualityScore(language=language, sentence_count=len(rows), **values))
    return QualityMetadata(scores=tuple(scores))
