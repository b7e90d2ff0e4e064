"""Estimating each unfinished job's cost from measured throughput and table sizes."""

import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from crosslingo.estimation import speeds
from crosslingo.estimation.rows import SAMPLE_SIZE, RowEstimator, concatenate_estimates
from crosslingo.estimation.speeds import ModelSpeed, TranslatorSpeed
from crosslingo.jobs.disk import CHECKPOINT_FACTOR
from crosslingo.jobs.job import Job
from crosslingo.jobs.sentences import read_shard
from crosslingo.models.devices import Device
from crosslingo.models.pretrained import load_tokenizer
from crosslingo.store import Store
from crosslingo.store.estimates import Estimate
from crosslingo.store.stages import STAGES
from crosslingo.study.config.translators import Command
from crosslingo.study.hashing import list_weight_files
from crosslingo.study.specs.base import ArtifactRef, Spec
from crosslingo.study.specs.systems import ControlSpec, PredictSpec, TrainSpec
from crosslingo.study.specs.translation import TranslateSpec
from crosslingo.translation.commands import COMMAND_BACKENDS

TIMING_BUDGET_SECONDS = 25  # Encoders that are not timed by then are extrapolated by their size.
LENGTH_SAMPLE_SIZE = 500
CHEAP_JOB_SECONDS = 1.0
CONTROL_SECONDS_PER_ROW = 5e-4
PREDICTION_BYTES_PER_ROW = 40  # With its copy in the cache.


