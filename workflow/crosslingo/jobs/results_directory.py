"""Staleness checks and execution of the steps that write `results/<name>/`."""

import hashlib
import sys
import sysconfig
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from filelock import BaseFileLock, Timeout
from pydantic import BaseModel

from crosslingo.bundle import PACKAGE_DIRECTORY
from crosslingo.files import write_atomically, write_text
from crosslingo.jobs.steps import REPORT, Step
from crosslingo.store import Store, integrity
from crosslingo.store.locks import create_lock
from crosslingo.study.base import hash_json
from crosslingo.study.hashing import list_files
from crosslingo.study.plan import Plan

OUTDATED_NOTICE = (
    b'<p class="alert" role="alert"><b>This report is out of date.</b> A later run of the study '
    b"has not replaced it. <code>crosslingo status</code> shows what is left to do.</p>"
)


class StepRecord(BaseModel, frozen=True, defer_build=True):
    """What a step read and wrote. Unlike Snakemake's metadata, it outlives `.snakemake`."""

    key: str
    files: dict[str, str]  # SHA-256 by path, relative to the results directory.


@cache
def _hash_source(name: str) -> str:
    path = PACKAGE_DIRECTORY / name
    paths = list_files(path) if path.is_dir() else [path]
    contents = (path.read_bytes() for path in paths if path.suffix != ".pyc")
    return hashlib.sha256(b"".join(contents)).hexdigest()


@cache
def _list_libraries() -> list[str]:
    """List every installed distribution's name and version."""
    return sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*.dist-info"))


class ResultsDirectory:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.store = plan, store
        self.path = Path("results", plan.study.name)
        self._record_directory = self.path / ".steps"

    def _compute_key(self, step: Step) -> str:
        manifests = map(self.store.find_manifest, sorted(step.list_inputs(self.plan)))
        return hash_json(
            [
                step.get_settings(self.plan),
                [manifest and manifest.model_dump_json() for manifest in manifests],
                step.previous_step and self._compute_key(step.previous_step),
                list(map(_hash_source, step.sources)),
                _list_libraries(),
            ]
        )

    def _get_record_path(self, step: Step) -> Path:
        return self._record_directory / f"{step.rule_name}.json"

    def _read_record(self, step: Step) -> StepRecord | None:
        with suppress(FileNotFoundError, ValueError):
            return StepRecord.model_validate_json(self._get_record_path(step).read_bytes())
        return None

    def is_fresh(self, step: Step, unfinished_ids: set[str]) -> bool:
        """Whether `step` has run on the store's present results, and its files are unchanged."""
        record = self._read_record(step)
        if (
            record is None
            or unfinished_ids.intersection(step.list_inputs(self.plan))
            or record.key != self._compute_key(step)
        ):
            return False
        if path := integrity.find_changed_file(self.path, record.files, self.store.hash_cache):
            print(f"{path} is missing or altered, so it has to be written again.", file=sys.stderr)
        return path is None

    def run_step(self, step: Step) -> None:
        self._get_record_path(step).unlink(missing_ok=True)
        key = self._compute_key(step)
        paths = step.write(self.plan, self.store, self.path)
        files = integrity.hash_files(self.path, paths, self.store.hash_cache)
        write_text(self._get_record_path(step), StepRecord(key=key, files=files).model_dump_json())

    @cached_property
    def _lock(self) -> BaseFileLock:
        return create_lock(self._record_directory, "run")

    def acquire_lock(self) -> None:
        """Exclude other runs of a study with this name, until this process ends."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run that is writing {self.path}", file=sys.stderr)
            self._lock.acquire()

    def mark_report_outdated(self) -> None:
        """Add a notice to the page, which stays if this run fails or is killed."""
        report_path = self.path / REPORT
        if not report_path.exists():
            return
        with suppress(Timeout), self._lock.acquire(blocking=False):
            if OUTDATED_NOTICE not in (page := report_path.read_bytes()):
                with write_atomically(report_path) as temporary_path:
                    marked_page = page.replace(b"<header>", b"<header>" + OUTDATED_NOTICE, 1)
                    temporary_path.write_bytes(marked_page)
