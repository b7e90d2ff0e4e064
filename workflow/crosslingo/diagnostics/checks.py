"""Whether training and prediction are correct on this device."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from crosslingo.diagnostics.synthetic import LABELS, MAX_TOKENS
from crosslingo.models.checkpoints import CheckpointManager, TrainerState
from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.examples import Examples
from crosslingo.models.network.forward import Network
from crosslingo.models.network.verification import (
    compute_error_limit,
    compute_relative_error,
    create_network,
)
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.optimization.state import TrainingState
from crosslingo.models.pretrained import load_encoder, load_tokenizer

BATCH_SIZE = 32
STEP_COUNT = 11
LEARNING_RATE = 2e-5
# Two evaluations that differ only in their order of summation stay below this in bf16.
REORDERING_LIMIT = 0.02


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    detail: str


class DeviceChecks:
    def __init__(self, encoder: Path, examples: Examples, device: Device) -> None:
        torch.manual_seed(0)
        tokenizer, model = load_tokenizer(encoder), load_encoder(encoder, LABELS)
        self.network = create_network(model, tokenizer, replace(device, warning=None))
        self.encoded, self.labels = (
            encode(tokenizer, examples, MAX_TOKENS),
            np.array(examples.label),
        )
        self.batches = list(np.arange(STEP_COUNT * BATCH_SIZE).reshape(STEP_COUNT, -1))
        self.reference = replace(self.network, is_reference=True)
        self.fp32_reference = replace(self.reference, device=replace(device, precision="fp32"))

    def list_checks(self) -> dict[str, Callable[[], CheckResult]]:
        checks = {
            "fast path": self.check_fast_path,
            "logits": self.check_logits,
            "weights after training": self.check_weights,
            "dropout": self.check_dropout,
            "resumption": self.check_resumption,
        }
        if self.network.device.type == "cuda":
            checks["out of memory"] = self.check_out_of_memory
        return checks

    def check_fast_path(self) -> CheckResult:
        return CheckResult(not self.network.is_reference, self.network.device.warning or "in use")

    def check_logits(self) -> CheckResult:
        def compute_batch_logits(network: Network) -> Tensor:
            with network.inference_mode():
                return network.compute_logits(
                    self.encoded.get_batch(np.concatenate(self.batches[:4]))
                )

        return self._compare_with_transformers(compute_batch_logits)

    def check_weights(self) -> CheckResult:
        def compute_weight_delta(network: Network) -> Tensor:
            state = self._create_state(network, weight_decay=0.01)
            initial_weights = _flatten_weights(state)
            _take_steps(state, self.batches, dropout=False)
            return _flatten_weights(state) - initial_weights

        return self._compare_with_transformers(compute_weight_delta)

    def check_dropout(self) -> CheckResult:
        """The weights and the batch are constant, so the loss depends only on the dropout masks."""
        state, losses = self._create_state(), []
        with state.training_mode():
            for seed in (0, 1, 2, 3, 1, 0):
                state.network.device.set_seed(seed)
                losses.append(state.take_step(self.batches[0], 0).item())
        passed = len(set(losses)) == 4 and losses[4:] == [losses[1], losses[0]]
        return CheckResult(passed, f"{len(set(losses))} distinct losses from 4 seeds in 6 steps")

    def check_resumption(self) -> CheckResult:
        uninterrupted_state, stopped_state, resumed_state = (self._create_state() for _ in range(3))
        initial_weights = _flatten_weights(uninterrupted_state)
        _take_steps(uninterrupted_state, self.batches)
        _take_steps(stopped_state, self.batches[:5])
        with tempfile.TemporaryDirectory() as directory:
            CheckpointManager(Path(directory)).save(stopped_state, TrainerState(global_step=5))
            step = CheckpointManager(Path(directory)).restore(resumed_state).global_step
        _take_steps(resumed_state, self.batches[step:], first_step=step)
        # Some of Transformers' own gradients use atomic additions on a GPU, in no fixed order.
        is_exact = self.network.device.type == "cpu"
        changes = (
            _flatten_weights(state) - initial_weights
            for state in (resumed_state, uninterrupted_state)
        )
        return _compare_with_limit(
            compute_relative_error(*changes), 0 if is_exact else REORDERING_LIMIT
        )

    def check_out_of_memory(self) -> CheckResult:
        batches = [self.batches[0][:2], *[np.concatenate(self.batches[:4])] * 2]

        def compute_moments(state: TrainingState) -> Tensor:
            items = state.state_dict().items()
            return torch.cat(
                [value.flatten() for name, value in items if name.endswith(":exp_avg")]
            )

        unsplit_state, split_state = self._create_state(), self._create_state()
        for state in (unsplit_state, split_state):
            _take_steps(state, batches[:1], dropout=False, learning_rate=0)
        torch.cuda.reset_peak_memory_stats()
        resident_bytes = torch.cuda.memory_allocated()
        _take_steps(unsplit_state, batches[1:], dropout=False, learning_rate=0)
        with _limit_memory(0.7 * (torch.cuda.max_memory_allocated() - resident_bytes)):
            _take_steps(split_state, batches[1:], dropout=False, learning_rate=0)
        error = compute_relative_error(compute_moments(split_state), compute_moments(unsplit_state))
        result = _compare_with_limit(error, REORDERING_LIMIT)
        micro_batch_count = len(
            split_state.encoded.split_rows(batches[-1], split_state.max_micro_batch_cost)
        )
        return CheckResult(
            result.passed and micro_batch_count > 1,
            f"{micro_batch_count} micro-batches, {result.detail}",
        )

    def _create_state(
        self, network: Network | None = None, weight_decay: float = 0
    ) -> TrainingState:
        network = replace(network or self.network, model=deepcopy(self.network.model))
        class_weights = np.arange(1.0, len(LABELS) + 1)
        return EagerTrainingState(network, self.encoded, self.labels, class_weights, weight_decay)

    def _compare_with_transformers(self, compute: Callable[[Network], Tensor]) -> CheckResult:
        expected, reference_output = compute(self.fp32_reference), compute(self.reference)
        error = compute_relative_error(compute(self.network), expected)
        return CheckResult(
            error <= compute_error_limit(reference_output, expected),
            f"relative error {error:.2g} from fp32; Transformers has "
            f"{compute_relative_error(reference_output, expected):.2g}",
        )


def _take_steps(
    state: TrainingState,
    batches: Sequence[np.ndarray],
    first_step: int = 0,
    dropout: bool = True,
    learning_rate: float = LEARNING_RATE,
) -> None:
    with state.training_mode():
        state.network.model.train(dropout)
        for step, rows in enumerate(batches, first_step):
            state.network.device.set_seed(step)
            state.take_step(rows, learning_rate * (1 - step / STEP_COUNT))


def _flatten_weights(state: TrainingState) -> Tensor:
    return torch.cat([parameter.detach().flatten() for parameter in state.parameters.values()])


def _compare_with_limit(error: float, limit: float) -> CheckResult:
    return CheckResult(error <= limit, f"relative error {error:.2g} (limit {limit:g})")


@contextmanager
def _limit_memory(spare_bytes: float) -> Iterator[None]:
    torch.cuda.empty_cache()
    _, total_bytes = torch.cuda.mem_get_info()
    torch.cuda.set_per_process_memory_fraction(
        min(1, (torch.cuda.memory_reserved() + spare_bytes) / total_bytes)
    )
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