class CostEstimator:
    def __init__(self, store: Store, device: Device, threads: int, import_seconds: float) -> None:
        self._store, self._device, self._threads = store, device, threads
        self._import_seconds = import_seconds
        self._estimate_rows = RowEstimator(store).estimate_rows
        self._deadline = time.monotonic() + TIMING_BUDGET_SECONDS
        self._model_speeds: dict[tuple[object, ...], tuple[ArtifactRef, ModelSpeed]] = {}
        self._translator_speeds: dict[object, TranslatorSpeed] = {}
        self._tokenize = cache(self._tokenize_uncached)
        self._load_tokenizer = cache(self._load_tokenizer_uncached)
        self.checkpoint_bytes = 0

    def estimate_job(self, spec: Spec) -> Estimate | None:
        """Return None for a costly job that cannot be timed, or whose model is unavailable."""
        match spec:
            case TrainSpec():
                return self._estimate_training(spec) if self._is_finished(spec.encoder) else None
            case PredictSpec():
                model = self._store.read_spec(spec.model.result_id)
                if isinstance(model, TrainSpec) and self._is_finished(model.encoder):
                    return self._estimate_prediction(spec, model)
            case TranslateSpec():
                return self._estimate_translation(spec)
            case ControlSpec(method="char-ngram"):
                row_count = self._estimate_rows(spec.training_rows).row_count
                seconds = 2 * CHEAP_JOB_SECONDS + row_count * CONTROL_SECONDS_PER_ROW
                return Estimate(startup_seconds=seconds, compute_seconds=0, disk_bytes=0)
        if STAGES[spec.stage].is_costly:
            return None
        return Estimate(startup_seconds=CHEAP_JOB_SECONDS, compute_seconds=0, disk_bytes=0)

    def _is_finished(self, artifact: ArtifactRef) -> bool:
        return self._store.find_manifest(artifact.result_id) is not None

    def _load_tokenizer_uncached(self, encoder: ArtifactRef) -> Any:
        return load_tokenizer(self._store.get_path(encoder / "model"))

    def _tokenize_uncached(
        self, inputs: speeds.ModelInputs, tables: tuple[ArtifactRef, ...], sample_size: int
    ) -> tuple[float, int]:
        """Return the total token count of `tables`, and the distinct tokens of their sample."""
        rows = concatenate_estimates(list(map(self._estimate_rows, tables)))
        tokenizer, sample = self._load_tokenizer(inputs.encoder), rows.sample.head(sample_size)
        mean_length, distinct_count = speeds.tokenize_rows(tokenizer, sample, inputs)
        return mean_length * rows.row_count, distinct_count

    def _count_tokens(self, spec: TrainSpec, tables: Sequence[ArtifactRef]) -> float:
        inputs = speeds.get_model_inputs(spec)
        return sum(self._tokenize(inputs, (table,), LENGTH_SAMPLE_SIZE)[0] for table in tables)

    def _measure_weights(self, encoder: ArtifactRef) -> int:
        paths = list_weight_files(self._store.get_path(encoder / "model"))
        return sum(path.stat().st_size for path in paths)

    def _get_model_speed(self, spec: TrainSpec) -> ModelSpeed:
        settings = spec.hyperparameters
        key = (spec.encoder, settings.lora_rank, bool(settings.weight_decay), settings.batch_size)
        if key not in self._model_speeds:
            if self._model_speeds and time.monotonic() > self._deadline:
                return self._extrapolate_speed(spec.encoder, key)
            sample = self._estimate_rows(spec.training_rows[0]).sample
            tokenizer = self._load_tokenizer(spec.encoder)
            speed = speeds.measure_model(self._store, spec, tokenizer, sample, self._device)
            self._model_speeds[key] = spec.encoder, speed
        return self._model_speeds[key][1]

    def _extrapolate_speed(self, encoder: ArtifactRef, key: tuple[object, ...]) -> ModelSpeed:
        nearest_key = max(
            self._model_speeds,
            key=lambda timed_key: [
                value == timed_value for value, timed_value in zip(key, timed_key, strict=True)
            ],
        )
        timed_encoder, speed = self._model_speeds[nearest_key]
        return speed.scale_by(self._measure_weights(encoder) / self._measure_weights(timed_encoder))

    def _estimate_training(self, spec: TrainSpec) -> Estimate:
        speed, epoch_count = self._get_model_speed(spec), spec.hyperparameters.epochs
        inputs = speeds.get_model_inputs(spec)
        token_count, vocabulary_size = self._tokenize(inputs, spec.training_rows, SAMPLE_SIZE)
        validation_token_count = self._count_tokens(spec, list(spec.validation_sets.values()))
        epoch_seconds = (
            token_count * speed.training_seconds_per_token
            + validation_token_count * speed.prediction_seconds_per_token
        )
        epoch_bytes = speed.fixed_bytes + vocabulary_size * speed.bytes_per_token
        self.checkpoint_bytes = max(self.checkpoint_bytes, CHECKPOINT_FACTOR * epoch_bytes)
        return Estimate(
            startup_seconds=self._import_seconds + speed.load_seconds,
            compute_seconds=epoch_count * epoch_seconds,
            disk_bytes=round(estimate_kept_epochs(spec) * epoch_bytes),
            memory_mb=speed.memory_mb,
        )

    def _estimate_prediction(self, spec: PredictSpec, model: TrainSpec) -> Estimate:
        speed, tables = self._get_model_speed(model), [request.rows for request in spec.requests]
        row_count = sum(self._estimate_rows(table).row_count for table in tables)
        return Estimate(
            startup_seconds=self._import_seconds + speed.load_seconds * estimate_kept_epochs(model),
            compute_seconds=self._count_tokens(model, tables) * speed.prediction_seconds_per_token,
            disk_bytes=row_count * PREDICTION_BYTES_PER_ROW,
            memory_mb=speed.memory_mb,
        )

    def _estimate_translation(self, spec: TranslateSpec) -> Estimate | None:
        store, translator, settings = self._store, spec.translator, spec.translator.settings
        if translator.language_model or not all(map(store.find_manifest, spec.dependencies)):
            return None
        requests = read_shard(spec, Job(store, store.root, self._threads))
        character_count = int(requests["source"].str.len_chars().sum())
        speed = TranslatorSpeed(load_seconds=0, seconds_per_character=0)
        request_seconds = 0.0
        if isinstance(settings, Command) and not STAGES[spec.stage].is_queued(spec):
            rate = (
                settings.requests_per_minute
                or COMMAND_BACKENDS[settings.engine].requests_per_minute
            )
            request_seconds = len(requests) * 60 / rate if rate else 0
        elif len(requests) and not translator.table:
            if translator.cache_id not in self._translator_speeds:
                self._translator_speeds[translator.cache_id] = speeds.measure_translator(
                    store, translator, requests, self._device, self._threads
                )
            speed = self._translator_speeds[translator.cache_id]
        return Estimate(
            startup_seconds=CHEAP_JOB_SECONDS + speed.load_seconds,
            compute_seconds=request_seconds + character_count * speed.seconds_per_character,
            # The shard, the cache and the corpus each hold a text and its translation, compressed.
            disk_bytes=3 * character_count,
        )


def estimate_kept_epochs(spec: TrainSpec) -> float:
    """Return the expected number of distinct best epochs, if any epoch is as likely as another."""
    epoch_count = spec.hyperparameters.epochs
    return epoch_count * (1 - (1 - 1 / epoch_count) ** max(1, len(spec.validation_sets)))
