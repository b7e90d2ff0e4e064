"""Linear layers as functions, with their weights concatenated and cast to the compute dtype."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from crosslingo.models.devices import Device

Linear = Callable[[Tensor], Tensor]


def fuse_linears(modules: Sequence[nn.Linear], device: Device) -> Linear:
    """Return one layer whose output is those of `modules`, concatenated."""

    def concatenate_parameters(name: str) -> Tensor:
        tensors = [getattr(module, name).to(device.dtype) for module in modules]
        return torch.cat(tensors) if len(tensors) > 1 else tensors[0]

    weight = concatenate_parameters("weight")
    bias = None if modules[0].bias is None else concatenate_parameters("bias")
    if (device.type, device.precision) != ("cpu", "bf16") or torch.is_grad_enabled():
        return partial(functional.linear, weight=weight, bias=bias)
    # For prediction, the weight is laid out once in the order that oneDNN reads.
    weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(
        inputs.bfloat16(), weight, bias, "none", [], ""
    )
