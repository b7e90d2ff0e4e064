"""Checks that CTranslate2 can use the GPU that a job was allocated."""

import ctypes
import sys
from pathlib import Path

lazy import ctranslate2

from crosslingo.errors import UserError

CUBLAS_LIBRARY = "libcublas.so.12"


class UnusableGpuError(UserError):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(
            f"This translation job was allocated a GPU that it cannot use: {cause}. {remedy} To "
            "translate on the CPU instead, request no GPU, or set CUDA_VISIBLE_DEVICES to ''."
        )


def initialize_cuda() -> None:
    """Load cuBLAS. Raise `UnusableGpuError` if it, the driver or the device is missing."""
    if not ctranslate2.get_cuda_device_count():
        raise UnusableGpuError(
            "CUDA finds no device",
            "Check that `nvidia-smi` on this node lists the GPU and a driver of 525 or later.",
        )
    # CTranslate2 opens cuBLAS by name and does not search pip's install location.
    pip_paths = (Path(entry, "nvidia", "cublas", "lib", CUBLAS_LIBRARY) for entry in sys.path)
    try:
        ctypes.CDLL(str(next(filter(Path.exists, pip_paths), CUBLAS_LIBRARY)))
    except OSError as error:
        raise UnusableGpuError(
            f"{CUBLAS_LIBRARY} cannot be loaded", "Run `pip install nvidia-cublas-cu12`."
        ) from error
