"""Hardware description, and the peak matrix multiplication throughput."""

import platform
import re
from pathlib import Path
from typing import Any

import torch

from benchmarks.measurement import Stopwatch
from crosslingo.models.devices import choose_device

TOKEN_COUNT, HIDDEN_SIZE, INTERMEDIATE_SIZE = 4096, 768, 3072


def measure_matmul() -> dict[str, Any]:
    device = choose_device(torch.get_num_threads())
    dtype = torch.bfloat16 if device.precision == "bf16" else torch.float32
    left = torch.randn(TOKEN_COUNT, HIDDEN_SIZE).to(device.type, dtype)
    right = torch.randn(HIDDEN_SIZE, INTERMEDIATE_SIZE).to(device.type, dtype)
    timings = []
    for _ in range(20):
        stopwatch = Stopwatch()
        torch.mm(left, right)
        timings.append(stopwatch.read())
    return min(timings, key=lambda timing: timing["seconds"]) | {
        "flop": 2 * TOKEN_COUNT * HIDDEN_SIZE * INTERMEDIATE_SIZE,
        "device": _get_processor_name() if device.type == "cpu" else device.name,
        "precision": device.precision,
        "threads": torch.get_num_threads(),
    }


def _get_processor_name() -> str:
    cpuinfo_path = Path("/proc/cpuinfo")
    match = cpuinfo_path.exists() and re.search(r"model name\s*: (.*)", cpuinfo_path.read_text())
    return match[1] if match else platform.machine()
