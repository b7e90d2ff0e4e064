"""Running all checks and benchmarks, with output suitable for a bug report."""

import platform
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from importlib.metadata import distributions
from io import StringIO
from pathlib import Path

import torch

from crosslingo import hardware
from crosslingo.diagnostics.benchmark import compare_prediction, compare_training
from crosslingo.diagnostics.checks import BATCH_SIZE, STEP_COUNT, CheckResult, DeviceChecks
from crosslingo.diagnostics.synthetic import ARCHITECTURES, SyntheticData
from crosslingo.diagnostics.timing import TrainingJob
from crosslingo.models.devices import Device, choose_device, find_gpu_error

LIBRARIES = ("crosslingo", "torch", "triton", "transformers", "tokenizers", "accelerate")
BENCHMARK_ENCODER = "XLM-R base"


def run_diagnostics() -> bool:
    """Print the results, and return whether all passed."""
    start_time = time.monotonic()
    print(*describe_machine(), sep="\n", flush=True)
    device = choose_device(hardware.count_cores())
    print(f"Device: {device.name}, {device.precision}, CUDA {torch.version.cuda}")
    if device.type == "cpu":
        print(f"No GPU was checked, and all below ran at a small size: {find_gpu_error()}")
    synthetic = SyntheticData(is_small=device.type == "cpu")
    with tempfile.TemporaryDirectory() as directory:
        with redirect_stderr(StringIO()):  # Progress bars.
            encoders = {
                name: synthetic.save_encoder(name, Path(directory, name), device.type)
                for name in ARCHITECTURES
            }
        failure_count = sum(
            run_checks(name, path, synthetic, device) for name, path in encoders.items()
        )
        torch.cuda.empty_cache()
        failure_count += run_benchmarks(encoders[BENCHMARK_ENCODER], synthetic)
    failure_count += bool(hardware.list_gpus()) and device.type == "cpu"
    print(f"\n{failure_count} failed, in {time.monotonic() - start_time:.0f} s.")
    return not failure_count


def describe_machine() -> Iterator[str]:
    core_count = hardware.count_cores()
    yield f"Python {platform.python_version()}, {platform.platform()}, {core_count} cores"
    yield ", ".join(
        f"{name} {distribution.version}"
        for name in LIBRARIES
        for distribution in distributions(name=name)
    )
    fields = "name,driver_version,memory.total,compute_cap,compute_mode"
    yield from hardware.query_gpus(fields)


def run_checks(name: str, encoder: Path, synthetic: SyntheticData, device: Device) -> int:
    """Return the number of failures."""
    print(f"\nChecks on {name}", flush=True)
    checks = DeviceChecks(encoder, synthetic.create_pairs(STEP_COUNT * BATCH_SIZE), device)
    failure_count = 0
    for title, check in checks.list_checks().items():
        try:
            with redirect_stdout(StringIO()):
                result = check()
        except Exception:  # The report needs the other results too.
            result = CheckResult(False, traceback.format_exc())
        print(f"  {'ok' if result.passed else 'FAILED':7}{title}: {result.detail}", flush=True)
        failure_count += not result.passed
    return failure_count


def run_benchmarks(encoder: Path, synthetic: SyntheticData) -> int:
    """Return the number of failures."""
    step_count, item_count, language_count = (3, 12, 2) if synthetic.is_small else (250, 5010, 15)
    # With weight decay, every row of the embedding table is trained.
    pair_job = TrainingJob(encoder, synthetic.create_pairs(32 * step_count), 32, 0.01)
    sentence_job = TrainingJob(encoder, synthetic.create_sentences(64 * step_count), 64, 0)
    grid = synthetic.create_grid(item_count, language_count)
    benchmarks: dict[str, Callable[[], Iterator[str]]] = {
        "training on mixed-language pairs, batch 32, whole vocabulary": partial(
            compare_training, pair_job, with_compiled=not synthetic.is_small
        ),
        "training on sentences like EsCoLA's, batch 64": partial(
            compare_training, sentence_job, with_compiled=False
        ),
        f"predicting a grid of {len(grid):,} pairs": partial(compare_prediction, encoder, grid),
    }
    failure_count = 0
    for title, benchmark in benchmarks.items():
        print(f"\n{BENCHMARK_ENCODER}, {title}", flush=True)
        try:
            for line in benchmark():
                print(f"  {line}", flush=True)
        except Exception:
            print(f"  FAILED {traceback.format_exc()}", flush=True)
            failure_count += 1
    return failure_count
