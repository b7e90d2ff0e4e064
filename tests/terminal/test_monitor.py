"""Terminal output of a run, with synthetic jobs and logs."""

import io
from pathlib import Path

import pytest
from rich.console import Console

from crosslingo import progress
from crosslingo.terminal.display import compute_log_interval
from crosslingo.terminal.jobs import MonitoredJob, describe_work
from crosslingo.terminal.logs import find_failure_cause, find_progress
from crosslingo.terminal.monitor import RunMonitor
from crosslingo.terminal.time_left import TimeLeft, estimate_time_left

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 1\n    step()\n'


def create_job(stage="train", **fields):
    return MonitoredJob(f"{stage} model", stage, Path("absent.log"), **fields)


def test_time_left_scales_a_measured_job_to_the_others():
    jobs = [
        create_job(size=1, state="finished", seconds=100),
        create_job(size=2, state="running", start_time=0),
        create_job(size=3),
        create_job("predict", size=0.5),
    ]
    assert estimate_time_left(jobs, now=50) == TimeLeft(150 + 300 + 50, is_lower_bound=False)


def test_time_left_is_shared_by_concurrent_jobs_and_is_at_least_the_longest():
    running_jobs = [create_job(size=1, state="running", seconds=100) for _ in range(2)]
    assert estimate_time_left([*running_jobs, create_job(size=1)], now=0).seconds == 150
    assert estimate_time_left([*running_jobs, create_job(size=9)], now=0).seconds == 900


def test_time_left_excludes_stages_without_estimates():
    translation_job = create_job("translate", size=1, state="running", seconds=60)
    assert estimate_time_left([create_job(size=1), create_job("control")], now=0) is None
    assert estimate_time_left([translation_job, create_job(size=1)], now=0) == TimeLeft(60, True)
    estimated_job = create_job(size=1, estimated_seconds=500)
    assert estimate_time_left([translation_job, estimated_job], now=0) == TimeLeft(560, False)


def test_time_left_does_not_scale_a_tiny_jobs_startup_to_a_large_job():
    finished = [
        create_job("predict", size=0.01, state="finished", seconds=10),
        create_job(size=2, state="finished", seconds=100),
    ]
    assert estimate_time_left([*finished, create_job("predict", size=1)], now=0).seconds == 50


def test_progress_is_read_from_the_training_loop_and_not_from_validation():
    def format_line(completed_count, total, time_left):
        fields = {"desc": "Epoch 1", "unit": " rows", "rate_noinv_fmt": "2 rows/s", "postfix": ""}
        return progress.LOG_FORMAT.format(
            n=completed_count, total=total, remaining=time_left, **fields
        )

    lines = [(10, 9000, "2:00:00"), (3000, 9000, "1:02:03"), (3000, 9000, "?"), (5, 100, "00:04")]
    assert find_progress("\n".join(format_line(*line) for line in lines)) == (9000, 3000, 3723)


def test_log_interval_bounds_line_count_over_24_hours():
    elapsed_seconds, line_count = 0, 0
    while elapsed_seconds < 24 * 3600:
        elapsed_seconds += compute_log_interval(elapsed_seconds)
        line_count += 1
    assert 24 <= line_count <= 60


def test_work_summary_length_is_independent_of_job_count():
    jobs = [create_job(stage) for stage in ("train", "control") for _ in range(5000)]
    heading, training_line, short_jobs_line = describe_work("big", jobs)
    assert heading == "Study big: 10,000 jobs to run."
    assert training_line.split()[:2] == ["train", "5,000"] and training_line.endswith(
        "and 4,997 more"
    )
    assert short_jobs_line.split() == ["short", "jobs", "5,000", "control"]


@pytest.mark.parametrize(
    ("log", "executor_message", "expected"),
    [
        ("Epoch 1\nError: a.tsv is empty.\nAdd rows.", "FAILED", "a.tsv is empty.\nAdd rows."),
        (f"{TRACEBACK}KeyError: 'x'", None, "KeyError: 'x'\nThis error is unexpected."),
        (f"{TRACEBACK}torch.OutOfMemoryError: CUDA", None, "Lower `batch_size`"),
        ("Epoch 1", "SLURM status is: 'TIMEOUT'.", "'TIMEOUT'.\nCheck the job's account"),
        ("Epoch 1", None, "memory ran out"),
    ],
)
def test_failure_message_has_cause_and_remedy(log, executor_message, expected):
    assert expected in find_failure_cause(log, executor_message)


def test_a_cause_or_a_warning_that_many_jobs_share_is_printed_once_and_as_text(tmp_path):
    log_path, output = tmp_path / "job.log", io.StringIO()
    log_path.write_text("WARNING: No GPU.\nError: the label \x1b[2J is unknown.")
    jobs = {index: MonitoredJob(f"train seed {index}", "train", log_path) for index in range(6)}
    monitor = RunMonitor(Console(file=output, markup=False), jobs, shows_progress=False)
    for index in jobs:
        monitor.start_job(index)
        monitor.finish_job(index) if index % 2 else monitor.fail_job(index, None)
    monitor.start_job(4)
    lines = output.getvalue().splitlines()
    assert lines[:2] == ["Failed: train seed 0", "  the label [2J is unknown."]
    assert lines[-2:] == ["Warning from train seed 1: No GPU.", "Trying again: train seed 4"]
    assert output.getvalue().count("unknown") == output.getvalue().count("GPU") == 1
