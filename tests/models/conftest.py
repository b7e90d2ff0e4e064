from functools import cache
from itertools import pairwise

import pytest
import torch
from keyword_task import WORDS
from tiny_models import save_tiny_encoder
from torch.nn.functional import scaled_dot_product_attention


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A cached factory of tiny encoders, by architecture."""

    @cache
    def get_encoder(architecture="bert", **options):
        return save_tiny_encoder(
            tmp_path_factory.mktemp(architecture), architecture, WORDS, **options
        )

    return get_encoder


@pytest.fixture
def flash_attention_rates():
    """Mock torch's FlashAttention operator on the CPU, and list its calls' dropout rates."""
    rates = []

    def compute_attention(
        query, key, value, query_offsets, offsets, max_queries, max_keys, rate, causal, _
    ):
        assert query_offsets.dtype == offsets.dtype == torch.int32 and not causal
        assert max_queries >= query_offsets.diff().max() and max_keys >= offsets.diff().max()
        assert offsets[-1] == len(key)
        rates.append(rate)
        contexts = [
            scaled_dot_product_attention(
                *(
                    tensor.transpose(0, 1)
                    for tensor in (
                        query[query_start:query_end],
                        key[key_start:key_end],
                        value[key_start:key_end],
                    )
                )
            ).transpose(0, 1)
            for (query_start, query_end), (key_start, key_end) in zip(
                pairwise(query_offsets), pairwise(offsets), strict=True
            )
        ]
        return torch.cat(contexts), *(torch.empty(0) for _ in range(4))

    library = torch.library.Library("aten", "IMPL")
    library.impl("_flash_attention_forward", compute_attention, "AutogradCPU")
    yield rates
    library._destroy()
