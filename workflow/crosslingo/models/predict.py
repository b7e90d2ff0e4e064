"""Class probabilities, cached in chunks so that an interrupted job resumes."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load, save

from crosslingo.files import write_atomically
from crosslingo.models.classifier import Classifier
from crosslingo.models.encode import EncodedExamples, TokenCache, encode
from crosslingo.models.examples import Examples
from crosslingo.models.network.forward import Network
from crosslingo.progress import track_progress

ROWS_PER_CHUNK = 4096
MAX_BATCH_COST = {"cpu": 2048, "cuda": 32768}  # See `EncodedExamples.compute_costs`.

Chunk = dict[str, np.ndarray]  # `probabilities` and `truncated`, for each row.


@dataclass(frozen=True)
class PredictionOutput:
    probabilities: np.ndarray  # rows x labels
    truncated_count: int


def predict(
    classifier: Classifier, examples: Examples, cache_directory: Path | None = None
) -> PredictionOutput:
    """Predict in the order of `examples`. `cache_directory` must belong to this classifier."""
    if not len(examples):
        return PredictionOutput(np.empty((0, len(classifier.labels)), np.float32), 0)
    starts = range(0, len(examples), ROWS_PER_CHUNK)
    inputs = [examples[start : start + ROWS_PER_CHUNK] for start in starts]
    paths = [_get_chunk_path(cache_directory, rows) for rows in inputs] if cache_directory else []
    chunks = {index: chunk for index, path in enumerate(paths) if (chunk := _read_chunk(path))}
    if uncached_inputs := {index: rows for index, rows in enumerate(inputs) if index not in chunks}:
        cached_count = sum(len(inputs[index]) for index in chunks)
        with (
            classifier.network.inference_mode(),
            track_progress("Predicting", len(examples), "rows", cached_count) as advance,
        ):
            for index, chunk in _predict_chunks(classifier, uncached_inputs, advance):
                chunks[index] = chunk
                if cache_directory:
                    with write_atomically(paths[index]) as partial_path:
                        partial_path.write_bytes(save(chunk))
    return PredictionOutput(
        np.concatenate([chunks[index]["probabilities"] for index in range(len(inputs))]),
        sum(int(chunk["truncated"].sum()) for chunk in chunks.values()),
    )


def compute_probabilities(
    network: Network, encoded: EncodedExamples, on_batch_end: Callable[[int], None]
) -> torch.Tensor:
    """Run batches sorted by length, without synchronizing. Needs `network.inference_mode()`."""
    order, logits = np.argsort(encoded.lengths, kind="stable"), []
    for rows in encoded.split_rows(order, MAX_BATCH_COST[network.device.type]):
        logits += _compute_logits_within_memory(network, encoded, rows)
        on_batch_end(len(rows))
    return torch.cat(logits).softmax(-1)[network.device.to_tensor(np.argsort(order))]


def _compute_logits_within_memory(
    network: Network, encoded: EncodedExamples, rows: np.ndarray
) -> list[torch.Tensor]:
    try:
        return [network.compute_logits(encoded.get_batch(rows))]
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    # The traceback holds the failed batch's activations until the handler ends.
    return [
        logits
        for half_rows in np.array_split(rows, 2)
        for logits in _compute_logits_within_memory(network, encoded, half_rows)
    ]


def _predict_chunks(
    classifier: Classifier, inputs: dict[int, Examples], advance: Callable[[int], None]
) -> Iterator[tuple[int, Chunk]]:
    token_cache: TokenCache = {}
    for index, examples in inputs.items():
        encoded = encode(classifier.tokenizer, examples, classifier.max_tokens, token_cache)
        probabilities = compute_probabilities(classifier.network, encoded, advance)
        label_probabilities = classifier.merge_classes(probabilities.cpu().numpy())
        yield index, {"probabilities": label_probabilities, "truncated": encoded.is_truncated}


def _get_chunk_path(cache_directory: Path, examples: Examples) -> Path:
    digest = sha256(json.dumps([examples.text, examples.text_pair]).encode()).hexdigest()
    return cache_directory / f"{digest[:32]}.safetensors"


def _read_chunk(path: Path) -> Chunk | None:
    if not path.exists():
        return None
    with suppress(SafetensorError, KeyError):
        chunk = load(path.read_bytes())
        # Each row's sum is a checksum: corruption that it misses is no larger than rounding.
        if np.allclose(chunk["probabilities"].sum(axis=1), 1, rtol=0, atol=1e-5):
            return {name: chunk[name] for name in ("probabilities", "truncated")}
    print(f"{path} is corrupt. Predicting its rows again.", flush=True)
    return None
