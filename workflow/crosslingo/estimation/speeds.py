"""Timing a few steps of training, prediction and translation with the study's own models."""

import resource
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from safetensors import safe_open

from crosslingo.jobs.examples import build_examples
from crosslingo.jobs.models import build_training_arguments
from crosslingo.models import storage
from crosslingo.models.classifier import load_trained
from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.predict import predict
from crosslingo.models.train import FINAL, train
from crosslingo.store import Store
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.systems import TrainSpec
from crosslingo.study.specs.translation import TranslatorSpec
from crosslingo.translation.factory import create_backend
from crosslingo.translation.translate import translate_texts

# By device type. A GPU needs more work to amortize its warm-up.
TRAINING_ROWS = frozendict(cpu=128, cuda=6400)
PREDICTION_ROWS = frozendict(cpu=128, cuda=8192)
TRANSLATION_TEXTS = frozendict(cpu=48, cuda=1024)
MIN_TRAINING_STEPS = 3
DEFAULT_MAX_TOKENS = 512  # The limit of most encoders.


@dataclass(frozen=True)
class ModelSpeed:
    load_seconds: float
    training_seconds_per_token: float
    prediction_seconds_per_token: float
    fixed_bytes: int  # Size of an epoch's checkpoint, excluding token embeddings.
    bytes_per_token: int  # Zero if the embeddings are stored in full or not at all.
    memory_mb: int

    def scale_by(self, factor: float) -> ModelSpeed:
        """Extrapolate to an encoder `factor` times as large."""
        return replace(
            self,
            training_seconds_per_token=self.training_seconds_per_token * factor,
            prediction_seconds_per_token=self.prediction_seconds_per_token * factor,
            fixed_bytes=round(self.fixed_bytes * factor),
            memory_mb=round(self.memory_mb * max(factor, 1)),
        )


@dataclass(frozen=True)
class TranslatorSpeed:
    load_seconds: float
    seconds_per_character: float


class ModelInputs(NamedTuple):
    """The settings that determine a row's tokenization."""

    encoder: ArtifactRef
    second_text_only: bool
    max_tokens: int


def get_model_inputs(spec: TrainSpec) -> ModelInputs:
    max_tokens = spec.hyperparameters.max_tokens or DEFAULT_MAX_TOKENS
    return ModelInputs(spec.encoder, spec.second_text_only, max_tokens)


def tokenize_rows(tokenizer: Any, rows: pl.DataFrame, inputs: ModelInputs) -> tuple[float, int]:
    """Return the mean token count of a row, and the number of distinct tokens."""
    examples = build_examples(rows, second_text_only=inputs.second_text_only)
    encoded = encode(tokenizer, examples, inputs.max_tokens)
    return float(encoded.lengths.mean()), len(np.unique(encoded.token_pool))


def _take_rows(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    return rows[np.arange(count) % len(rows)]


def measure_model(
    store: Store, spec: TrainSpec, tokenizer: Any, sample: pl.DataFrame, device: Device
) -> ModelSpeed:
    """Train for one short epoch in a temporary directory, and predict with the result."""
    arguments = replace(build_training_arguments(spec), epochs=1)
    step_count = max(MIN_TRAINING_STEPS, TRAINING_ROWS[device.type] // arguments.batch_size)
    training_rows = _take_rows(sample, step_count * arguments.batch_size)
    test_rows = _take_rows(sample, PREDICTION_ROWS[device.type])
    classes = sorted(sample["label"].unique())
    encoder_directory = store.get_path(spec.encoder / "model")
    with TemporaryDirectory(prefix=".estimate-", dir=store.root) as directory_name:
        directory = Path(directory_name)
        examples = build_examples(training_rows, classes, spec.second_text_only)
        output = train(encoder_directory, classes, examples, {}, arguments, directory, device)
        start_time = time.monotonic()
        classifier = load_trained(encoder_directory, directory, FINAL, device)
        loaded_time = time.monotonic()
        predict(classifier, build_examples(test_rows, second_text_only=spec.second_text_only))
        prediction_seconds = time.monotonic() - loaded_time
        epoch_path = storage.get_epoch_path(directory, 1)
        fixed_bytes, bytes_per_token = _measure_epoch(epoch_path)
        if arguments.weight_decay:  # Every embedding is trained.
            fixed_bytes, bytes_per_token = epoch_path.stat().st_size, 0
    training_tokens, test_tokens = (
        tokenize_rows(tokenizer, rows, get_model_inputs(spec))[0]
        for rows in (training_rows, test_rows)
    )
    peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return ModelSpeed(
        load_seconds=loaded_time - start_time,
        training_seconds_per_token=1 / output.examples_per_second / training_tokens,
        prediction_seconds_per_token=prediction_seconds / len(test_rows) / test_tokens,
        fixed_bytes=fixed_bytes,
        bytes_per_token=bytes_per_token,
        memory_mb=peak_memory >> (20 if sys.platform == "darwin" else 10),
    )


def _measure_epoch(path: Path) -> tuple[int, int]:
    """Return the bytes of an epoch's file without its tokens, and the bytes of each token."""
    with safe_open(path, "np") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    (token_count,) = shapes.get(storage.TOKEN_IDS, [0])
    widths = (shape[1] for shape in shapes.values() if len(shape) == 2 and shape[0] == token_count)
    bytes_per_token = 4 * next(widths, 0)
    return path.stat().st_size - token_count * bytes_per_token, bytes_per_token


def measure_translator(
    store: Store, translator: TranslatorSpec, requests: pl.DataFrame, device: Device, threads: int
) -> TranslatorSpeed:
    """Translate a sample of `requests` into one of its languages, with a temporary cache."""
    language = requests["language"][0]
    texts = requests.filter(language=language)["source"].shuffle(seed=0)
    first_text, *other_texts = texts.head(1 + TRANSLATION_TEXTS[device.type]).to_list()
    with TemporaryDirectory() as cache_directory:
        start_time = time.monotonic()
        backend = create_backend(
            translator.settings,
            translator.source_language,
            model_directory=store.get_path(translator.model / "model")
            if translator.model
            else None,
            threads=threads,
        )
        translate_texts(backend, [first_text], language, Path(cache_directory))
        loaded_time = time.monotonic()
        translate_texts(backend, other_texts, language, Path(cache_directory))
        seconds = time.monotonic() - loaded_time
    return TranslatorSpeed(loaded_time - start_time, seconds / max(1, len("".join(other_texts))))
