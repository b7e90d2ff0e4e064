"""The call to FlashAttention, checked against a mock of the operator."""

import numpy as np
import pytest
import torch
from keyword_task import LABELS, create_examples, tokenize_padded

from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.network.forward import Network
from crosslingo.models.pretrained import load_fine_tuned, load_tokenizer

EXAMPLES = create_examples(8)


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta"])
def test_logits_and_dropout_rates(encoders, flash_attention_rates, monkeypatch, architecture):
    monkeypatch.setattr(Network, "uses_gpu_kernels", True)
    directory = encoders(architecture, classes=tuple(LABELS))
    model, tokenizer = load_fine_tuned(directory), load_tokenizer(directory)
    network = Network(model, Device(), "right")
    batch = encode(tokenizer, EXAMPLES, 128).get_batch(np.arange(len(EXAMPLES)))
    expected = model(**tokenize_padded(tokenizer, EXAMPLES)).logits
    torch.testing.assert_close(network.compute_logits(batch), expected)
    model.train()
    network.compute_logits(batch)
    assert flash_attention_rates == [0, 0, 0.1, 0.1]
