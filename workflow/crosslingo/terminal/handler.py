"""The logger plugin. It receives Snakemake's log records, which also go to `.snakemake/log/`."""

import logging
import re
from typing import Any

from snakemake.logging import DefaultFilter, DefaultFormatter, get_event, is_quiet_about, logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# Every `snakemake` command in the environment imports this module, also for other workflows.
lazy from rich.console import Console

lazy from crosslingo.scheduling.schedule import Schedule
lazy from crosslingo.terminal.jobs import describe_work, list_jobs
lazy from crosslingo.terminal.monitor import RunMonitor

STARTUP_PATTERN = re.compile(
    "Using (workflow specific )?profile|Assuming unrestricted|Building DAG|Using shell"
    "|Conda environments: ignored|SLURM run ID"
)
INTERRUPTION_PATTERN = re.compile("Terminating processes|Will exit after")
# What Snakemake adds to a job's failure: the shell command's exit status, and two closing lines.
FAILURE_PATTERN = re.compile(
    "CalledProcessError in file|Exiting because a job execution failed|At least one job did not"
)
BAD_TARGET_PATTERN = re.compile("No rule to produce|Target rules may not contain wildcards")
STYLES = frozendict({logging.WARNING: "yellow", logging.ERROR: "red"})


class TerminalHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings: Any = self.common_settings
        self._quiet, self._is_dry_run = settings.quiet or (), settings.dryrun
        self.is_detailed = settings.verbose or settings.printshellcmds or settings.debug_dag
        self._shows_failed_logs = settings.show_failed_logs
        self._default_filter = DefaultFilter(
            self._quiet,
            settings.debug_dag,
            settings.verbose,
            settings.dryrun,
            settings.printshellcmds,
        )
        self.setFormatter(DefaultFormatter(self._quiet, settings.show_failed_logs))
        self._console = Console(
            stderr=not settings.stdout,
            color_system=None if settings.nocolor else "auto",
            soft_wrap=True,
            markup=False,
            emoji=False,
            highlight=False,
        )
        self._schedule: Schedule | None = None
        self._monitor: RunMonitor | None = None
        self._has_started = False
        self._warnings: set[str] = set()

    def attach_schedule(self, schedule: Schedule) -> None:
        def add_jobs(record: logging.LogRecord) -> bool:
            """Read the DAG in the scheduler's thread, since `emit` runs in another."""
            if get_event(record) == LogEvent.RUN_INFO:
                record.jobs = list_jobs(schedule)
            return True

        self._schedule = schedule
        logger.addFilter(add_jobs)

    def emit(self, record: logging.LogRecord) -> None:
        is_shown = self.is_detailed or self._is_shown_by_default(record)
        if is_shown and self._default_filter.filter(record):
            message = self.format(record)
            if self._schedule and not self.is_detailed and BAD_TARGET_PATTERN.search(message):
                message = _describe_bad_target(self._schedule)
            self._console.print(message, style=STYLES.get(record.levelno))
        if self._schedule:
            self._update_monitor(record, self._schedule)

    def _is_shown_by_default(self, record: logging.LogRecord) -> bool:
        event, message = get_event(record), record.getMessage()
        if event == LogEvent.JOB_ERROR:
            return self._shows_failed_logs or not self._monitor
        if record.levelno == logging.WARNING:  # An executor repeats its warnings for each job.
            is_new = message not in self._warnings
            self._warnings.add(message)
            return is_new
        if record.levelno > logging.WARNING:
            return not (self._monitor and FAILURE_PATTERN.search(message))
        if event == LogEvent.RUN_INFO:  # The table of job counts, which a dry run logs twice.
            return self._is_dry_run and not self._has_started
        if self._has_started:
            return bool(INTERRUPTION_PATTERN.match(message))
        return event is None and not STARTUP_PATTERN.match(message)

    def _update_monitor(self, record: Any, schedule: Schedule) -> None:
        event = get_event(record)
        if event == LogEvent.RUN_INFO and not self._has_started:
            self._start_run(record, schedule)
        elif record.getMessage().startswith("Nothing to be done") and not self._is_dry_run:
            self._monitor = RunMonitor(self._console, {}, shows_progress=False)
        elif not self._monitor:
            return
        elif event == LogEvent.JOB_INFO:
            self._monitor.start_job(record.jobid)
        elif event == LogEvent.JOB_FINISHED:
            self._monitor.finish_job(record.job_id)
        elif event == LogEvent.JOB_ERROR:
            self._monitor.fail_job(record.jobid, record.rule_msg)
        elif record.getMessage().startswith("Terminating processes"):
            self._monitor.is_interrupted = True

    def _start_run(self, record: Any, schedule: Schedule) -> None:
        self._has_started = True
        shows_progress = not (self.is_detailed or is_quiet_about(self._quiet, "progress"))
        if shows_progress:
            lines = describe_work(schedule.plan.study.name, record.jobs.values())
            self._console.print("\n".join(lines))
        if not self._is_dry_run:
            self._monitor = RunMonitor(self._console, record.jobs, shows_progress)
        elif shows_progress:
            self._console.print(
                "This was a dry run. `crosslingo status` says why each job is needed, and "
                "`crosslingo check` estimates their time."
            )

    def close(self) -> None:
        monitor, self._monitor = self._monitor, None  # `logging` closes a handler again at exit.
        if monitor and self._schedule:
            monitor.stop_display()
            if not is_quiet_about(self._quiet, "all"):
                monitor.print_summary(self._schedule)
        super().close()


def _describe_bad_target(schedule: Schedule) -> str:
    workflow = schedule.workflow
    targets = (rule.name for rule in workflow.rules if not (rule.output or rule.log))
    return (
        f"Error: cannot make {', '.join(sorted(map(str, workflow.dag_settings.targets)))}. "
        f"Give no target for the report, or choose from: {', '.join(targets)}. "
        "A study file goes after `--configfile`."
    )


def connect_terminal(schedule: Schedule) -> bool:
    """Give the plugin the schedule, and return whether jobs should print only to their logs."""
    for handler in schedule.workflow.logger_manager.get_log_handlers():
        if isinstance(handler, TerminalHandler):
            handler.attach_schedule(schedule)
            return not handler.is_detailed
    return False
