"""Training and prediction against Transformers, each in a separate process."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any

import torch

from crosslingo.diagnostics import baseline, candidate
from crosslingo.diagnostics.timing import TrainingJob
from crosslingo.models.examples import Examples

# This mode adds CUDA graphs to the compiled kernels.
COMPILE_MODE = "reduce-overhead"


def compare_training(job: TrainingJob, with_compiled: bool) -> Iterator[str]:
    """Yield a line for each side."""
    implementations: dict[str, tuple[Any, ...]] = {"crosslingo": (candidate.time_training, job)}
    if find_spec("accelerate"):
        implementations["Trainer"] = baseline.time_training, job, None
        if with_compiled:
            implementations["compiled"] = baseline.time_training, job, COMPILE_MODE
    else:
        yield "The Trainer is skipped: it needs `pip install accelerate`."
    candidate_times = None
    for name, call in implementations.items():
        times, memory_text = run_in_process(*call)
        candidate_times = candidate_times or times
        first_epoch_seconds, last_epoch_seconds = times.epoch_seconds
        yield (
            f"{name:11}{len(job.examples) / last_epoch_seconds:7,.0f} rows/s "
            f"({last_epoch_seconds / candidate_times.epoch_seconds[1]:.2f}x the time); "
            f"first epoch {first_epoch_seconds - last_epoch_seconds:+.1f} s; "
            f"whole run {times.total_seconds:.1f} s "
            f"({times.total_seconds / candidate_times.total_seconds:.2f}x){memory_text}"
        )


def compare_prediction(encoder: Path, examples: Examples) -> Iterator[str]:
    """Yield a line for each side."""
    seconds, memory_text = run_in_process(candidate.time_prediction, encoder, examples)
    yield f"{'crosslingo':11}{len(examples) / seconds:7,.0f} rows/s; {seconds:.1f} s{memory_text}"
    times, memory_text = run_in_process(baseline.time_prediction, encoder, examples)
    total_seconds = times.tokenizing_seconds + times.loop_seconds
    yield (
        f"{'sorted loop':11}{len(examples) / total_seconds:7,.0f} rows/s "
        f"({total_seconds / seconds:.2f}x the time); "
        f"after tokenizing {times.loop_seconds:.1f} s ({times.loop_seconds / seconds:.2f}x); "
        f"batch {times.batch_size}{memory_text}"
    )


def run_in_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    """Return the result, and the peak GPU memory as text."""
    with _create_pool(1) as pool:
        return pool.submit(_run_with_empty_caches, function, *arguments).result()


def _create_pool(process_count: int) -> ProcessPoolExecutor:
    """Preload the shared imports in the fork server, so that they are not timed."""
    # Otherwise an import that asks for a GPU starts CUDA, which no forked process could then use.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["transformers.modeling_utils", "transformers.generation"])
    return ProcessPoolExecutor(process_count, context)


def _run_silently(function: Callable[..., Any], *arguments: Any) -> Any:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        return function(*arguments)


def _run_with_empty_caches(function: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    """Compilers start with an empty cache, as they do on a user's first run."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache_directory:
        os.environ["TRITON_CACHE_DIR"] = os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache_directory
        result = _run_silently(function, *arguments)
    return result, f"; {torch.cuda.max_memory_reserved() / 1e9:.1f} GB" if baseline.HAS_CUDA else ""
