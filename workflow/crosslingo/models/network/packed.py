"""The forward pass of BERT and RoBERTa without padding, for the CPU and the GPU."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from crosslingo.models.devices import Arrays, Tensors
from crosslingo.models.encode import Batch
from crosslingo.models.lora import has_adapters
from crosslingo.models.network.attention import Attention
from crosslingo.models.network.linear import Linear
from crosslingo.models.pretrained import ROBERTA_FAMILY

LINEARS_PER_LAYER = 4


def can_pack(model: Any) -> bool:
    is_supported = model.config.model_type in {"bert", *ROBERTA_FAMILY}
    return is_supported and not model.config.is_decoder and not has_adapters(model)


def list_linear_groups(model: Any) -> list[list[nn.Linear]]:
    """Return the encoder's linear layers in order. Those of a group run as one multiplication."""
    groups = []
    for layer in model.base_model.encoder.layer:
        attention = layer.attention.self
        groups.append([attention.query, attention.key, attention.value])
        groups += [
            [sublayer.dense]
            for sublayer in (layer.attention.output, layer.intermediate, layer.output)
        ]
    return groups


def pack_batch(config: Any, batch: Batch) -> Arrays:
    return {
        "ids": batch.ids,
        "types": np.zeros_like(batch.ids) if batch.types is None else batch.types,
        "positions": _compute_positions(config, batch),
        "first_tokens": batch.starts,
        "offsets": np.append(batch.starts, len(batch.ids)).astype(np.int32),
    }


def _add_and_normalize(
    norm: nn.LayerNorm, residual: Tensor, update: Tensor
) -> tuple[Tensor, Tensor]:
    """Return `norm(residual + update)` in fp32, and again in the dtype of `update`."""
    hidden = norm(update + residual)
    return hidden, hidden.to(update.dtype)


def compute_packed_logits(
    model: Any,
    inputs: Tensors,
    word_vectors: Tensor,
    linears: Sequence[Linear],
    attend: Attention,
    dtype: torch.dtype,
) -> Tensor:
    """As under autocast, the products are in `dtype` and the residual stream is in fp32."""
    base_model = model.base_model
    hidden = base_model.embeddings(
        inputs_embeds=word_vectors[None],
        token_type_ids=inputs["types"][None],
        position_ids=inputs["positions"][None],
    ).squeeze(0)
    cast_hidden = hidden.to(dtype)
    for layer, (project_qkv, project_context, expand, contract) in zip(
        base_model.encoder.layer, batched(linears, LINEARS_PER_LAYER), strict=True
    ):
        is_last = layer is base_model.encoder.layer[-1]
        if is_last:  # The head reads the first token alone.
            hidden = hidden.index_select(0, inputs["first_tokens"])
        qkv = project_qkv(cast_hidden).unflatten(1, (3, model.config.num_attention_heads, -1))
        update = project_context(attend(qkv, layer.attention.self.dropout, is_last))
        output = layer.attention.output
        hidden, cast_hidden = _add_and_normalize(output.LayerNorm, hidden, output.dropout(update))
        update = contract(layer.intermediate.intermediate_act_fn(expand(cast_hidden)))
        output = layer.output
        hidden, cast_hidden = _add_and_normalize(output.LayerNorm, hidden, output.dropout(update))
    if model.config.model_type in ROBERTA_FAMILY:
        return model.classifier(hidden[:, None])
    return model.classifier(model.dropout(base_model.pooler(hidden[:, None])))


def _compute_positions(config: Any, batch: Batch) -> np.ndarray:
    if config.model_type not in ROBERTA_FAMILY:
        return np.arange(len(batch.ids)) - np.repeat(batch.starts, batch.lengths)
    is_text = batch.ids != config.pad_token_id  # The text itself may contain "<pad>".
    counts = np.cumsum(is_text)
    offsets = np.repeat((counts - is_text)[batch.starts], batch.lengths)
    return (counts - offsets) * is_text + config.pad_token_id
