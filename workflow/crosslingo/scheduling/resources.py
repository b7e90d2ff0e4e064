"""What a job requests from a cluster, and how jobs share one machine."""

from dataclasses import dataclass
from math import ceil

import psutil

from crosslingo import hardware
from crosslingo.store.stages import STAGES
from crosslingo.study.planning.planner import JobSize
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.systems import TrainSpec

BASE_MEMORY_MB = 2000
CLUSTER_THREADS = 4
STARTUP_MINUTES = 15


def estimate_gpu_minutes(spec: Spec, size: JobSize) -> float:
    if not (rows_per_second := STAGES[spec.stage].rows_per_second):
        return 0
    return size.row_count * max(size.million_parameters, 100) / 300 / rows_per_second / 60


def request_minutes(estimated_minutes: float, attempt: int, max_minutes: int) -> int:
    """A job that reaches `max_minutes` resumes in its next attempt."""
    return min(max_minutes, ceil(STARTUP_MINUTES + 1.5 * estimated_minutes) << (attempt - 1))


def request_memory_mb(
    spec: Spec, size: JobSize, attempt: int = 1, measured_mb: int | None = None
) -> int:
    row_count = size.row_count // (
        spec.hyperparameters.epochs if isinstance(spec, TrainSpec) else 1
    )
    model_mb = size.million_parameters * STAGES[spec.stage].mb_per_million_parameters
    fixed_mb = 1.5 * measured_mb if measured_mb else BASE_MEMORY_MB + model_mb
    return ceil((fixed_mb + row_count // 300) * 1.5 ** (attempt - 1))


@dataclass(frozen=True)
class CoreAllocation:
    snakemake_threads: int  # The job's share of `--cores`, which may exceed the core count.
    threads: int  # The number of threads that the job starts.


def allocate_cores(
    snakemake_cores: int, memory_mb: int, peer_count: int | None = None
) -> CoreAllocation:
    """Take enough of `snakemake_cores` that only jobs which fit the machine run concurrently.

    A job that can use a GPU has a `peer_count`: its stage's remaining work, in jobs of its size.
    On the CPU the peers divide the cores, which is faster than using all cores in turn.
    """
    core_count = min(snakemake_cores, hardware.count_cores())
    max_jobs = max(1, min(core_count, psutil.virtual_memory().total // 2**20 // memory_mb))
    gpu_count = len(hardware.list_gpus()) if peer_count else 0
    job_count = min(max_jobs, gpu_count or peer_count or core_count)
    if job_count == gpu_count:  # An excess job only waits for a GPU.
        return CoreAllocation(snakemake_cores // job_count, core_count // job_count)
    snakemake_threads = max(snakemake_cores // job_count, snakemake_cores // (max_jobs + 1) + 1)
    return CoreAllocation(snakemake_threads, core_count // (snakemake_cores // snakemake_threads))
