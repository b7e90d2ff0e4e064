"""The weights and optimizer state of a run. Steps equal those of Transformers' Trainer."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from crosslingo.models.devices import Arrays, Tensors
from crosslingo.models.encode import EncodedExamples
from crosslingo.models.network.forward import Network
from crosslingo.models.optimization.embedding import CompactEmbedding
from crosslingo.models.storage import TOKEN_IDS

MAX_GRADIENT_NORM = 1.0
ADAM_STATE_KEYS = ("step", "exp_avg", "exp_avg_sq")
# A GPU raises an error when it is out of memory, but on a CPU the process is killed. So a CPU has
# a fixed limit: the cost of 32 rows of 128 tokens. See `EncodedExamples.compute_costs`.
MAX_MICRO_BATCH_COST = {"cpu": 5120, "cuda": sys.maxsize}


class TrainingState(ABC):
    """Steps need `training_mode()`. They never synchronize the host with the device."""

    def __init__(
        self,
        network: Network,
        encoded: EncodedExamples,
        labels: np.ndarray,
        class_weights: np.ndarray,
        weight_decay: float,
    ) -> None:
        self.network, self.encoded, self.labels = network, encoded, labels.astype(np.int64)
        self.row_weights = class_weights[self.labels].astype(np.float32)
        self.max_micro_batch_cost = MAX_MICRO_BATCH_COST[network.device.type]
        model = network.model
        table = model.get_input_embeddings().weight
        if weight_decay and table.requires_grad:
            token_ids = np.arange(len(table))
        else:
            token_ids = np.flatnonzero(np.bincount(encoded.token_pool))
        self.embedding = CompactEmbedding(model, token_ids, network.device)
        self.parameters = {
            name: self.embedding.weight if parameter is table else parameter
            for name, parameter in model.named_parameters()
            if parameter.requires_grad
        }
        self.dense_parameters = [
            tensor for tensor in self.parameters.values() if tensor is not self.embedding.weight
        ]
        self._create_optimizer(
            {
                parameter: weight_decay * (parameter.ndim > 1 and "bias" not in name)
                for name, parameter in self.parameters.items()
            }
        )

    @abstractmethod
    def _create_optimizer(self, weight_decays: Mapping[Tensor, float]) -> None: ...

    @abstractmethod
    def _take_step(self, rows: np.ndarray, learning_rate: float) -> Tensor:
        """Allocate nothing after the first update, so that a failure leaves no partial step."""

    @abstractmethod
    def _discard_step(self) -> None: ...

    @abstractmethod
    def _get_adam_states(self) -> Mapping[Tensor, Tensors]:
        """Return each parameter's ADAM_STATE_KEYS, in one format for all subclasses."""

    @contextmanager
    def training_mode(self) -> Iterator[None]:
        """Enable dropout. On exit the model holds the updated weights."""
        self.network.model.train()
        with self.embedding.replace_table():
            yield

    def take_step(self, rows: np.ndarray, learning_rate: float) -> Tensor:
        """Update the weights on `rows`, and return their mean loss."""
        while True:
            try:
                return self._take_step(rows, learning_rate)
            except torch.OutOfMemoryError:
                costs = self.encoded.compute_costs(rows)
                if self.max_micro_batch_cost <= costs.min():
                    raise
            self._discard_step()
            self.max_micro_batch_cost = (min(self.max_micro_batch_cost, int(costs.sum())) + 1) // 2
            print(
                f"Out of memory: using micro-batches of about {self.max_micro_batch_cost} tokens.",
                flush=True,
            )

    def is_finite(self) -> bool:
        return bool(torch.nn.utils.get_total_norm(self.parameters.values()).isfinite())

    def get_weights(self) -> Tensors:
        return {TOKEN_IDS: torch.from_numpy(self.embedding.token_ids)} | {
            name: parameter.detach() for name, parameter in self.parameters.items()
        }

    def state_dict(self) -> Tensors:
        adam_states = self._get_adam_states()
        return self.get_weights() | {
            f"{name}:{key}": value
            for name, parameter in self.parameters.items()
            for key, value in adam_states[parameter].items()
        }

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state_dict().items():
            # A parameter that never had a gradient may have no optimizer state.
            if name != TOKEN_IDS and name in state_dict:
                tensor.copy_(state_dict[name])

    def _split_batch(self, rows: np.ndarray) -> list[tuple[np.ndarray, Arrays]]:
        """Return each micro-batch's rows and the targets that `compute_loss` reads."""
        total_weight = self.row_weights[rows].sum()
        return [
            (
                micro_batch_rows,
                {
                    "labels": self.labels[micro_batch_rows],
                    "weights": self.row_weights[micro_batch_rows] / total_weight,
                },
            )
            for micro_batch_rows in self.encoded.split_rows(rows, self.max_micro_batch_cost)
        ]


def clear_gradients(tensors: Iterable[Tensor]) -> None:
    for tensor in tensors:
        tensor.grad = None


def compute_loss(logits: Tensor, targets: Tensors) -> Tensor:
    losses = functional.cross_entropy(logits, targets["labels"], reduction="none")
    return losses @ targets["weights"]


def compute_clip_divisor(gradient_norm: Tensor) -> Tensor:
    """The optimizer divides each gradient by this as it reads it, so clipping needs no pass."""
    return ((gradient_norm + 1e-6) / MAX_GRADIENT_NORM).clamp(min=1)
