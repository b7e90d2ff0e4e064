"""Dropout for the CPU, where random number generation dominates the cost of torch's own."""

import numpy as np
import torch
from torch import nn

LEVELS = 1 << 16


class FastDropout(nn.Dropout):
    """Uses 16 random bits for each element, seeded from torch's generator."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training or not 0 < self.p < 1:
            return super().forward(values)
        random = np.random.Generator(np.random.SFC64(int(torch.randint(1 << 62, ()))))
        # Rounding the threshold at random makes the rate exactly p, not the nearest 65,536th.
        threshold = int(self.p * LEVELS + random.random())
        element_count = values.numel()
        samples = random.bit_generator.random_raw(-(-element_count // 4)).view(np.uint16)[
            :element_count
        ]
        keep_mask = torch.from_numpy((samples >= threshold).view(np.uint8)).view(values.shape)
        return (values * keep_mask.to(values.dtype)).mul_(1 / (1 - self.p))


def install_fast_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, FastDropout(child.p).train(child.training))
