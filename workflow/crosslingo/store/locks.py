"""File locks that a killed process cannot leave locked."""

import errno
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
lazy from filelock import SoftFileLease

LEASE_SECONDS = 120  # Longer than a network file system caches a file's attributes.


@cache
def _supports_flock(directory: Path) -> bool:
    try:
        with FileLock(directory / ".flock", fallback_to_soft=False).acquire(blocking=False):
            return True
    except OSError as error:
        return error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def create_lock(directory: Path, name: str) -> BaseFileLock:
    """Create the lock `name` in `directory`.

    Without `flock`, filelock's own fallback is a marker file, which no other node may remove after
    its holder is killed. A lease is taken over `LEASE_SECONDS` after its last renewal.
    """
    if _supports_flock(directory.absolute()):
        return FileLock(directory / f"{name}.lock", thread_local=False)
    return SoftFileLease(
        directory / f"{name}.lease", lease_duration=LEASE_SECONDS, thread_local=False
    )


def is_held(lock: BaseFileLock) -> bool:
    if not Path(lock.lock_file).exists():
        return False
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True
