"""Expected values come from one unbatched Transformers forward pass per sequence."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import SIZES
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
)

from crosslingo.language_models import likelihood
from crosslingo.language_models.prefix_tree import TokenRequest, build_prefix_trees

DECODER_CONFIG = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "intermediate_size": 32,
}
FEWSHOT_PREFIX = (3, 4, 5, 6, 7, 8)
SUFFIXES = [(9, 10, 11), (9, 10, 12), (9, 13, 14, 15), (9, 10), (16, 17, 9, 10, 11), (9, 10, 11)]


@pytest.fixture(autouse=True)
def use_small_batches(monkeypatch):
    monkeypatch.setattr(likelihood, "BATCH_TOKENS", {"cpu": 14})


def build_model(model_class, model_type, **options):
    token_ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(model_type, vocab_size=20, **token_ids, **options)
    config.initializer_range = 0.3
    torch.manual_seed(0)
    return model_class.from_config(config).eval()


@torch.inference_mode()
def compute_log_probabilities(model, **inputs):
    tensors = {name: torch.tensor([list(ids)]) for name, ids in inputs.items()}
    return model(**tensors).logits[0].log_softmax(-1).numpy()


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        *((model_type, {}) for model_type in likelihood.PREFIX_TREE_MODEL_TYPES),
        ("mistral", {"sliding_window": 3}),
        ("bloom", {}),
        ("mamba", {}),
        ("opt", {"word_embed_proj_dim": 32, "ffn_dim": 32}),
    ],
)
def test_score_causal_matches_unbatched_forward(model_type, options):
    model = build_model(AutoModelForCausalLM, model_type, **DECODER_CONFIG, **options)
    sentences = [TokenRequest((0, *suffix, *suffix), 1) for suffix in SUFFIXES]
    prompts = [TokenRequest((*FEWSHOT_PREFIX, *suffix), 7) for suffix in SUFFIXES]
    for requests in (sentences, prompts):
        expected = []
        for tokens, context_length in requests:
            log_probabilities = compute_log_probabilities(model, input_ids=tokens)
            positions = range(context_length, len(tokens))
            expected.append(
                sum(log_probabilities[position - 1, tokens[position]] for position in positions)
            )
        np.testing.assert_allclose(likelihood.score_causal(model, requests), expected, atol=2e-4)


def test_shared_tokens_and_output_layer_are_computed_once():
    model = build_model(AutoModelForCausalLM, "llama", **DECODER_CONFIG)
    input_counts, output_counts = [], []
    model.get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: input_counts.append(inputs[0].numel())
    )
    model.get_output_embeddings().register_forward_hook(
        lambda module, inputs, output: output_counts.append(len(output))
    )
    requests = [
        TokenRequest((*FEWSHOT_PREFIX, row, 9, 9, label), 9)
        for row in range(10, 20)
        for label in (3, 4, 5)
    ]
    likelihood.score_causal(model, requests)
    assert sum(input_counts) == len(FEWSHOT_PREFIX) + 10 * 3
    assert sum(output_counts) == 10


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=6), min_size=1, max_size=12))
def test_prefix_tree_nodes_attend_to_exactly_their_prefix(sequences):
    requests = [TokenRequest(tuple(tokens), 1) for tokens in sequences]
    (tree,) = build_prefix_trees(requests, node_count=1000)
    prefixes = [tuple(np.array(tree.tokens)[row]) for row in tree.build_attention_mask()]
    expected = {tuple(tokens[:end]) for tokens in sequences for end in range(1, len(tokens))}
    assert sorted(prefixes) == sorted(expected)


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "deberta-v2", "modernbert"])
def test_score_masked_matches_unbatched_forward(model_type):
    model = build_model(AutoModelForMaskedLM, model_type, **SIZES[model_type])
    sequences = [(0, *suffix, 2) for suffix in SUFFIXES]
    positions = [range(1, len(tokens) - 1) for tokens in sequences]
    expected = [
        sum(
            compute_log_probabilities(model, input_ids=(*ids[:index], 19, *ids[index + 1 :]))[
                index, ids[index]
            ]
            for index in indices
        )
        for ids, indices in zip(sequences, positions, strict=True)
    ]
    actual = likelihood.score_masked(model, sequences, positions, mask_id=19)
    np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_score_encoder_decoder_matches_transformers_loss():
    model = build_model(AutoModelForSeq2SeqLM, "t5", **SIZES["t5"])
    continuations = [(5,), (6, 7, 8)]
    expected = [
        [
            -model(torch.tensor([context]), labels=torch.tensor([ids])).loss.item() * len(ids)
            for ids in continuations
        ]
        for context in SUFFIXES
    ]
    actual = likelihood.score_encoder_decoder(model, SUFFIXES, continuations)
    np.testing.assert_allclose(actual, expected, atol=2e-4)
