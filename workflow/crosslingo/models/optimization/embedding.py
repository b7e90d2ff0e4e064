"""Training only the embedding rows that a corpus uses. Without weight decay, others are fixed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from torch import nn

from crosslingo.models.devices import Device


class CompactEmbedding:
    """`weight` holds the rows `token_ids` of the model's embedding table."""

    def __init__(self, model: Any, token_ids: np.ndarray, device: Device) -> None:
        self.device = device
        self.table = model.get_input_embeddings().weight
        # An encoder and a decoder share one table.
        self.modules = [
            module
            for module in model.modules()
            if isinstance(module, nn.Embedding) and module.weight is self.table
        ]
        # The model and the padding add these tokens to the input.
        implicit_ids = [
            getattr(model.config, f"{name}_token_id", None) for name in ("pad", "decoder_start")
        ]
        implicit_ids += [module.padding_idx for module in self.modules]
        self.implicit_ids = np.array(
            [token_id for token_id in implicit_ids if token_id is not None], np.int64
        )
        self.token_ids = np.union1d(token_ids, self.implicit_ids)
        self.row_indices = np.full(len(self.table), -1)  # Each token's row in `weight`.
        self.row_indices[self.token_ids] = np.arange(len(self.token_ids))
        rows = self.table.detach()[device.to_tensor(self.token_ids)]
        self.weight = nn.Parameter(rows, self.table.requires_grad)

    def list_row_indices(self, token_ids: np.ndarray) -> np.ndarray:
        """Return the rows of `weight` to which a batch of `token_ids` can give a gradient."""
        return self.row_indices[np.union1d(token_ids, self.implicit_ids)]

    @contextmanager
    def replace_table(self) -> Iterator[None]:
        """Make the model read `weight`. On exit, copy `weight` into the full table."""
        padding_ids = [module.padding_idx for module in self.modules]
        hooks, row_indices = [], self.device.to_tensor(self.row_indices)
        for module, padding_id in zip(self.modules, padding_ids, strict=True):
            module.weight = self.weight
            module.padding_idx = None if padding_id is None else int(self.row_indices[padding_id])
            module.sparse = self.device.type == "cpu"  # On a GPU it would synchronize.
            hooks.append(module.register_forward_pre_hook(lambda _, ids: row_indices[ids[0]]))
        try:
            yield
        finally:
            for hook, module, padding_id in zip(hooks, self.modules, padding_ids, strict=True):
                hook.remove()
                module.weight, module.padding_idx, module.sparse = self.table, padding_id, False
            self.table.detach()[self.device.to_tensor(self.token_ids)] = self.weight.detach()
