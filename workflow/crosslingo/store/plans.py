"""The plans that a study has run, in its directory under `studies/`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

CURRENT_PLAN_FILENAME = "current"  # The file that holds the id of the plan that ran last.
ID_GLOB = "[0-9a-f]" * 16


class PlanRecord(BaseModel, frozen=True, defer_build=True):
    """The keys of a stored plan that every release can read."""

    results: dict[str, str]  # Result ids by display name.
    # A migrated plan also lists its caches, since its specs cannot be parsed.
    is_migrated: bool = Field(False, alias="migrated")


def list_plan_files(directory: Path) -> list[Path]:
    return sorted(directory.glob(f"{ID_GLOB}.json"))


def list_current_plan_files(directory: Path) -> list[Path]:
    """List the plan that ran last, or all plans if its recorded id is missing or corrupt."""
    with suppress(FileNotFoundError, ValueError):
        plan_id = (directory / CURRENT_PLAN_FILENAME).read_text("ascii")
        if len(bytes.fromhex(plan_id)) == 8:
            return [directory / f"{plan_id}.json"]
    return list_plan_files(directory)


def read_plan(path: Path) -> PlanRecord | None:
    """Return None if `path` is missing or corrupt."""
    with suppress(FileNotFoundError, ValueError):
        return PlanRecord.model_validate_json(path.read_bytes())
    return None


def read_plans(directory: Path) -> Iterator[PlanRecord]:
    """Yield a study's readable plans: the current one, and then the newest first."""
    current_paths = list_current_plan_files(directory)
    paths = sorted(
        list_plan_files(directory),
        key=lambda path: (path not in current_paths, -path.stat().st_mtime_ns),
    )
    return filter(None, map(read_plan, paths))


def get_plan_lock_name(path: Path) -> str:
    """A run holds this lock on its plan's file, so that `clean` keeps the plan's results."""
    return f"studies/{path.parent.name}/{path.stem}"
