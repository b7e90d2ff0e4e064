"""The input and output of a timed run, and the clock."""

import time
from dataclasses import dataclass
from pathlib import Path

import torch

from crosslingo.models.examples import Examples

EPOCHS = 2  # The first includes compilation and graph capture; the second measures throughput.


@dataclass(frozen=True)
class TrainingJob:
    encoder: Path
    examples: Examples
    batch_size: int
    weight_decay: float


@dataclass(frozen=True)
class TrainingTimes:
    epoch_seconds: list[float]
    total_seconds: float  # From loading the encoder to saving the model.


def read_clock() -> float:
    """Return the time in seconds, once the GPU has finished its queued work."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()
