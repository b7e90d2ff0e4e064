"""The jobs of a run, under the names that the study gives them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from crosslingo.scheduling.resources import estimate_gpu_minutes
from crosslingo.scheduling.schedule import Schedule
from crosslingo.store.stages import STAGES
from crosslingo.study.specs.sources import DownloadSpec, ReadSpec

MAX_LISTED_NAMES = 3


@dataclass
class MonitoredJob:
    name: str
    stage: str  # For a job that makes no stored result, its rule.
    log_path: Path
    size: float = 0  # Proportional to its duration, among the jobs of its stage.
    estimated_seconds: float | None = None  # From `crosslingo check`.
    state: Literal["pending", "running", "finished", "failed"] = "pending"
    start_time: float = 0
    seconds: float | None = None  # Its duration: measured, or projected while it runs.


def list_jobs(schedule: Schedule) -> dict[int, MonitoredJob]:
    """Map Snakemake's job ids to the jobs that will run, without those of target rules."""
    names = {result_id: name for name, result_id in reversed(schedule.plan.results.items())}
    dag = schedule.workflow.dag
    jobs = {dag.jobid(job): job for job in dag.needrun_jobs() if job.log}
    return {job_id: _describe_job(job, schedule, names) for job_id, job in jobs.items()}


def _describe_job(job: Any, schedule: Schedule, names: dict[str, str]) -> MonitoredJob:
    log_path = Path(job.log[0])
    result_id = f"{log_path.parent.name}/{log_path.stem}"
    if not (spec := schedule.planned.specs.get(result_id)):
        return MonitoredJob(job.name, job.name, log_path)
    size, estimate = schedule.planned.job_sizes[result_id], schedule.get_estimate(result_id)
    is_input = isinstance(spec, DownloadSpec | ReadSpec)  # Named after the data or the model alone.
    return MonitoredJob(
        name=f"{spec.stage} {names[result_id]}" if is_input else names[result_id],
        stage=spec.stage,
        log_path=log_path,
        size=estimate_gpu_minutes(spec, size),
        estimated_seconds=estimate.seconds if estimate else None,
    )


def format_names(names: Collection[str], limit: int = MAX_LISTED_NAMES) -> str:
    listed = "; ".join(list(names)[:limit])
    return f"{listed}; and {len(names) - limit:,} more" if len(names) > limit else listed


def format_job_count(count: int) -> str:
    return f"{count:,} job{'s' * (count != 1)}"


def describe_work(study_name: str, jobs: Collection[MonitoredJob]) -> Iterator[str]:
    """Yield a line for each costly stage, and one for all the others."""
    yield f"Study {study_name}: {format_job_count(len(jobs))} to run."
    names_by_stage = defaultdict(list)
    for job in jobs:
        names_by_stage[job.stage].append(job.name.removeprefix(f"{job.stage} "))
    for stage in STAGES.values():
        name = stage.spec_type.stage
        if stage.is_costly and (names := names_by_stage.pop(name, None)):
            yield f"  {name:<11}{len(names):>5,}  {format_names(sorted(names))}"
    if count := sum(map(len, names_by_stage.values())):
        yield f"  {'short jobs':<11}{count:>5,}  {', '.join(sorted(names_by_stage))}"
