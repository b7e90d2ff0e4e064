"""Estimating the rest of a run from the durations of its jobs so far."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from crosslingo.terminal.jobs import MonitoredJob

SHORT_JOB_SECONDS = 3  # Until one has been timed.
# A small job's time is mostly start-up, so it says little about one this many times its size.
MAX_SIZE_RATIO = 5


@dataclass(frozen=True)
class TimeLeft:
    seconds: float
    is_lower_bound: bool  # Whether it omits a costly job whose duration is unknown.


class _DurationModel:
    def __init__(self, jobs: Collection[MonitoredJob]) -> None:
        self._seconds: dict[str, float] = defaultdict(float)  # Of the timed jobs, by stage.
        self._sizes: dict[str, float] = defaultdict(float)
        for job in jobs:
            if job.size and job.seconds is not None and job.state != "failed":
                self._seconds[job.stage] += job.seconds
                self._sizes[job.stage] += job.size
        short_jobs = (job for job in jobs if job.state == "finished" and not job.size)
        self._short_seconds = fmean([job.seconds or 0 for job in short_jobs] or [SHORT_JOB_SECONDS])

    def estimate_seconds(self, job: MonitoredJob) -> float | None:
        if job.seconds is not None:
            return job.seconds
        if not job.size:
            return job.estimated_seconds or self._short_seconds
        # Prediction runs the network that training does, and their sizes are on one scale.
        for stage in (job.stage, "train") if job.stage == "predict" else (job.stage,):
            if self._sizes[stage] * MAX_SIZE_RATIO >= job.size:
                return job.size * self._seconds[stage] / self._sizes[stage]
        return job.estimated_seconds


def estimate_time_left(jobs: Collection[MonitoredJob], now: float) -> TimeLeft | None:
    """Return None if costly jobs are left and none of them can be estimated."""
    model = _DurationModel(jobs)
    durations, has_timed_job, has_untimed_job = [], False, False
    for job in jobs:
        if job.state not in ("pending", "running"):
            continue
        if (seconds := model.estimate_seconds(job)) is None:
            has_untimed_job = True
            continue
        has_timed_job |= bool(job.size)
        elapsed_seconds = now - job.start_time if job.state == "running" else 0
        durations.append(max(seconds - elapsed_seconds, 1))
    if has_untimed_job and not has_timed_job:
        return None
    concurrency = max(1, sum(job.state == "running" for job in jobs))
    return TimeLeft(max([sum(durations) / concurrency, *durations]), has_untimed_job)
