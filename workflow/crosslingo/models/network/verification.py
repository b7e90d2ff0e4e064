"""The fast path calls private operators, so it is compared with Transformers before use."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from crosslingo.models.devices import Device
from crosslingo.models.encode import Batch, encode
from crosslingo.models.examples import Examples
from crosslingo.models.network.forward import Network
from crosslingo.models.pretrained import configure_padding

PROBE_EXAMPLES = Examples(
    ["No.", "The train had left when we reached the station.", "Él no lo sabía."]
)
PROBE_MAX_TOKENS = 128
# Rounding error depends on the model, so the limit follows Transformers' own error in bf16.
ERROR_FACTOR, ERROR_FLOOR = 4, 0.01


def create_network(model: Any, tokenizer: Any, device: Device) -> Network:
    """Move `model` to `device`, with the fastest path and precision that are correct there."""
    configure_padding(model, tokenizer)
    network = Network(model, device, tokenizer.padding_side)
    batch = encode(tokenizer, PROBE_EXAMPLES, PROBE_MAX_TOKENS).get_batch(
        np.arange(len(PROBE_EXAMPLES))
    )
    if device.precision == "fp16" and _has_overflow(network, batch):
        device.precision = "fp32"
        device.warn("This job used fp32, which is slower, because the model overflows in fp16.")
    # Private operators run only in bf16.
    if device.precision == "bf16" and (mismatch := _find_mismatch(network, batch)):
        network.is_reference = True
        device.warn(
            f"This job used Transformers' forward pass, which is slower, because the fast path "
            f"{mismatch}. Please report it with the output of `crosslingo check --gpu`."
        )
    return network


def compute_relative_error(actual: Tensor, expected: Tensor) -> float:
    return float((actual - expected).norm() / expected.norm())


def compute_error_limit(reference: Tensor, expected: Tensor) -> float:
    """Return the relative error allowed to a result that Transformers rounds to `reference`."""
    return ERROR_FACTOR * compute_relative_error(reference, expected) + ERROR_FLOOR


def _has_overflow(network: Network, batch: Batch) -> bool:
    """Models pretrained in bf16, such as mT5, have activations beyond the range of fp16."""
    with network.inference_mode():
        return not network.compute_logits(batch).isfinite().all()


def _find_mismatch(network: Network, batch: Batch) -> str | None:
    reference = replace(network, is_reference=True)
    fp32_reference = replace(reference, device=replace(network.device, precision="fp32"))
    try:
        actual = _run_probe(network, batch)
    except Exception as error:  # Any failure of a private operator or a compiler has one remedy.
        return f"failed with {type(error).__name__}: {str(error).partition('\n')[0]}"
    expected, reference_outputs = _run_probe(fp32_reference, batch), _run_probe(reference, batch)
    for name in actual:
        deviation = compute_relative_error(actual[name], expected[name])
        limit = compute_error_limit(reference_outputs[name], expected[name])
        if not deviation <= limit:
            return f"had a relative error of {deviation:.2g} in its {name} (limit {limit:.2g})"
    return None


def _run_probe(network: Network, batch: Batch) -> dict[str, Tensor]:
    with network.inference_mode():
        results = {"logits": network.compute_logits(batch)}
    if network.device.type == "cuda":  # On the CPU, only prediction calls a private operator.
        # The gradient of the first normalization has passed through every layer.
        first_vector = next(
            parameter for parameter in network.model.parameters() if parameter.ndim == 1
        )
        logit_sum = network.compute_logits(batch)[:, 0].sum()
        (results["gradient"],) = torch.autograd.grad(logit_sum, first_vector)
    return results
