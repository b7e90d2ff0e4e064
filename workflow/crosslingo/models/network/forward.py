"""From a batch to logits, on the fastest path that supports the architecture."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from crosslingo.models.devices import Device, Tensors
from crosslingo.models.encode import Batch
from crosslingo.models.network import packed
from crosslingo.models.network.attention import (
    FLASH_HEAD_SIZES,
    Attention,
    FlashAttention,
    GroupedAttention,
)
from crosslingo.models.network.linear import Linear, fuse_linears
from crosslingo.models.network.padding import compute_padded_indices, group_by_length

# The padding, in tokens, that costs as much as one more pass through the model.
PASS_OVERHEAD = {"cpu": 160, "cuda": 8192}


@dataclass
class Network:
    """A Transformers sequence classifier on its device."""

    model: Any
    device: Device
    padding_side: str
    is_reference: bool = False  # Run Transformers' forward pass, and no private operator.

    def __post_init__(self) -> None:
        self.model.to(self.device.type)
        self._prediction_linears: list[Linear] = []

    @property
    def is_packed(self) -> bool:
        return not self.is_reference and packed.can_pack(self.model)

    @property
    def uses_gpu_kernels(self) -> bool:
        config = self.model.config
        return (
            self.is_packed
            and (self.device.type, self.device.precision) == ("cuda", "bf16")
            and torch.backends.cuda.is_flash_attention_available()
            and config.hidden_size // config.num_attention_heads in FLASH_HEAD_SIZES
        )

    def compute_logits(self, batch: Batch) -> Tensor:
        if not self.is_packed:
            return self._compute_padded_logits(batch)
        inputs = self.device.to_tensors(packed.pack_batch(self.model.config, batch))
        word_vectors = self.model.get_input_embeddings()(inputs["ids"])
        linears = self._prediction_linears or self._fuse_linears()
        attention: Attention = (
            FlashAttention(inputs["offsets"], inputs["first_tokens"], int(batch.lengths.max()))
            if self.uses_gpu_kernels
            else GroupedAttention(batch, self.device)
        )
        return packed.compute_packed_logits(
            self.model, inputs, word_vectors, linears, attention, self.device.dtype
        )

    @contextmanager
    def inference_mode(self) -> Iterator[None]:
        """Disable dropout and gradients, and cast the weights once for all batches."""
        self.model.eval()
        with torch.no_grad():
            try:
                if self.is_packed:
                    self._prediction_linears = self._fuse_linears()
                elif not self.is_reference:
                    for module in self._list_linears():
                        vars(module)["forward"] = fuse_linears([module], self.device)
                yield
            finally:
                self._prediction_linears = []
                for module in self._list_linears():
                    vars(module).pop("forward", None)

    def _list_linears(self) -> list[nn.Linear]:
        return [module for module in self.model.base_model.modules() if type(module) is nn.Linear]

    def _fuse_linears(self) -> list[Linear]:
        return [fuse_linears(group, self.device) for group in packed.list_linear_groups(self.model)]

    def _compute_padded_logits(self, batch: Batch) -> Tensor:
        groups = self._group_rows(batch)
        with self.device.autocast():
            logits = torch.cat(
                [self.model(**self._pad_rows(batch, rows)).logits for rows in groups]
            )
        return logits.float()[self.device.to_tensor(np.argsort(np.concatenate(groups)))]

    def _group_rows(self, batch: Batch) -> list[np.ndarray]:
        # T5 and BART reject rows with unequal numbers of end tokens, and text may contain one.
        is_end = np.isin(batch.ids, getattr(self.model.config, "eos_token_id", -1))
        end_counts = np.add.reduceat(is_end, batch.starts, dtype=np.int64)
        return [
            rows[group]
            for rows in (np.flatnonzero(end_counts == count) for count in np.unique(end_counts))
            for group in group_by_length(batch.lengths[rows], PASS_OVERHEAD[self.device.type])
        ]

    def _pad_rows(self, batch: Batch, rows: np.ndarray) -> Tensors:
        indices, mask = compute_padded_indices(batch, rows, pad_left=self.padding_side == "left")
        inputs = {
            "input_ids": np.where(mask, batch.ids[indices], self.model.config.pad_token_id),
            "attention_mask": mask.astype(np.int64),
        }
        if batch.types is not None:
            inputs["token_type_ids"] = batch.types[indices] * mask
        return self.device.to_tensors(inputs)
