"""Options and look-ups for the commands that work on a study."""

from pathlib import Path
from typing import Annotated

import typer

from crosslingo.errors import UserError, suggest_name
lazy from crosslingo.bundle import get_default_study_path
lazy from crosslingo.evaluation.results import StudyResults
lazy from crosslingo.evaluation.selection import ModelSelection
lazy from crosslingo.scheduling.predecessors import reuse_predecessors
lazy from crosslingo.store import Store
lazy from crosslingo.study.config.study import Study
lazy from crosslingo.study.load import load_study, parse_overrides
lazy from crosslingo.study.plan import System
lazy from crosslingo.study.planning.study import PlannedStudy, plan_study
lazy from crosslingo.study.specs.metadata import TrainMetadata
lazy from crosslingo.study.specs.systems import FINAL_SELECTION, TrainSpec

StudyFile = Annotated[
    Path | None,
    typer.Option("--configfile", "--study", help="The study. Default: config/config.yaml."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--config", metavar="KEY=VALUE", help="An override, as given to snakemake."),
]
RunName = Annotated[
    str, typer.Argument(help="A fine-tuned run, as scores.tsv names it: minilm/cli-4.")
]
Seed = Annotated[int | None, typer.Option(help="Default: the first.")]
Fold = Annotated[
    int | None,
    typer.Option(help="For a cross-validated corpus. Default: the `final_model`, or else fold 1."),
]


def read_study(path: Path | None, overrides: list[str] | None) -> Study:
    return load_study([path or get_default_study_path()], parse_overrides(overrides or []))


def open_study(path: Path | None, overrides: list[str] | None) -> tuple[PlannedStudy, Store]:
    """Plan the study, and find its stored models and translations as a run would."""
    if path is None and not Path("config/config.yaml").exists():
        raise UserError(
            f"There is no config/config.yaml in {Path.cwd()}. Go to the project's directory, or "
            "name the study with --configfile."
        )
    study = read_study(path, overrides)
    store, planned = Store(study.store), plan_study(study)
    unfinished_ids = {result_id for result_id in planned.specs if not store.is_finished(result_id)}
    reuse_predecessors(planned, store, unfinished_ids)
    return planned, store


def require_result(store: Store, result_id: str, description: str, target: str) -> None:
    """Raise `UserError` unless `result_id` is finished. `target` is the rule that builds it."""
    if integrity_error := store.find_integrity_error(result_id):
        raise UserError(f"{integrity_error}. Run `snakemake --cores 8 {target}` to make it again.")
    if not store.find_manifest(result_id):
        raise UserError(
            f"{description} has not been made with the study's present settings in "
            f"{store.root.absolute()}. Run `snakemake --cores 8 {target}` in this directory first."
        )


def require_model(planned: PlannedStudy, store: Store, result_id: str, run: str) -> TrainSpec:
    """Return the spec of a model, provided that its weights and its encoder can be loaded."""
    spec = planned.specs[result_id]
    assert isinstance(spec, TrainSpec)
    require_result(store, result_id, f"The model of {run}", "models")
    manifest = store.read_manifest(result_id)
    if not TrainMetadata.model_validate(manifest.metadata).best_epochs:
        raise UserError(f"{run} diverged in its first epoch and left no model. Lower its rate.")
    if manifest.removed_files:
        raise UserError(
            f"`crosslingo clean` removed the weights of {run}. Delete {store.root / result_id} "
            "and run `snakemake --cores 8` to train it again."
        )
    require_result(store, spec.encoder.result_id, f"The encoder of {run}", "fetch")
    return spec


def find_trained_model(
    planned: PlannedStudy, store: Store, run: str, seed: int | None, fold: int | None
) -> tuple[System, TrainSpec, str]:
    """Find a run's final model, or the one that was best on dev, and the name of its selection."""
    trained_systems = [system for system in planned.plan.systems if system.trained_model]
    if not (candidates := [system for system in trained_systems if system.run == run]):
        suggestion = suggest_name(run, (system.run for system in trained_systems))
        raise UserError(f"The study has no fine-tuned run `{run}`. {suggestion}")
    final_model = planned.plan.sections[candidates[0].task].final_models.get(run)
    if final_model and seed is None and fold is None:
        spec = require_model(planned, store, final_model.result_id, run)
        print(f"Using the final model of {run}, which was fitted on all its labelled rows")
        return candidates[0], spec, FINAL_SELECTION
    fold = fold or 1
    candidates = [system for system in candidates if system.fold in (None, fold)]
    for system in candidates:
        if system.setting:  # The selection reads the predictions, to detect collapse.
            description = f"The choice of a setting for {run}"
            require_result(store, system.predictions.result_id, description, "score")
    selection = ModelSelection(StudyResults(planned.plan, store))
    for system in candidates:
        if system.trained_model and seed in (None, system.seed) and selection.is_selected(system):
            spec = require_model(planned, store, system.trained_model.result_id, run)
            print(f"Using {run}, seed {system.seed}" + (f", fold {fold}" if system.fold else ""))
            return system, spec, "dev"
    raise UserError(
        f"{run} has no model for that seed and fold. See the study's `seeds` and `folds`."
    )
