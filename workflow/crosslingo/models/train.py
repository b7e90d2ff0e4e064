"""Fine-tuning a sequence classifier."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from crosslingo.errors import UserError
from crosslingo.models import storage
from crosslingo.models.checkpoints import CheckpointManager, TrainerState
from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.examples import Examples
from crosslingo.models.lora import add_adapters
from crosslingo.models.network.verification import create_network
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.predict import compute_probabilities
from crosslingo.models.pretrained import (
    add_separator,
    get_missing_separator,
    load_encoder,
    load_tokenizer,
    resolve_max_tokens,
)
from crosslingo.progress import track_progress
from crosslingo.stats.metrics import compute_score

FINAL = "final"  # The name of the last epoch, in a run without validation sets.
# Reading the loss synchronizes the host with the device, so it is read at this interval.
LOGGING_STEPS = 20

MetricLogger = Callable[[int, Mapping[str, float]], None]  # Takes the step, and values by name.


@dataclass(frozen=True)
class TrainingArguments:
    epochs: int
    batch_size: int
    learning_rate: float
    max_tokens: int | None  # None means the encoder's limit.
    weight_decay: float
    warmup: float  # A fraction of all steps.
    class_weights: bool
    metric: Literal["accuracy", "macro_f1", "mcc"]
    seed: int
    lora_rank: int | None = None  # None trains all weights.


@dataclass(frozen=True)
class TrainOutput:
    """The field names are keys of `model.json` and of the manifest."""

    epochs: list[dict[str, Any]]  # `epoch` (from 1), `loss`, and `scores` by validation set.
    best: dict[str, int]  # The best epoch of each validation set.
    diverged: bool
    truncated: int
    examples_per_second: float


def train(
    encoder_directory: Path,
    labels: Sequence[str],
    examples: Examples,
    validation_sets: Mapping[str, Examples],
    arguments: TrainingArguments,
    output_directory: Path,
    device: Device,
    metric_loggers: Sequence[MetricLogger] = (),
) -> TrainOutput:
    """Fine-tune, and store the best epoch of each validation set, or without any the last epoch.

    A second call resumes an interrupted run, or returns a finished run's output.
    """
    checkpoints = CheckpointManager(output_directory)
    if not (output_directory / storage.RECORD).exists():
        trainer = Trainer(
            encoder_directory, labels, examples, validation_sets, arguments, checkpoints, device
        )
        trainer.metric_loggers = metric_loggers
        with checkpoints.defer_stop_signals():
            record = {
                "labels": list(labels),
                "max_tokens": trainer.max_tokens,
                "separator": trainer.separator,
                "lora_rank": arguments.lora_rank,
                "outcome": asdict(trainer.train()),
            }
            storage.write_record(output_directory, record)
    output = TrainOutput(**storage.read_record(output_directory)["outcome"])
    checkpoints.remove_checkpoints()
    storage.remove_epochs(output_directory, keep=set(output.best.values()))
    return output


def compute_learning_rate(arguments: TrainingArguments, step: int, step_count: int) -> float:
    """Rise linearly from zero over the warm-up, then decay linearly to zero."""
    warmup_steps = math.ceil(arguments.warmup * step_count)
    if step < warmup_steps:
        return arguments.learning_rate * (step / warmup_steps)
    return arguments.learning_rate * ((step_count - step) / (step_count - warmup_steps))


def shuffle_batches(arguments: TrainingArguments, epoch: int, row_count: int) -> list[np.ndarray]:
    random = np.random.default_rng(_derive_seed(arguments.seed, "order", epoch))
    boundaries = range(arguments.batch_size, row_count, arguments.batch_size)
    return np.split(random.permutation(row_count), boundaries)


class Trainer:
    metric_loggers: Sequence[MetricLogger] = ()

    def __init__(
        self,
        encoder_directory: Path,
        labels: Sequence[str],
        examples: Examples,
        validation_sets: Mapping[str, Examples],
        arguments: TrainingArguments,
        checkpoints: CheckpointManager,
        device: Device,
    ) -> None:
        self.arguments, self.checkpoints = arguments, checkpoints
        gold_labels = _get_labels("training", examples)
        self.steps_per_epoch = math.ceil(len(gold_labels) / arguments.batch_size)
        # The tokenizer is not an attribute, since XLM-R's takes 400 MB.
        tokenizer = load_tokenizer(encoder_directory)
        torch.manual_seed(_derive_seed(arguments.seed, "head", 0))
        model = load_encoder(encoder_directory, labels)
        self.max_tokens = resolve_max_tokens(model, tokenizer, arguments.max_tokens)
        self.separator = get_missing_separator(model, tokenizer)
        add_separator(tokenizer, self.separator)
        if arguments.lora_rank:
            add_adapters(model, arguments.lora_rank)
        self.network = create_network(model, tokenizer, device)
        self.validation_sets = {
            name: (encode(tokenizer, rows, self.max_tokens), _get_labels(name, rows))
            for name, rows in validation_sets.items()
        }
        encoded = encode(tokenizer, examples, self.max_tokens)
        class_counts = np.bincount(gold_labels).clip(min=1)
        class_weights = (
            len(gold_labels) / class_counts
            if arguments.class_weights
            else np.ones(len(class_counts))
        )
        self.training_state = EagerTrainingState(
            self.network, encoded, gold_labels, class_weights, arguments.weight_decay
        )
        self.state: TrainerState = checkpoints.restore(self.training_state)

    def train(self) -> TrainOutput:
        state, diverged = self.state, False
        while not diverged and (epoch := len(state.log_history) + 1) <= self.arguments.epochs:
            diverged = not (self.train_epoch(epoch) and self._evaluate_epoch(epoch))
        if diverged:
            print(f"Diverged by step {state.global_step:,}. Lower `learning_rate`.", flush=True)
        return TrainOutput(
            epochs=state.log_history,
            best=state.best_epochs,
            diverged=diverged,
            truncated=int(self.training_state.encoded.is_truncated.sum()),
            examples_per_second=state.example_count / state.training_seconds,
        )

    def train_epoch(self, epoch: int) -> bool:
        """Take the epoch's remaining steps, and return whether loss and weights stayed finite."""
        state, arguments, row_count = self.state, self.arguments, len(self.training_state.labels)
        finished_steps = state.global_step - (epoch - 1) * self.steps_per_epoch
        batches = shuffle_batches(arguments, epoch, row_count)[finished_steps:]
        title = f"Epoch {epoch} of {arguments.epochs}"
        losses, postfix = [], ""
        with (
            self.training_state.training_mode(),
            track_progress(
                title, row_count * arguments.epochs, "examples", state.example_count
            ) as advance,
        ):
            for rows in batches:
                start_time = time.monotonic()
                losses.append(self._take_step(rows))
                should_save = self.checkpoints.should_save
                if should_save or len(losses) == LOGGING_STEPS or rows is batches[-1]:
                    recent_losses = torch.stack(losses).tolist()
                    for loss in recent_losses:  # In order, so that resuming gives the same sum.
                        state.epoch_loss_sum += loss
                    postfix = f"loss {np.mean(recent_losses):.3f}"
                    self._log_metrics({"train/loss": float(np.mean(recent_losses))})
                    losses.clear()
                state.training_seconds += time.monotonic() - start_time
                advance(len(rows), postfix)
                if not math.isfinite(state.epoch_loss_sum):
                    return False
                if should_save:
                    self.checkpoints.save(self.training_state, state)
        return self.training_state.is_finite()

    def _take_step(self, rows: np.ndarray) -> torch.Tensor:
        state, arguments = self.state, self.arguments
        self.network.device.set_seed(_derive_seed(arguments.seed, "dropout", state.global_step))
        step_count = self.steps_per_epoch * arguments.epochs
        learning_rate = compute_learning_rate(arguments, state.global_step, step_count)
        state.global_step += 1
        state.example_count += len(rows)
        return self.training_state.take_step(rows, learning_rate)

    def _evaluate_epoch(self, epoch: int) -> bool:
        """Store the epoch if it is the best so far, and return whether its output was finite."""
        state, metrics = self.state, {}
        for name, (encoded, gold_labels) in self.validation_sets.items():
            with (
                self.network.inference_mode(),
                track_progress(name, len(gold_labels), "examples") as advance,
            ):
                on_batch_end = self._add_checkpointing(advance)
                probabilities = compute_probabilities(self.network, encoded, on_batch_end)
            if not probabilities.isfinite().all():
                return False
            predicted_labels = probabilities.argmax(1).cpu().numpy()
            metrics[name] = _compute_ranking_key(
                self.arguments.metric, gold_labels, predicted_labels
            )
        improved_metrics = {
            name: key for name, key in metrics.items() if key > state.best_metrics.get(name, [])
        }
        if best_epochs := dict.fromkeys(improved_metrics if metrics else [FINAL], epoch):
            path = storage.get_epoch_path(self.checkpoints.directory, epoch)
            storage.write_tensors(path, self.training_state.get_weights())
        state.best_epochs |= best_epochs
        state.best_metrics |= improved_metrics
        loss, state.epoch_loss_sum = state.epoch_loss_sum / self.steps_per_epoch, 0.0
        scores = {name: score for name, (_, score) in metrics.items()}
        state.log_history.append({"epoch": epoch, "loss": loss, "scores": scores})
        self.checkpoints.remove_unreferenced_epochs(state)
        metric = self.arguments.metric
        self._log_metrics(
            {"train/epoch": epoch} | {f"{name}/{metric}": score for name, score in scores.items()}
        )
        summary = "".join(f", {name} {metric} {scores[name]:.4f}" for name in scores)
        print(f"Epoch {epoch}: loss {loss:.4f}{summary}", flush=True)
        return True

    def _log_metrics(self, metrics: Mapping[str, float]) -> None:
        for log_metrics in self.metric_loggers:
            log_metrics(self.state.global_step, metrics)

    def _add_checkpointing(self, advance: Callable[[int], None]) -> Callable[[int], None]:
        """Evaluation can outlast the grace period after SIGTERM, so it saves checkpoints too."""

        def on_batch_end(row_count: int) -> None:
            advance(row_count)
            if self.checkpoints.should_save:
                self.checkpoints.save(self.training_state, self.state)

        return on_batch_end


def _compute_ranking_key(
    metric: str, gold_labels: np.ndarray, predicted_labels: np.ndarray
) -> list[float]:
    """Rank epochs first by whether they predict more than one class, then by score."""
    score = compute_score(metric, gold_labels, predicted_labels)
    if math.isnan(score):
        score = compute_score("accuracy", gold_labels, predicted_labels)
    return [float(predicted_labels.min() != predicted_labels.max()), float(score)]


def _get_labels(set_name: str, examples: Examples) -> np.ndarray:
    if examples.label is None or not len(examples):
        raise UserError(f"The {set_name} set has no labelled rows. Give the study more data.")
    return np.asarray(examples.label, np.int64)


def _derive_seed(seed: int, salt: str, index: int) -> int:
    """Return an independent seed for each salt and index, so that no random state is stored."""
    return int.from_bytes(sha256(repr((int(seed), salt, index)).encode()).digest()[:8])
