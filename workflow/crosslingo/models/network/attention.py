"""Self-attention over a batch of concatenated tokens.

`qkv` is tokens x 3 x heads x head size. The result has a vector for each token or, with
`first_only`, for each example's first token.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from crosslingo.models.devices import Device
from crosslingo.models.encode import Batch
from crosslingo.models.network.padding import compute_padded_indices, group_by_length

# The padding, in tokens, that costs as much as attending to one more group.
GROUP_OVERHEAD = {"cpu": 64, "cuda": 8192}
# The head sizes that FlashAttention trains with dropout on every GPU that has bf16.
FLASH_HEAD_SIZES = range(8, 129, 8)
MAX_UNFUSED_LENGTH = 512  # Beyond this, the matrix of scores takes too much memory.


class Attention(Protocol):
    def __call__(self, qkv: Tensor, dropout: nn.Dropout, first_only: bool) -> Tensor: ...


@dataclass(frozen=True)
class FlashAttention:
    """The variable-length kernel, which needs no padding and reads the lengths on the device."""

    offsets: Tensor  # The start of each sequence, then the token count.
    first_tokens: Tensor
    max_length: int

    def __call__(self, qkv: Tensor, dropout: nn.Dropout, first_only: bool) -> Tensor:
        # The operator behind `torch.nn.attention.varlen`, whose own signature has no dropout.
        context, *_ = torch.ops.aten._flash_attention_forward(
            *qkv.unbind(1),
            cum_seq_q=self.offsets,
            cum_seq_k=self.offsets,
            max_q=self.max_length,
            max_k=self.max_length,
            dropout_p=dropout.p if dropout.training else 0.0,
            is_causal=False,
            return_debug_mask=False,
        )
        return (context.index_select(0, self.first_tokens) if first_only else context).flatten(1)


class GroupedAttention:
    """Standard attention, on tokens padded in groups of similar length."""

    def __init__(self, batch: Batch, device: Device) -> None:
        groups = group_by_length(batch.lengths, GROUP_OVERHEAD[device.type])
        indices, masks = zip(*(compute_padded_indices(batch, rows) for rows in groups), strict=True)
        tokens, is_token = np.concatenate(indices, axis=None), np.concatenate(masks, axis=None)
        self.biases = [device.to_tensor(mask[:, None, None]).float().log() for mask in masks]
        self.group_sizes = [mask.size for mask in masks]
        self.pad_indices = device.to_tensor(tokens)
        self.unpad_indices = device.to_tensor(
            np.flatnonzero(is_token)[np.argsort(tokens[is_token])]
        )
        self.example_order = device.to_tensor(np.argsort(np.concatenate(groups)))

    def __call__(self, qkv: Tensor, dropout: nn.Dropout, first_only: bool) -> Tensor:
        groups = qkv.index_select(0, self.pad_indices).split(self.group_sizes)
        contexts = []
        for group, bias in zip(groups, self.biases, strict=True):
            projections = group.unflatten(0, (len(bias), -1)).unbind(2)
            query, key, value = (projection.transpose(1, 2) for projection in projections)
            if first_only:
                query = query[:, :, :1]
            context = _compute_attention(query, key, value, bias, dropout)
            contexts.append(context.transpose(1, 2).flatten(2).flatten(0, 1))
        order = self.example_order if first_only else self.unpad_indices
        return torch.cat(contexts).index_select(0, order)


def _compute_attention(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, dropout: nn.Dropout
) -> Tensor:
    if key.shape[-2] > MAX_UNFUSED_LENGTH:
        rate = dropout.p * dropout.training
        return scaled_dot_product_attention(query, key, value, bias.to(query.dtype), rate)
    # On the CPU this is faster than the fused kernel. The bias promotes the softmax to fp32.
    scores = torch.add(bias, query @ key.contiguous().mT, alpha=query.shape[-1] ** -0.5)
    return dropout(scores.softmax(-1).to(value.dtype)) @ value
