"""The comparison with Transformers at the start of a job. bf16 is emulated if unsupported."""

import numpy as np
import pytest
import torch
from keyword_task import LABELS, create_examples, tokenize_padded
from torch.nn import functional

from crosslingo.models.classifier import load_checkpoint
from crosslingo.models.devices import Device
from crosslingo.models.network import attention
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_fine_tuned

EXAMPLES = create_examples(10)


@pytest.fixture(autouse=True)
def mock_onednn(monkeypatch):
    """Mock the private operators, which need a CPU with bf16."""
    monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", lambda weight, _: weight)
    monkeypatch.setattr(
        torch.ops.mkldnn, "_linear_pointwise", lambda *arguments: functional.linear(*arguments[:3])
    )


def attend_to_padding(monkeypatch):
    initialize = attention.GroupedAttention.__init__

    def drop_masks(self, *arguments):
        initialize(self, *arguments)
        self.biases = [torch.zeros_like(bias) for bias in self.biases]

    monkeypatch.setattr(attention.GroupedAttention, "__init__", drop_masks)


def change_signature(monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", lambda inputs: inputs)


@pytest.mark.parametrize(
    ("fault", "message"),
    [(None, None), (attend_to_padding, "relative error"), (change_signature, "TypeError")],
)
def test_a_faulty_fast_path_is_replaced_with_a_warning(
    encoders, monkeypatch, capsys, fault, message
):
    directory, device = encoders("bert", classes=tuple(LABELS)), Device(precision="bf16")
    if fault:
        fault(monkeypatch)
    classifier = load_checkpoint(directory, LABELS, {}, 128, device)
    assert classifier.network.is_packed == (fault is None)
    if fault:
        assert message in device.warning and device.warning in capsys.readouterr().err
    else:
        assert device.warning is None
    logits = load_fine_tuned(directory)(**tokenize_padded(classifier.tokenizer, EXAMPLES)).logits
    expected = logits.softmax(-1).detach()
    np.testing.assert_allclose(predict(classifier, EXAMPLES).probabilities, expected, atol=3e-3)
