"""Live progress: redrawn in place on a terminal, and as occasional lines in a log."""

import threading
import time
from collections.abc import Collection

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from crosslingo.progress import format_duration
from crosslingo.terminal.jobs import MonitoredJob, format_names
from crosslingo.terminal.logs import find_progress, read_log_tail
from crosslingo.terminal.time_left import estimate_time_left

REFRESH_SECONDS = 1
MAX_DISPLAYED_JOBS = 8
# In a log, the interval is a share of the elapsed time, within these limits.
LOG_INTERVAL_SHARE, MIN_LOG_INTERVAL_SECONDS, MAX_LOG_INTERVAL_SECONDS = 0.2, 15, 3600


def compute_log_interval(elapsed_seconds: float) -> float:
    interval = max(MIN_LOG_INTERVAL_SECONDS, LOG_INTERVAL_SHARE * elapsed_seconds)
    return min(interval, MAX_LOG_INTERVAL_SECONDS)


class ProgressDisplay:
    def __init__(self, console: Console, jobs: Collection[MonitoredJob]) -> None:
        self._console, self._jobs = console, jobs
        self._start_time, self._stopped = time.monotonic(), threading.Event()
        self._logs: dict[str, str] = {}  # Of the running jobs, by name.
        target = self._draw_live if console.is_interactive else self._print_lines
        self._thread = threading.Thread(target=target, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    @property
    def _elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    @property
    def _finished_count(self) -> int:
        return sum(job.state == "finished" for job in self._jobs)

    def _draw_live(self) -> None:
        with Live(console=self._console, auto_refresh=False, transient=True) as live:
            while not self._stopped.wait(REFRESH_SECONDS):
                self._read_logs()
                live.update(self._render(), refresh=True)

    def _print_lines(self) -> None:
        while not self._stopped.wait(compute_log_interval(self._elapsed_seconds)):
            self._read_logs()
            running = f" Running: {format_names(self._logs, 2)}" if self._logs else ""
            self._console.print(f"{self._describe_status()}.{running}")

    def _read_logs(self) -> None:
        """Read the running jobs' logs, and project the duration of each that has a new estimate."""
        previous_logs, self._logs = self._logs, {}
        for job in (job for job in self._jobs if job.state == "running"):
            log = self._logs[job.name] = read_log_tail(job.log_path)
            progress = find_progress(log)
            if progress and progress != find_progress(previous_logs.get(job.name, "")):
                job.seconds = time.monotonic() - job.start_time + progress.seconds_left

    def _describe_status(self) -> str:
        elapsed = format_duration(self._elapsed_seconds)
        status = f"{self._finished_count:,} of {len(self._jobs):,} jobs done in {elapsed}"
        if not (time_left := estimate_time_left(self._jobs, time.monotonic())):
            return status
        qualifier = "at least" if time_left.is_lower_bound else "about"
        return f"{status}, {qualifier} {format_duration(time_left.seconds)} left"

    def _render(self) -> Group:
        header = Table.grid(padding=(0, 1))
        bar = ProgressBar(len(self._jobs), self._finished_count, width=20)
        header.add_row(bar, self._describe_status())
        lines = [
            Text.assemble(f"  {name}  ", (log.rpartition("\n")[2], "dim"))
            for name, log in list(self._logs.items())[:MAX_DISPLAYED_JOBS]
        ]
        if (hidden_count := len(self._logs) - len(lines)) > 0:
            lines.append(Text(f"  and {hidden_count:,} more"))
        for line in lines:
            line.truncate(self._console.width, overflow="ellipsis")
        return Group(header, *lines)
