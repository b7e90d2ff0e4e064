"""Checkpoints of a run in progress: written on a timer and on a stop signal, deleted at the end."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from crosslingo.errors import UserError
from crosslingo.models.optimization.state import TrainingState
from crosslingo.models.storage import remove_epochs, remove_partial_files, write_tensors

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)  # From Slurm, and from Ctrl-C.
METADATA_KEY = "position"
# The key under which a checkpoint stores each field of TrainerState.
STORED_KEYS = {
    "global_step": "step",
    "epoch_loss_sum": "loss",
    "example_count": "examples",
    "training_seconds": "seconds",
    "log_history": "epochs",
    "best_epochs": "best",
    "best_metrics": "merits",
}


@dataclass
class TrainerState:
    """A run's progress. Data order, learning rate and random numbers follow from `global_step`."""

    global_step: int = 0
    epoch_loss_sum: float = 0.0
    example_count: int = 0
    training_seconds: float = 0.0
    log_history: list[dict[str, Any]] = field(default_factory=list)  # One entry for each epoch.
    best_epochs: dict[str, int] = field(default_factory=dict)  # By validation set.
    best_metrics: dict[str, list[float]] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({key: getattr(self, name) for name, key in STORED_KEYS.items()})

    @classmethod
    def from_json(cls, text: str) -> "TrainerState":
        values = json.loads(text)
        return cls(**{name: values[key] for name, key in STORED_KEYS.items()})


class CheckpointManager:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.stop_signal: int | None = None
        self.last_save_time = time.monotonic()
        seconds = os.environ.get("CROSSLINGO_CHECKPOINT_SECONDS", "600")
        try:
            self.interval_seconds = float(seconds)
        except ValueError:
            raise UserError(
                f"CROSSLINGO_CHECKPOINT_SECONDS is `{seconds}`. Set it to a number, such as 600."
            ) from None

    def restore(self, training_state: TrainingState) -> TrainerState:
        """Load the newest readable checkpoint, if there is one."""
        remove_partial_files(self.directory)
        if not (trainer_states := self._read_trainer_states()):
            return TrainerState()
        newest_path = max(trainer_states)
        training_state.load_state_dict(load_file(newest_path))
        print(f"Resuming after step {trainer_states[newest_path].global_step:,}.", flush=True)
        return trainer_states[newest_path]

    @contextmanager
    def defer_stop_signals(self) -> Iterator[None]:
        """Exit on one of STOP_SIGNALS only after the next `save`, or at the end of the block."""
        handlers = {
            signal_number: signal.signal(
                signal_number, lambda signal_number, _: setattr(self, "stop_signal", signal_number)
            )
            for signal_number in STOP_SIGNALS
        }
        try:
            yield
        finally:
            for signal_number, handler in handlers.items():
                signal.signal(signal_number, handler)
        self._exit_if_signalled()

    @property
    def should_save(self) -> bool:
        elapsed_seconds = time.monotonic() - self.last_save_time
        return bool(self.stop_signal) or elapsed_seconds >= self.interval_seconds

    def save(self, training_state: TrainingState, trainer_state: TrainerState) -> None:
        path = self.directory / f"resume-{trainer_state.global_step:012}.safetensors"
        write_tensors(path, training_state.state_dict(), {METADATA_KEY: trainer_state.to_json()})
        for old_path in self._list_checkpoints()[:-2]:
            old_path.unlink()
        self.last_save_time = time.monotonic()
        self._exit_if_signalled()

    def remove_unreferenced_epochs(self, trainer_state: TrainerState) -> None:
        """Keep the best epochs of `trainer_state` and of every checkpoint that may be restored."""
        states = [trainer_state, *self._read_trainer_states().values()]
        best_epochs = {epoch for state in states for epoch in state.best_epochs.values()}
        remove_epochs(self.directory, keep=best_epochs)

    def remove_checkpoints(self) -> None:
        for path in self._list_checkpoints():
            path.unlink()

    def _list_checkpoints(self) -> list[Path]:
        return sorted(self.directory.glob("resume-*.safetensors"))

    def _read_trainer_states(self) -> dict[Path, TrainerState]:
        states = {}
        for path in self._list_checkpoints():
            try:
                with safe_open(path, "pt") as file:
                    states[path] = TrainerState.from_json(file.metadata()[METADATA_KEY])
            except SafetensorError:
                print(f"Discarding the corrupt checkpoint {path}.", file=sys.stderr, flush=True)
                path.unlink()
        return states

    def _exit_if_signalled(self) -> None:
        if self.stop_signal:
            name = signal.Signals(self.stop_signal).name
            print(f"Stopped by {name}. The work so far is saved.", file=sys.stderr, flush=True)
            raise SystemExit(128 + self.stop_signal)
