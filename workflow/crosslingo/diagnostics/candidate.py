"""The GPU benchmark's candidate: the code that the `train` and `predict` jobs run."""

import tempfile
from pathlib import Path

import torch

from crosslingo.diagnostics.synthetic import LABELS, MAX_TOKENS
from crosslingo.diagnostics.timing import EPOCHS, TrainingJob, TrainingTimes, read_clock
from crosslingo.models.checkpoints import CheckpointManager
from crosslingo.models.classifier import Classifier
from crosslingo.models.devices import choose_device
from crosslingo.models.examples import Examples
from crosslingo.models.network.verification import create_network
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_encoder, load_tokenizer
from crosslingo.models.train import Trainer, TrainingArguments


def time_training(job: TrainingJob) -> TrainingTimes:
    epoch_seconds = []

    class TimedTrainer(Trainer):
        def train_epoch(self, epoch: int) -> bool:
            epoch_start = read_clock()
            is_finite = super().train_epoch(epoch)
            epoch_seconds.append(read_clock() - epoch_start)
            return is_finite

    arguments = TrainingArguments(
        EPOCHS, job.batch_size, 2e-5, MAX_TOKENS, job.weight_decay, 0, False, "accuracy", 0
    )
    start_time, device = read_clock(), choose_device(torch.get_num_threads())
    with tempfile.TemporaryDirectory() as directory:
        validation_sets, checkpoints = (
            {"dev": job.examples[:256]},
            CheckpointManager(Path(directory)),
        )
        TimedTrainer(
            job.encoder, LABELS, job.examples, validation_sets, arguments, checkpoints, device
        ).train()
        return TrainingTimes(epoch_seconds, read_clock() - start_time)


def time_prediction(encoder: Path, examples: Examples) -> float:
    """Return the seconds from text to probabilities, with every chunk saved as a job saves it."""
    device, tokenizer = choose_device(torch.get_num_threads()), load_tokenizer(encoder)
    network = create_network(load_encoder(encoder, LABELS), tokenizer, device)
    classifier = Classifier(network, tokenizer, MAX_TOKENS, LABELS, range(len(LABELS)))
    with tempfile.TemporaryDirectory() as directory:
        start_time = read_clock()
        predict(classifier, examples, Path(directory))
        return read_clock() - start_time
