"""The weights of sweep settings that were not selected, which `clean --unselected` removes."""

from pathlib import Path

from crosslingo.evaluation.results import StudyResults
from crosslingo.evaluation.selection import ModelSelection, get_sweep_key
from crosslingo.scheduling.unused import iterate_active_plans
from crosslingo.store import Store
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.systems import TrainSpec


def list_unselected_models(
    store: Store, studies: list[PlannedStudy], forgotten_directories: list[Path]
) -> list[str]:
    """List the models that a finished sweep did not select, and no other run or study needs."""
    unselected_ids: set[str] = set()
    required_ids: set[str] = set()
    for planned_study in studies:
        selection = ModelSelection(StudyResults(planned_study.plan, store))
        finished_sweeps = {
            key
            for key, systems in selection.sweeps.items()
            if all(store.is_finished(system.predictions.result_id) for system in systems)
        }
        for system in planned_study.plan.systems:
            if not system.trained_model:
                continue
            spec = planned_study.specs[system.trained_model.result_id]
            assert isinstance(spec, TrainSpec)
            is_unselected = (
                system.setting
                and get_sweep_key(system) in finished_sweeps
                and not any(selection.is_selected(system, name) for name in spec.validation_sets)
            )
            (unselected_ids if is_unselected else required_ids).add(spec.result_id)
    for plan in iterate_active_plans(store, forgotten_directories):
        if all(plan.results != planned_study.plan.results for planned_study in studies):
            required_ids.update(plan.results.values())
    return [
        result_id
        for result_id in sorted(unselected_ids - required_ids)
        if list_weight_paths(store, result_id)
    ]


def list_weight_paths(store: Store, result_id: str) -> list[Path]:
    return sorted((store.root / result_id).glob("epoch-*.safetensors"))


def remove_weights(store: Store, result_id: str) -> None:
    """Delete the weights of `result_id`, updating the manifest first to keep it consistent."""
    with store.lock_result(result_id):
        paths, manifest = list_weight_paths(store, result_id), store.read_manifest(result_id)
        names = {*manifest.removed_files, *(path.name for path in paths)}
        update = {"removed_files": tuple(sorted(names))}
        store.commit_manifest(result_id, manifest.model_copy(update=update))
        for path in paths:
            path.unlink()
