"""The estimates that `crosslingo check` has measured, which size a cluster's requests."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from crosslingo.files import write_text


class Estimate(BaseModel, frozen=True, defer_build=True):
    """The estimated time, disk space and memory of one job."""

    startup_seconds: float  # Imports and loading, which concurrent jobs overlap.
    compute_seconds: float  # With all of the machine's cores, or with one GPU.
    disk_bytes: int
    memory_mb: int | None = None

    @property
    def seconds(self) -> float:
        return self.startup_seconds + self.compute_seconds


class StudyEstimate(BaseModel, frozen=True, defer_build=True):
    device: str
    core_count: int
    gpu_count: int
    is_from_job: bool  # Whether it was measured on a cluster's compute node.
    results: dict[str, Estimate]  # By result id; only results that were unfinished.
    checkpoint_bytes: int  # Peak temporary disk space of one training job.

    @property
    def disk_bytes(self) -> int:
        return sum(estimate.disk_bytes for estimate in self.results.values())

    def compute_wall_seconds(self) -> float:
        """Return the duration on one machine, whose GPUs each run one job at a time."""
        startup_seconds = sum(estimate.startup_seconds for estimate in self.results.values())
        compute_seconds = sum(estimate.compute_seconds for estimate in self.results.values())
        if self.gpu_count:
            return (startup_seconds + compute_seconds) / self.gpu_count
        # A study's stages run in turn, so few start-ups overlap unless there are many jobs.
        overlap = max(1, min(self.core_count, len(self.results) // 4))
        return startup_seconds / overlap + compute_seconds


def _get_path(store_root: Path, study_name: str) -> Path:
    return store_root / "estimates" / f"{study_name}.json"


def read_estimate(store_root: Path, study_name: str) -> StudyEstimate | None:
    """Return None if the file is missing or damaged."""
    with suppress(FileNotFoundError, ValueError):
        return StudyEstimate.model_validate_json(_get_path(store_root, study_name).read_bytes())
    return None


def write_estimate(store_root: Path, study_name: str, estimate: StudyEstimate) -> None:
    write_text(_get_path(store_root, study_name), estimate.model_dump_json())
