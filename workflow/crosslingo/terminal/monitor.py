"""The state of one run, and what is printed as its jobs start, finish and fail."""

import textwrap
import time

from rich.console import Console

from crosslingo.jobs.steps import PAGE_STEP, REPORT, SUMMARY, USAGE_STEP
from crosslingo.progress import format_duration
from crosslingo.scheduling.schedule import Schedule
from crosslingo.terminal.display import ProgressDisplay
from crosslingo.terminal.jobs import MonitoredJob, format_job_count, format_names
from crosslingo.terminal.logs import find_failure_cause, list_warnings, read_log_tail

MAX_PRINTED_CAUSES = 5


class RunMonitor:
    def __init__(
        self, console: Console, jobs: dict[int, MonitoredJob], shows_progress: bool
    ) -> None:
        self._console, self._jobs = console, jobs
        self._start_time, self._start_timestamp = time.monotonic(), time.time()
        self._causes: set[str] = set()
        self._warnings: set[str] = set()
        self._display = ProgressDisplay(console, jobs.values()) if shows_progress else None
        self.is_interrupted = False

    def start_job(self, job_id: int) -> None:
        if job := self._jobs.get(job_id):
            if job.state == "failed":
                self._console.print(f"Trying again: {job.name}", style="yellow")
            job.state, job.start_time, job.seconds = "running", time.monotonic(), None

    def finish_job(self, job_id: int) -> None:
        if not (job := self._jobs.get(job_id)):
            return
        job.state, job.seconds = "finished", time.monotonic() - job.start_time
        log = read_log_tail(job.log_path)
        if job.stage == USAGE_STEP.rule_name:  # What the next jobs will send, and may be paid for.
            self._console.print(log)
        for warning in list_warnings(log):
            if warning not in self._warnings:
                self._warnings.add(warning)
                self._console.print(f"Warning from {job.name}: {warning}", style="yellow")

    def fail_job(self, job_id: int, executor_message: str | None) -> None:
        """Print each cause once. Snakemake reports a failure again at the end of the run."""
        job = self._jobs.get(job_id)
        if not job or job.state == "failed" or self.is_interrupted:
            return
        job.state = "failed"
        cause = find_failure_cause(read_log_tail(job.log_path), executor_message)
        if cause not in self._causes and len(self._causes) < MAX_PRINTED_CAUSES:
            self._causes.add(cause)
            self._console.print(f"Failed: {job.name}", style="bold red")
            log_line = f"\nLog: {job.log_path}" if job.log_path.exists() else ""
            self._console.print(textwrap.indent(cause + log_line, "  "))

    def stop_display(self) -> None:
        if self._display:
            self._display.stop()

    def print_summary(self, schedule: Schedule) -> None:
        jobs, directory = self._jobs.values(), schedule.results_directory.path
        failed_names = [job.name for job in jobs if job.state == "failed"]
        finished_count = sum(job.state == "finished" for job in jobs)
        is_complete = finished_count == len(jobs)
        summary_path = directory / SUMMARY
        # After a failure, the run may have written a report on the systems that finished.
        has_report = (
            PAGE_STEP in schedule.requested_steps
            and summary_path.exists()
            and (is_complete or summary_path.stat().st_mtime >= self._start_timestamp)
        )
        if has_report:
            self._console.print(f"\n{summary_path.read_text(encoding='utf-8')}")
        duration = format_duration(time.monotonic() - self._start_time)
        if failed_names:
            self._console.print(
                f"{format_job_count(len(failed_names))} failed: {format_names(failed_names)}.\n"
                "Correct the cause and run the same command again. Finished work is kept.",
                style="red",
            )
        elif not is_complete:
            self._console.print(
                f"Stopped after {finished_count:,} of {format_job_count(len(jobs))}. "
                "Run the same command to continue.",
                style="yellow",
            )
        elif jobs:
            self._console.print(f"Finished {format_job_count(len(jobs))} in {duration}.")
        if has_report:
            self._console.print(f"Report: {directory / REPORT}", style="bold")
        elif is_complete and schedule.requested_steps:
            self._console.print(f"Outputs: {directory}", style="bold")
