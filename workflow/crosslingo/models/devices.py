"""The device that a job computes on, and its floating-point precision."""

import ctypes
import os
import platform
import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from crosslingo.errors import UserError
from crosslingo.hardware import list_visible_gpus, query_gpus

Arrays = dict[str, np.ndarray]
Tensors = dict[str, torch.Tensor]
Precision = Literal["bf16", "fp16", "fp32"]

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
# torch's default build uses CUDA 13, which needs these. Release 2.14 is the last with CUDA 12.
MIN_CUDA_13_DRIVER, MIN_CUDA_13_CAPABILITY = 580, 7.5
CUDA_12_REQUIREMENT = '"torch==2.14.*" --index-url https://download.pytorch.org/whl/cu126'


@dataclass
class Device:
    name: str = "cpu"
    precision: Precision = "fp32"
    warning: str | None = None

    @property
    def type(self) -> str:
        return self.name.partition(":")[0]

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.type, self.dtype, enabled=self.precision != "fp32")

    def set_seed(self, seed: int) -> None:
        """Seed this device alone: `torch.manual_seed` is too slow to call at every step."""
        (torch.default_generator if self.type == "cpu" else torch.cuda).manual_seed(seed)

    def to_tensor(self, array: np.ndarray) -> torch.Tensor:
        """Copy `array` to the device without synchronizing."""
        tensor = torch.from_numpy(array)
        return tensor if self.type == "cpu" else tensor.pin_memory().cuda(non_blocking=True)

    def to_tensors(self, arrays: Arrays) -> Tensors:
        return {name: self.to_tensor(array) for name, array in arrays.items()}

    def warn(self, message: str) -> None:
        """Print `message`, and keep it for the job's manifest and the report."""
        self.warning = f"{self.warning} {message}" if self.warning else message
        print(f"{'!' * 80}\nWARNING: {message}\n{'!' * 80}", file=sys.stderr, flush=True)


def choose_device(thread_count: int) -> Device:
    """Return the job's GPU, or else the CPU. Raise `UserError` if an assigned GPU is unusable."""
    torch.set_num_threads(thread_count)
    os.environ.setdefault("RAYON_NUM_THREADS", str(thread_count))  # For the tokenizer.
    gpu_error = find_gpu_error()
    if gpu_error is None:
        precision = select_gpu_precision(torch.cuda.get_device_capability()[0])
        return Device(f"cuda: {torch.cuda.get_device_name()}", precision)
    if gpus := list_visible_gpus():
        raise UserError(
            f"This job was given GPU {','.join(gpus)}, which torch {torch.__version__} cannot use: "
            f"{gpu_error}\n{_suggest_gpu_fix()} "
            'To compute on the CPU instead, set CUDA_VISIBLE_DEVICES="".'
        )
    _configure_cpu_allocator()
    # Without these instructions bf16 is emulated, and slower than fp32.
    return Device("cpu", "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32")


def select_gpu_precision(major_capability: int) -> Precision:
    """Tensor cores have bf16 from Ampere (8), and fp16 from Volta (7)."""
    return "bf16" if major_capability >= 8 else "fp16" if major_capability == 7 else "fp32"


def find_gpu_error() -> str | None:
    if not torch.backends.cuda.is_built():
        return "It was built without CUDA."
    try:
        torch.ones(1, device="cuda").sum().item()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return None


def _suggest_gpu_fix() -> str:
    """Name the build of torch for this machine's GPUs and driver."""
    gpus = [line.split(", ") for line in query_gpus("driver_version,compute_cap")]
    needs_cuda_12 = any(
        int(driver.partition(".")[0]) < MIN_CUDA_13_DRIVER
        or float(capability) < MIN_CUDA_13_CAPABILITY
        for driver, capability in gpus
    )
    default_requirement = f"torch=={torch.__version__.partition('+')[0]}"
    requirement = CUDA_12_REQUIREMENT if needs_cuda_12 else default_requirement
    first_step = "Run" if gpus else "`nvidia-smi` lists no GPU. If the driver is installed, run"
    return f"{first_step} `pip install --force-reinstall {requirement}`."


def _configure_cpu_allocator() -> None:
    # oneDNN caches a kernel for each batch shape, and a thousand of them fragment the heap by
    # gigabytes. These capacities hold one step's kernels, and are read at the first multiplication.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
    # By default glibc unmaps each step's tensors, and the next step page-faults them in again.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 2**31 - 1)
