"""The CPU cores and GPUs available to this process."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout


def count_cores() -> int:
    # Python 3.12 has no `os.process_cpu_count`.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(requested_count: int) -> int:
    """Cap the thread pools of libraries not yet imported. Snakemake sets them from `--cores`."""
    threads = max(1, min(requested_count, count_cores()))
    for pool in ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "RAYON_NUM", "POLARS_MAX"):
        os.environ[f"{pool}_THREADS"] = str(threads)
    return threads


def list_visible_gpus() -> list[str]:
    """Return the ids in CUDA_VISIBLE_DEVICES, which Slurm, the user or `acquire_gpu` sets."""
    device_ids = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return [device for device in device_ids if device not in ("", "-1", "NoDevFiles")]


@cache
def list_gpus() -> list[str]:
    """Return the GPU ids without importing torch."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return list_visible_gpus()
    return query_gpus("uuid")


def query_gpus(fields: str) -> list[str]:
    """Return nvidia-smi's comma-separated `fields`, a line for each GPU."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    process = subprocess.run(query, capture_output=True, text=True, check=False)
    return process.stdout.splitlines() if process.returncode == 0 else []


@contextmanager
def acquire_gpu() -> Iterator[None]:
    """Wait for a GPU that no other job of this user holds, and hide the others."""
    # Slurm jobs on one node may each call their own GPU 0.
    scope = f"crosslingo-{getpass.getuser()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    while list_gpus():
        for device in list_gpus():
            lock = FileLock(Path(tempfile.gettempdir()) / f"{scope}-gpu-{device}.lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            os.environ["CUDA_VISIBLE_DEVICES"] = device
            try:
                yield
            finally:
                lock.release()
            return
        time.sleep(1)
    yield
