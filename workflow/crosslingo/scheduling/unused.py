"""The results and caches in the store that no study uses."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crosslingo.errors import UserError
from crosslingo.store import Store, plans
from crosslingo.store.manifest import list_outputs
from crosslingo.store.plans import PlanRecord
from crosslingo.store.stages import STAGES
from crosslingo.study.specs.base import Spec


def list_studies(store: Store) -> list[Path]:
    """List the directory of every study that has run with this store, from any project."""
    return [
        directory
        for directory in sorted(store.root.glob(f"studies/*-{'[0-9a-f]' * 8}/"))
        if plans.list_current_plan_files(directory)
    ]


def find_study(store: Store, name: str) -> Path:
    """Find this project's study `name`. Another project's is named as in `studies/`."""
    studies = list_studies(store)
    for directory in (store.get_plans_directory(name), store.root / "studies" / name):
        if directory in studies:
            return directory
    names = ", ".join(directory.name for directory in studies) or "none"
    raise UserError(f"This project has not run a study `{name}`. The store's studies are: {names}.")


def forget_study(directory: Path) -> None:
    for path in [*plans.list_plan_files(directory), directory / plans.CURRENT_PLAN_FILENAME]:
        path.unlink(missing_ok=True)
    with suppress(OSError):  # It holds files that crosslingo did not write.
        directory.rmdir()


def list_unused_ids(
    store: Store, planned_specs: Iterable[Spec], forgotten_directories: list[Path]
) -> list[str]:
    """List results and caches not used by `planned_specs`, a current plan or a running job."""
    result_ids, cache_ids = _list_stored_results(store), _list_stored_caches(store)
    specs = {spec.result_id: spec for spec in planned_specs}
    used_ids = set(filter(store.is_locked, cache_ids))
    pending_ids = [*specs, *filter(store.is_locked, result_ids)]
    for plan in iterate_active_plans(store, forgotten_directories):
        if plan.is_migrated:
            used_ids.update(plan.results.values())
        else:
            pending_ids += plan.results.values()
    visited_ids = set()
    while pending_ids:
        if (result_id := pending_ids.pop()) not in visited_ids:
            visited_ids.add(result_id)
            spec = specs.get(result_id) or store.read_spec(result_id)
            used_ids.add(STAGES[spec.stage].get_cache_id(store, spec) or result_id)
            pending_ids += spec.dependencies
    return sorted({*result_ids, *cache_ids} - used_ids - visited_ids)


def iterate_active_plans(store: Store, forgotten_directories: list[Path]) -> Iterator[PlanRecord]:
    """Yield each study's current plan, and the plans of the runs in progress."""
    for directory in list_studies(store):
        paths = (
            [] if directory in forgotten_directories else plans.list_current_plan_files(directory)
        )
        paths += [
            path
            for path in plans.list_plan_files(directory)
            if store.is_locked(plans.get_plan_lock_name(path))
        ]
        for path in paths:
            if (plan := plans.read_plan(path)) is None:
                raise UserError(
                    f"{path} is missing or damaged, so what that study uses is unknown. Run the "
                    f"study again, or release it with `--forget {directory.name}`."
                )
            yield plan


def find_foreign_file(store: Store, name: str) -> Path | None:
    """Find a file that a user has added to a finished result's directory."""
    if not (manifest := store.find_manifest(name)):
        return None
    output_paths = {store.root / name / file_name for file_name in manifest.files}
    return min(set(list_outputs(store.root / name)) - output_paths, default=None)


def measure_size(paths: Iterable[Path]) -> int:
    """Return the bytes that deleting `paths` frees: a file with other hard links frees none."""
    stats = (path.stat() for path in paths if path.is_file())
    return sum(stat.st_size for stat in stats if stat.st_nlink == 1)


def _list_directories(store: Store, parent: str) -> list[str]:
    paths = store.root.glob(f"{parent}/*-{plans.ID_GLOB}/")
    return [f"{parent}/{path.name}" for path in paths if not path.is_symlink()]


def _list_stored_results(store: Store) -> list[str]:
    """A frozen spec shows that crosslingo made the directory."""
    return [
        result_id
        for stage_directory in store.root.glob("specs/*/")
        for result_id in _list_directories(store, stage_directory.name)
        if store.get_spec_path(result_id).exists()
    ]


def _list_stored_caches(store: Store) -> list[str]:
    parents = ("cache/translations", "cache/predictions")
    return [cache_id for parent in parents for cache_id in _list_directories(store, parent)]
