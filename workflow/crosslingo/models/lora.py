"""Low-rank adaptation (LoRA): the pretrained weights are frozen, and small adapters are trained."""

import warnings
from typing import Any

ALPHA_PER_RANK = 2  # The adapters' output is scaled by alpha / rank.


def add_adapters(model: Any, rank: int) -> Any:
    """Adapt every linear layer below the head, in place. Return peft's `LoraModel`."""
    from peft import LoraConfig, LoraModel

    # BERT's pooler belongs to the head: a checkpoint may lack it, and it is then random.
    pooler = getattr(model.base_model, "pooler", None)
    config = LoraConfig(
        r=rank,
        lora_alpha=ALPHA_PER_RANK * rank,
        target_modules="all-linear",
        exclude_modules=None if pooler is None else r"pooler\..*",
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "fan_in_fan_out")  # peft sets it for GPT-2 itself.
        adapters = LoraModel(model.base_model, config, "default")
    if pooler is not None:
        pooler.requires_grad_()
    return adapters


def merge_adapters(model: Any, adapters: Any) -> None:
    """Add the adapters to the pretrained weights, which leaves an ordinary model."""
    adapters.merge_and_unload()
    model.requires_grad_()


def has_adapters(model: Any) -> bool:
    return hasattr(model.base_model, "peft_config")
