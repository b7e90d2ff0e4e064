"""The duration of every attempt at a result, also of one that failed or was killed."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from crosslingo.files import write_text

HEARTBEAT_SECONDS = 30  # The maximum error in a killed attempt's recorded duration.


class Attempt(BaseModel, frozen=True, defer_build=True):
    seconds: float


@contextmanager
def record_attempt(directory: Path) -> Iterator[None]:
    """Periodically write the block's elapsed time to a new file in `directory`."""
    path, start_time = directory / f"{time.time_ns()}.json", time.monotonic()
    stop_event = threading.Event()

    def write_record() -> None:
        attempt = Attempt(seconds=round(time.monotonic() - start_time, 2))
        with suppress(OSError):  # On a full disk, the job's own error is the one to report.
            write_text(path, attempt.model_dump_json())

    def write_heartbeats() -> None:
        while not stop_event.wait(HEARTBEAT_SECONDS):
            write_record()

    write_record()
    thread = threading.Thread(target=write_heartbeats, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
        write_record()


def read_attempts(directory: Path) -> list[Attempt]:
    attempts = []
    for path in sorted(directory.glob("[0-9]*.json")):
        with suppress(ValueError):
            attempts.append(Attempt.model_validate_json(path.read_bytes()))
    return attempts
