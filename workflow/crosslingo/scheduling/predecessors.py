"""Reusing stored models and translations before the DAG is built, so that no job is scheduled.

An edit to a file changes the id of every result downstream, even where the rows stay the same.
A subprocess builds and compares the rows, since parsing imports no numerical library.
"""

import subprocess
import sys
from contextlib import suppress

from crosslingo.hardware import count_cores
from crosslingo.store import MIGRATED_MODELS, Store
from crosslingo.store.fingerprints import hash_settings, read_fingerprint
from crosslingo.store.plans import read_plans
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.base import FileRef, Spec
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import TrainSpec
from crosslingo.study.specs.translation import ConvertSpec, TranslateSpec


def reuse_predecessors(
    planned_study: PlannedStudy, store: Store, unfinished_ids: set[str]
) -> set[str]:
    """Finish each model or translation whose stored predecessor has the same rows.

    Returns the ids in `unfinished_ids` that are still unfinished.
    """
    successors = _list_successors(planned_study, store, unfinished_ids)
    specs = _list_offline_ancestors(planned_study, set(successors), unfinished_ids)
    if not specs:
        return unfinished_ids
    with suppress(OSError):  # A dry run works in a read-only directory too.
        store.freeze_specs(specs)
        subprocess.run(
            [sys.executable, "-Pm", "crosslingo.jobs", "reuse", str(count_cores()), store.root],
            input="\n".join(spec.result_id for spec in specs),
            text=True,
            capture_output=True,
            check=False,  # Each unfinished result gets a job, which reports the error.
        )
        _report_models(planned_study, store, successors)
    return unfinished_ids - {spec.result_id for spec in specs if store.is_finished(spec.result_id)}


def _list_successors(
    planned_study: PlannedStudy, store: Store, unfinished_ids: set[str]
) -> dict[str, str]:
    """Return the display names, by id, of the unfinished results that have a predecessor."""
    candidates = [
        (name, spec)
        for name, result_id in planned_study.plan.results.items()
        if result_id in unfinished_ids
        and isinstance(spec := planned_study.specs[result_id], TrainSpec | TranslateSpec)
    ]
    if not candidates:
        return {}
    plans = list(read_plans(store.get_plans_directory(planned_study.plan.study.name)))
    migrated_settings = _list_migrated_settings(planned_study, store)

    def has_predecessor(name: str, spec: TrainSpec | TranslateSpec) -> bool:
        earlier_ids = {plan.results[name] for plan in plans if name in plan.results}
        earlier_ids.discard(spec.result_id)
        if isinstance(spec, TranslateSpec):
            is_upgrade = bool(plans) and plans[0].is_migrated
            return bool(earlier_ids or is_upgrade) and store.get_cache_directory(spec).exists()
        if read_fingerprint(store.root / spec.result_id):  # Its training has started.
            return False
        fingerprints = filter(
            None, (read_fingerprint(store.root / result_id) for result_id in earlier_ids)
        )
        earlier_settings = {fingerprint.settings for fingerprint in fingerprints}
        return hash_settings(spec) in earlier_settings | migrated_settings

    return {spec.result_id: name for name, spec in candidates if has_predecessor(name, spec)}


def _list_migrated_settings(planned_study: PlannedStudy, store: Store) -> set[str]:
    """List the settings of the migrated models that the plan has not reused yet."""
    if not (path := store.root / MIGRATED_MODELS).exists():
        return set()
    migrated_fingerprints, reused_fingerprints = (
        {read_fingerprint(store.root / result_id) for result_id in result_ids}
        for result_ids in (
            path.read_text().split(),
            planned_study.plan.list_results(TrainSpec.stage),
        )
    )
    return {
        fingerprint.settings
        for fingerprint in migrated_fingerprints - reused_fingerprints
        if fingerprint
    }


def _list_offline_ancestors(
    planned_study: PlannedStudy, target_ids: set[str], unfinished_ids: set[str]
) -> list[Spec]:
    """List `target_ids` and their unfinished ancestors, except targets that need a download."""
    blocked_ids: set[str] = set()
    for result_id, spec in planned_study.specs.items():  # In topological order.
        is_remote = isinstance(spec, DownloadSpec) and not isinstance(spec.origin, FileRef)
        if result_id in unfinished_ids and (
            is_remote
            or isinstance(spec, ConvertSpec)
            or blocked_ids.intersection(spec.dependencies)
        ):
            blocked_ids.add(result_id)
    required_ids = target_ids - blocked_ids
    for result_id, spec in reversed(planned_study.specs.items()):
        if result_id in required_ids:
            required_ids.update(unfinished_ids.intersection(spec.dependencies))
    return [spec for result_id, spec in planned_study.specs.items() if result_id in required_ids]


def _report_models(planned_study: PlannedStudy, store: Store, successors: dict[str, str]) -> None:
    reused_names, changed_names, undetermined_names = [], [], []
    for result_id, name in successors.items():
        if isinstance(spec := planned_study.specs[result_id], TrainSpec):
            if read_fingerprint(store.root / result_id):
                reused_names.append(name)
            elif all(map(store.find_manifest, spec.dependencies)):
                changed_names.append(name)
            else:
                undetermined_names.append(name)
    for names, message in (
        (
            reused_names,
            "Reusing stored weights, since the training and validation rows are unchanged",
        ),
        (changed_names, "Training again, since the training or validation rows have changed"),
        (
            undetermined_names,
            "Training again only if the rows, which other jobs must first make, have changed",
        ),
    ):
        if names:
            suffix = f" and {len(names) - 1} more" if len(names) > 1 else ""
            print(f"{message}: {names[0].removeprefix('train ')}{suffix}.", file=sys.stderr)
