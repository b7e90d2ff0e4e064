"""Training in eager mode with torch's AdamW: any architecture, on any device."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from crosslingo.models.devices import Tensors
from crosslingo.models.optimization.dropout import install_fast_dropout
from crosslingo.models.optimization.state import (
    ADAM_STATE_KEYS,
    TrainingState,
    clear_gradients,
    compute_clip_divisor,
    compute_loss,
)

SCALER_PREFIX = "grad_scaler:"


class EagerTrainingState(TrainingState):
    def _create_optimizer(self, weight_decays: Mapping[Tensor, float]) -> None:
        if self.network.device.type == "cpu":
            install_fast_dropout(self.network.model)
        # Allocated once: a step writes and clears only the rows of its own tokens.
        self.embedding_gradient = torch.zeros_like(self.embedding.weight)
        self.embedding.weight.grad = self.embedding_gradient
        groups = [
            {
                "params": [tensor for tensor in weight_decays if weight_decays[tensor] == rate],
                "weight_decay": rate,
            }
            for rate in set(weight_decays.values())
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)
        self.scaler = self._create_scaler()
        for parameter in weight_decays:  # torch would allocate these in the middle of a step.
            values = parameter.new_zeros(()), *(torch.zeros_like(parameter) for _ in range(2))
            self.optimizer.state[parameter] = dict(zip(ADAM_STATE_KEYS, values, strict=True))

    def _take_step(self, rows: np.ndarray, learning_rate: float) -> Tensor:
        token_ids = self.encoded.get_batch(rows).ids
        indices = self.network.device.to_tensor(self.embedding.list_row_indices(token_ids))
        loss = self.accumulate_gradients(rows)
        self.scaler.unscale_(self.optimizer)
        gradients = [
            parameter.grad for parameter in self.dense_parameters if parameter.grad is not None
        ]
        norm = torch.nn.utils.get_total_norm([*gradients, self.embedding_gradient[indices]])
        vars(self.optimizer)["grad_scale"] = compute_clip_divisor(norm)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.scaler.step(self.optimizer)
        self.scaler.update()
        clear_gradients(self.dense_parameters)
        self.embedding_gradient.index_fill_(0, indices, 0)
        return loss

    def _discard_step(self) -> None:
        clear_gradients(self.dense_parameters)
        self.embedding_gradient.zero_()
        # A scaler that has already unscaled this step's gradients would not do so again.
        scaler_state, self.scaler = self.scaler.state_dict(), self._create_scaler()
        self.scaler.load_state_dict(scaler_state)

    def _create_scaler(self) -> torch.amp.GradScaler:
        """Without loss scaling, small gradients underflow in fp16."""
        device = self.network.device
        return torch.amp.GradScaler(device.type, enabled=device.precision == "fp16")

    def accumulate_gradients(self, rows: np.ndarray) -> Tensor:
        """Add the gradient of the weighted mean loss of `rows`, and return that loss."""
        losses = []
        for micro_batch_rows, targets in self._split_batch(rows):
            logits = self.network.compute_logits(self.encoded.get_batch(micro_batch_rows))
            loss = compute_loss(logits, self.network.device.to_tensors(targets))
            self.scaler.scale(loss).backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def state_dict(self) -> Tensors:
        return super().state_dict() | {
            SCALER_PREFIX + key: torch.tensor(value)
            for key, value in self.scaler.state_dict().items()
        }

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        super().load_state_dict(state_dict)
        if scaler_state := {
            key.removeprefix(SCALER_PREFIX): value.item()
            for key, value in state_dict.items()
            if key.startswith(SCALER_PREFIX)
        }:
            self.scaler.load_state_dict(scaler_state)

    def _get_adam_states(self) -> Mapping[Tensor, Tensors]:
        return self.optimizer.state
