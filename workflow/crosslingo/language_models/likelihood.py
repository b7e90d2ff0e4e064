"""Log-probabilities of token sequences under causal, masked and encoder-decoder models."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from crosslingo.errors import UserError
from crosslingo.language_models.prefix_tree import (
    TokenRequest,
    build_prefix_trees,
    split_shared_prefix,
)

BATCH_TOKENS = frozendict(cpu=384, cuda=2048)
SOFTMAX_ROWS = 16
# These take positions from `position_ids` alone, and attend exactly as a 4D mask says. Others, such
# as ALiBi and state-space models, are run in padded batches.
PREFIX_TREE_MODEL_TYPES = (
    "cohere",
    "gemma",
    "gemma2",
    "gemma3_text",
    "gpt2",
    "gpt_neox",
    "llama",
    "mistral",
    "olmo2",
    "phi3",
    "qwen2",
    "qwen3",
    "smollm3",
)


@torch.inference_mode()
def score_causal(model: Any, requests: Sequence[TokenRequest]) -> np.ndarray:
    """Return each request's log-probability."""
    # A 4D mask replaces the sliding window's, which is correct only within one window.
    window = getattr(model.config, "sliding_window", None) or float("inf")
    fits_window = max(len(request.tokens) for request in requests) <= window
    if fits_window and model.config.model_type in PREFIX_TREE_MODEL_TYPES:
        return _score_prefix_trees(model, requests)
    scores = np.zeros(len(requests))
    for batch in iterate_batches(model, [len(request.tokens) for request in requests]):
        inputs = _pad_inputs(model, [requests[index].tokens[:-1] for index in batch])
        targets = [
            (index, row, position - 1, requests[index].tokens[position])
            for row, index in enumerate(batch)
            for position in range(requests[index].context_length, len(requests[index].tokens))
        ]
        _add_log_probabilities(scores, model, inputs, targets)
    return scores


def _score_prefix_trees(model: Any, requests: Sequence[TokenRequest]) -> np.ndarray:
    prefix, suffixes = split_shared_prefix(requests)
    kv_cache = DynamicCache()
    if prefix:
        prefix_ids = torch.tensor([prefix], device=model.device)
        model.base_model(input_ids=prefix_ids, cache=kv_cache, use_cache=True)
    scores = np.zeros(len(requests))
    for tree in build_prefix_trees(suffixes, BATCH_TOKENS[model.device.type]):
        is_visible = np.pad(
            tree.build_attention_mask(), [(0, 0), (len(prefix), 0)], constant_values=True
        )
        mask = torch.zeros(is_visible.shape, dtype=model.dtype)
        mask.masked_fill_(torch.from_numpy(~is_visible), torch.finfo(model.dtype).min)
        inputs = {
            "input_ids": torch.tensor([tree.tokens], device=model.device),
            "position_ids": torch.tensor([tree.depths], device=model.device) + len(prefix),
            "attention_mask": mask[None, None].to(model.device),
            "cache": kv_cache,
        }
        targets = [(index, 0, node, token) for index, node, token in tree.targets]
        _add_log_probabilities(scores, model, inputs, targets)
        kv_cache.crop(-len(tree.tokens))
    return scores


@torch.inference_mode()
def score_masked(
    model: Any, sequences: Sequence[Sequence[int]], positions: Sequence[Sequence[int]], mask_id: int
) -> np.ndarray:
    """Return pseudo-log-likelihoods (Salazar et al., 2020), masking each of `positions` in turn."""
    masked_copies = [
        (index, position)
        for index, masked_positions in enumerate(positions)
        for position in masked_positions
    ]
    scores = np.zeros(len(sequences))
    for batch in iterate_batches(model, [len(sequences[index]) for index, _ in masked_copies]):
        targets = [
            (index, row, position, sequences[index][position])
            for row, (index, position) in enumerate(
                masked_copies[copy_index] for copy_index in batch
            )
        ]
        inputs = _pad_inputs(model, [sequences[index] for index, *_ in targets])
        inputs["input_ids"][range(len(targets)), [target[2] for target in targets]] = mask_id
        _add_log_probabilities(scores, model, inputs, targets)
    return scores


@torch.inference_mode()
def score_encoder_decoder(
    model: Any, contexts: Sequence[Sequence[int]], continuations: Sequence[Sequence[int]]
) -> np.ndarray:
    """Return log-probabilities of shape (contexts, continuations), encoding each context once."""
    scores = np.zeros((len(continuations), len(contexts)))
    for batch in iterate_batches(model, list(map(len, contexts))):
        encoder_inputs = _pad_inputs(model, [contexts[index] for index in batch])
        encoder_outputs = model.get_encoder()(**encoder_inputs)
        for continuation, continuation_scores in zip(continuations, scores, strict=True):
            decoder_ids = [model.config.decoder_start_token_id, *continuation[:-1]]
            inputs = {
                "encoder_outputs": encoder_outputs,
                "attention_mask": encoder_inputs["attention_mask"],
                "decoder_input_ids": torch.tensor([decoder_ids] * len(batch), device=model.device),
            }
            targets = [
                (index, row, position, token)
                for row, index in enumerate(batch)
                for position, token in enumerate(continuation)
            ]
            _add_log_probabilities(continuation_scores, model, inputs, targets)
    return scores.T


def iterate_batches(model: Any, lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yield indices in batches of similar length, longest first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        batch_size = max(BATCH_TOKENS[model.device.type] // lengths[order[start]], 1)
        yield order[start : start + batch_size]
        start += batch_size


def _pad_inputs(model: Any, sequences: Sequence[Sequence[int]]) -> dict[str, Any]:
    width = max(map(len, sequences))
    pad_id = getattr(model.config, "pad_token_id", None) or 0
    input_ids = [[*tokens, *[pad_id] * (width - len(tokens))] for tokens in sequences]
    attention_mask = [[1] * len(tokens) + [0] * (width - len(tokens)) for tokens in sequences]
    return {
        "input_ids": torch.tensor(input_ids, device=model.device),
        "attention_mask": torch.tensor(attention_mask, device=model.device),
    }


def _add_log_probabilities(
    scores: np.ndarray, model: Any, inputs: dict[str, Any], targets: list[tuple[int, int, int, int]]
) -> None:
    """Run the model. Each target is (index in `scores`, batch row, position, token id)."""
    target_array = np.array(targets)
    locations, location_indices = np.unique(target_array[:, 1:3], axis=0, return_inverse=True)
    rows, positions = locations.T.tolist()
    # The output layer costs up to half of a small model's time, so it gets only scored positions.
    with model.get_output_embeddings().register_forward_pre_hook(
        lambda module, arguments: arguments[0][rows, positions]
    ):
        logits = model(**inputs).logits
    if logits.dim() == 3:  # The model uses the layer's weights without calling it.
        logits = logits[rows, positions]
    # In blocks, so that no second tensor of the size of `logits` is allocated.
    normalizers = torch.cat([block.float().logsumexp(-1) for block in logits.split(SOFTMAX_ROWS)])
    indices, token_ids = location_indices.tolist(), target_array[:, 3].tolist()
    log_probabilities = logits[indices, token_ids] - normalizers[indices]
    if log_probabilities.isnan().any():
        raise UserError(
            f"{model.name_or_path} returns NaN in {model.dtype}. Use a GPU with bf16, or the CPU."
        )
    np.add.at(scores, target_array[:, 0], log_probabilities.cpu().numpy())
