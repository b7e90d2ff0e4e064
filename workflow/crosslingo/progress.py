"""Progress with rate and remaining time: a bar on a terminal, separate lines in a log."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

LOG_INTERVAL_SECONDS = 15
LOG_FORMAT = "{desc}: {n:,}/{total:,}{unit}, {rate_noinv_fmt}, {remaining} left{postfix}"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


class _ProgressBar(tqdm):
    # tqdm's monitor thread makes forking unsafe, and its default lock leaks if a job is killed.
    monitor_interval = 0
    _lock = threading.RLock()


class _ProgressLog(_ProgressBar):
    @staticmethod
    def status_printer(file: TextIO) -> Callable[[str], None]:
        return lambda line: print(line, file=file, flush=True)


@contextmanager
def track_progress(
    title: str, total: int, unit: str, done: int = 0
) -> Iterator[Callable[..., None]]:
    """Yield `advance(count, postfix)`. `done` units were finished by an earlier attempt."""
    options = {"desc": title, "total": total, "initial": done, "unit": f" {unit}", "miniters": 1}
    with (
        _ProgressBar(**options)
        if sys.stderr.isatty()
        else _ProgressLog(**options, mininterval=LOG_INTERVAL_SECONDS, bar_format=LOG_FORMAT)
    ) as progress:

        def advance(count: int, postfix: str = "") -> None:
            progress.set_postfix_str(postfix, refresh=False)
            progress.update(count)

        yield advance
