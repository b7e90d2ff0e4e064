"""Reading a job's log: its progress, its warnings and the cause of its failure."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MAX_READ_BYTES = 16_384
# A line in `crosslingo.progress.LOG_FORMAT`.
PROGRESS_PATTERN = re.compile(r": ([\d,]+)/([\d,]+) .*, (\d+(?::\d+)+) left")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Progress(NamedTuple):
    total: int
    done: int
    seconds_left: int


def read_log_tail(path: Path) -> str:
    """Return the end of the log, or nothing if the job has not started."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_READ_BYTES))
        text = file.read().decode(errors="replace").replace("\r", "\n")
        return CONTROL_CHARACTERS.sub("", text).strip()
    return ""


def find_progress(log: str) -> Progress | None:
    """Read the last estimate of the job's longest loop, and not that of a validation pass."""
    reports = [
        Progress(int(total.replace(",", "")), int(done.replace(",", "")), _parse_time(time_left))
        for done, total, time_left in PROGRESS_PATTERN.findall(log)
    ]
    return max(reversed(reports), key=lambda progress: progress.total, default=None)


def _parse_time(text: str) -> int:
    """Convert `MM:SS` or `H:MM:SS` to seconds."""
    return sum(int(field) * 60**index for index, field in enumerate(reversed(text.split(":"))))


def list_warnings(log: str) -> list[str]:
    return re.findall(r"^WARNING: (.+)", log, re.MULTILINE)


def find_failure_cause(log: str, executor_message: str | None = None) -> str:
    """Return the cause and the next step. A `UserError` states both."""
    _, separator, message = f"\n{log}".rpartition("\nError: ")
    if separator:
        return message
    _, separator, traceback = log.rpartition("Traceback (most recent call last):\n")
    if separator:
        exception = next((line for line in traceback.splitlines() if line[:1].strip()), "")
        if re.search("MemoryError|out of memory|can't allocate memory", exception):
            return f"{exception}\nLower `batch_size` or `max_tokens`, or give it more memory."
        return f"{exception}\nThis error is unexpected. Report it, with the traceback in the log."
    if executor_message:
        return f"{executor_message.strip()}\nCheck the job's account, partition, time and memory."
    return (
        "It was stopped by a signal, which usually means that memory ran out.\n"
        "Lower `--cores`, so that fewer jobs run at once, or lower `batch_size`."
    )
