"""fp16 with loss scaling, which is for GPUs without bf16, on the CPU."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from keyword_task import LABELS, create_examples

from crosslingo.models.devices import Device
from crosslingo.models.encode import encode
from crosslingo.models.network.verification import compute_relative_error, create_network
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.pretrained import load_fine_tuned, load_tokenizer

EXAMPLES = create_examples(8)
ROWS = np.arange(len(EXAMPLES))


@pytest.fixture
def create_state(encoders):
    def create_training_state(precision, architecture="bert", head_scale=1.0):
        directory = encoders(architecture, classes=tuple(LABELS), dropout=False)
        model, tokenizer = load_fine_tuned(directory), load_tokenizer(directory)
        model.classifier.weight.detach().mul_(head_scale)
        network = create_network(model, tokenizer, Device(precision=precision))
        encoded = encode(tokenizer, EXAMPLES, 128)
        return EagerTrainingState(network, encoded, EXAMPLES.label, np.ones(3), 0)

    return create_training_state


def take_steps(state, step_count, learning_rate=1e-3):
    with state.training_mode():
        for _ in range(step_count):
            state.take_step(ROWS, learning_rate)
    return state.state_dict()


@pytest.mark.parametrize("architecture", ["bert", "deberta-v2"])
@pytest.mark.parametrize("head_scale", [1, 1e-4], ids=["clipped", "underflowing"])
def test_gradients_equal_those_of_fp32(create_state, architecture, head_scale):
    moments = []
    for precision in ("fp16", "fp32"):
        items = take_steps(create_state(precision, architecture, head_scale), 1).items()
        moments.append(
            torch.cat(
                [
                    tensor.flatten()
                    for name, tensor in items
                    if ".layer." in name and name.endswith(":exp_avg")
                ]
            )
        )
    assert 0 < compute_relative_error(*moments) < 0.01


def test_overflow_skips_the_step_and_the_scale_is_restored(create_state):
    original_state, restored_state = (create_state("fp16", head_scale=1000) for _ in range(2))
    initial_weights = deepcopy(original_state.get_weights())
    checkpoint = deepcopy(take_steps(original_state, 2))
    torch.testing.assert_close(original_state.get_weights(), initial_weights, atol=0, rtol=0)
    restored_state.load_state_dict(checkpoint)
    assert restored_state.scaler.get_scale() == 2**16 / 4
    torch.testing.assert_close(
        take_steps(restored_state, 12), take_steps(original_state, 12), atol=0, rtol=0
    )
    assert original_state.is_finite()
    assert not original_state.get_weights()["classifier.bias"].equal(
        initial_weights["classifier.bias"]
    )


def test_model_that_overflows_falls_back_to_fp32(create_state):
    device = create_state("fp16", "deberta-v2", head_scale=1e8).network.device
    assert device.precision == "fp32" and "overflows in fp16" in device.warning
