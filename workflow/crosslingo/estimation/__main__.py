"""Job timing for `crosslingo check`: `python -m crosslingo.estimation THREADS PLAN`."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

import psutil

from crosslingo.errors import handle_user_errors
from crosslingo.hardware import limit_threads, list_gpus
from crosslingo.store import Store
from crosslingo.store.estimates import StudyEstimate, write_estimate
from crosslingo.study.plan import Plan
lazy from crosslingo.estimation.costs import CostEstimator
lazy from crosslingo.models.devices import choose_device


def estimate_study(plan: Plan, threads: int) -> None:
    store, device = Store(plan.study.store), choose_device(threads)
    import_module("transformers.modeling_utils")  # As every job with a model does.
    import_seconds = time.time() - psutil.Process().create_time()
    estimator = CostEstimator(store, device, threads, import_seconds)
    result_ids = [
        result_id
        for result_id in dict.fromkeys(plan.results.values())
        if not store.is_finished(result_id)
    ]
    estimates = {
        result_id: estimator.estimate_job(store.read_spec(result_id)) for result_id in result_ids
    }
    estimate = StudyEstimate(
        device=f"{device.name}, {device.precision}",
        core_count=threads,
        is_from_job="SLURM_JOB_ID" in os.environ,
        gpu_count=len(list_gpus()),
        results={result_id: estimate for result_id, estimate in estimates.items() if estimate},
        checkpoint_bytes=estimator.checkpoint_bytes,
    )
    write_estimate(store.root, plan.study.name, estimate)


if __name__ == "__main__":
    thread_count = limit_threads(int(sys.argv[1]))  # Before the lazy imports, which read it.
    with handle_user_errors():
        estimate_study(Plan.model_validate_json(Path(sys.argv[2]).read_bytes()), thread_count)
