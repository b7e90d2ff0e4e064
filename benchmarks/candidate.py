"""The crosslingo implementation of each benchmark."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.jobs import BatchJob, EpochJob
from benchmarks.measurement import Measurements, Stopwatch
from crosslingo.diagnostics.synthetic import LABELS, MAX_TOKENS
from crosslingo.models.devices import choose_device
from crosslingo.models.encode import encode
from crosslingo.models.examples import Examples
from crosslingo.models.network.forward import Network
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.predict import compute_probabilities
from crosslingo.models.pretrained import load_encoder, load_tokenizer
from crosslingo.models.train import TrainingArguments, train


def measure_training(job: BatchJob) -> Measurements:
    network = _create_network(job.encoder)
    encoded = encode(load_tokenizer(job.encoder), job.examples, MAX_TOKENS)
    # The optimizer must update as many embedding rows as it would on the whole corpus.
    encoded = replace(encoded, token_pool=np.concatenate([encoded.token_pool, job.vocabulary]))
    state = EagerTrainingState(network, encoded, job.examples.label, np.ones(3), weight_decay=0)
    # crosslingo batches at random, so the grouping by length is undone.
    timed_rows = (
        len(job.examples) - 1 - np.random.default_rng(0).permutation(len(job.timed_examples))
    )
    with state.training_mode():
        for rows in timed_rows.reshape(-1, job.batch_size)[-job.warmup_batches :]:
            state.take_step(rows, 2e-5)
        stopwatch = Stopwatch()
        for rows in timed_rows.reshape(-1, job.batch_size):
            state.take_step(rows, 2e-5)
        # The backward pass multiplies twice as much as the forward pass.
        flop_count = 3 * _count_flops(network, encoded.lengths[timed_rows])
        return stopwatch.read() | {"examples": len(timed_rows), "flop": flop_count}


def measure_prediction(job: BatchJob) -> Measurements:
    network, tokenizer = _create_network(job.encoder), load_tokenizer(job.encoder)

    def predict_examples(examples: Examples) -> np.ndarray:
        encoded = encode(tokenizer, examples, MAX_TOKENS)
        compute_probabilities(network, encoded, lambda _: None).cpu()
        return encoded.lengths

    with network.inference_mode():
        predict_examples(job.examples[: job.batch_size])
        stopwatch = Stopwatch()
        lengths = predict_examples(job.timed_examples)
        return stopwatch.read() | {"examples": len(lengths), "flop": _count_flops(network, lengths)}


def measure_epoch(job: EpochJob) -> Measurements:
    arguments = TrainingArguments(
        1, job.batch_size, job.learning_rate, MAX_TOKENS, 0, 0, False, "accuracy", job.seed
    )
    device = choose_device(torch.get_num_threads())
    with tempfile.TemporaryDirectory() as directory:
        output = train(
            job.encoder, LABELS, job.train, {"dev": job.dev}, arguments, Path(directory), device
        )
    return {"accuracy": output.epochs[0]["scores"]["dev"]}


def _count_flops(network: Network, lengths: np.ndarray) -> int:
    """Count the linear layers' operations in a forward pass without padding."""
    config, token_count = network.model.config, int(lengths.sum())
    key_value_weight_count = 2 * config.hidden_size**2
    other_weight_count = key_value_weight_count + 2 * config.hidden_size * config.intermediate_size
    layer_count = config.num_hidden_layers
    return 2 * (
        key_value_weight_count * layer_count * token_count
        + other_weight_count * ((layer_count - 1) * token_count + len(lengths))
    )


def _create_network(encoder: Path) -> Network:
    device = choose_device(torch.get_num_threads())
    model = load_encoder(encoder, LABELS)
    return Network(model, device, "right")
