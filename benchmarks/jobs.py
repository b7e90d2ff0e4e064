"""Benchmark inputs, shared by the candidate and the baselines."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crosslingo.models.examples import Examples


@dataclass(frozen=True)
class BatchJob:
    """A few batches that represent a whole corpus. The rows come grouped by length."""

    encoder: Path
    examples: Examples
    batch_size: int
    vocabulary: np.ndarray  # the tokens that the whole corpus uses
    warmup_batches: int = 2  # batches that are not timed

    @property
    def timed_examples(self) -> Examples:
        return self.examples[self.warmup_batches * self.batch_size :]


@dataclass(frozen=True)
class EpochJob:
    encoder: Path
    train: Examples
    dev: Examples
    seed: int = 0
    batch_size: int = 32
    learning_rate: float = 5e-5
