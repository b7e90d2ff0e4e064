"""Planning the fine-tuned models, the controls and the checkpoints."""

from collections.abc import Iterable
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from crosslingo.errors import UserError
from crosslingo.study.config.study import Encoder
from crosslingo.study.config.systems import Checkpoint, Run
from crosslingo.study.plan import IN_DOMAIN, EvaluationSet, PlannedCorpus, System
from crosslingo.study.planning.context import SectionContext
from crosslingo.study.planning.planner import Planner, expand_path
from crosslingo.study.planning.protocol import TrainingSetup
from crosslingo.study.planning.run_names import CONTROL_NAMES
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.systems import (
    ControlSpec,
    Hyperparameters,
    ImportModelSpec,
    PredictionRequest,
    PredictSpec,
    Tracking,
    TrainSpec,
)


def format_run_name(name: str, corpus: str | None) -> str:
    return name if corpus in (IN_DOMAIN, None) else f"{name}/{corpus}"


def list_requests(evaluation_sets: Iterable[EvaluationSet]) -> tuple[PredictionRequest, ...]:
    """List the distinct requests, sorted so that ids do not depend on the study's order."""
    requests = {evaluation_set.request for evaluation_set in evaluation_sets}
    return tuple(sorted(requests, key=lambda request: request.file_name))


def _describe_setup(context: SectionContext, name: str, setup: TrainingSetup) -> str:
    fold = f" fold {setup.fold}" if setup.fold else ""
    return f"{context.task.name} {format_run_name(name, setup.corpus)}{fold}"


def _add_system(context: SectionContext, name: str, setup: TrainingSetup, **fields: Any) -> None:
    system = System(
        task=context.task.name,
        run=format_run_name(name, setup.corpus),
        train_on=setup.corpus,
        fold=setup.fold,
        training_rows=setup.training_rows,
        evaluation_sets=setup.evaluation_sets,
        **fields,
    )
    context.planner.systems.append(system)


def _plan_prediction(
    planner: Planner,
    description: str,
    model: ArtifactRef,
    requests: tuple[PredictionRequest, ...],
    million_parameters: int,
) -> ArtifactRef:
    row_count = sum(planner.row_estimates[request.rows] for request in requests)
    spec = PredictSpec(model=model, requests=requests)
    return planner.add_spec(f"predict {description}", spec, row_count, million_parameters)


class RunPlanner:
    """Plans the models of one entry of `runs`, whose defaults are filled in."""

    def __init__(
        self, context: SectionContext, config_key: str, run: Run, name: str, encoder: Encoder
    ) -> None:
        self.context, self.run, self.name = context, run, name
        self.model_size = encoder.million_parameters
        self.download = context.planner.plan_model_download(
            config_key, encoder.model, encoder.revision
        )
        self.seeds = run.seeds or context.planner.study.seeds
        self.learning_rates, self.batch_sizes = run.learning_rate or (), run.batch_size or ()

    def plan_models(self, setup: TrainingSetup) -> None:
        context, run, requests = self.context, self.run, list_requests(setup.evaluation_sets)
        for learning_rate, batch_size, seed in product(
            self.learning_rates, self.batch_sizes, self.seeds
        ):
            values = {"learning_rate": learning_rate, "batch_size": batch_size}
            setting = " ".join(
                f"{key}={values[key]}" for key in values if len(getattr(run, key)) > 1
            )
            description = (
                f"{_describe_setup(context, self.name, setup)} seed {seed} {setting}".strip()
            )
            model = self._plan_training(
                description,
                (setup.training_rows,),
                setup.validation_sets,
                learning_rate,
                batch_size,
                seed,
            )
            _add_system(
                context,
                self.name,
                setup,
                kind="control" if run.hypothesis_only else "model",
                encoder=run.encoder,
                seed=seed,
                setting=setting or None,
                trained_model=model,
                predictions=_plan_prediction(
                    context.planner, description, model, requests, self.model_size
                ),
            )

    def plan_final_model(self, run_name: str, corpus: PlannedCorpus) -> ArtifactRef:
        split_names = ("all", "mismatched") if corpus.fold_count else corpus.splits
        rows = tuple(corpus.splits[split] for split in split_names if split in corpus.splits)
        description = f"{self.context.task.name} {run_name} final model"
        return self._plan_training(
            description, rows, {}, self.learning_rates[0], self.batch_sizes[0], self.seeds[0]
        )

    def _plan_training(
        self,
        description: str,
        training_rows: tuple[ArtifactRef, ...],
        validation_sets: dict[str, ArtifactRef],
        learning_rate: float,
        batch_size: int,
        seed: int,
    ) -> ArtifactRef:
        planner, run = self.context.planner, self.run
        spec = TrainSpec(
            encoder=self.download,
            training_rows=training_rows,
            validation_sets=validation_sets,
            second_text_only=run.hypothesis_only,
            hyperparameters=Hyperparameters(
                preset=run.training_preset,
                epochs=run.epochs,
                batch_size=batch_size,
                learning_rate=learning_rate,
                max_tokens=run.max_tokens,
                weight_decay=run.weight_decay,
                warmup=run.warmup,
                class_weights=bool(run.class_weights),
                metric=self.context.task.metrics[0],
                seed=seed,
                lora_rank=run.lora_rank,
            ),
            tracking=self._plan_tracking(description),
        )
        row_count = run.epochs * sum(planner.row_estimates[rows] for rows in training_rows)
        return planner.add_spec(f"train {description}", spec, row_count, self.model_size)

    def _plan_tracking(self, model_name: str) -> Tracking | None:
        if not self.run.report_to:
            return None
        task_name = self.context.task.name
        for tracker in self.run.report_to:  # Each is named after its package.
            if not find_spec(tracker):
                raise UserError(
                    f"{task_name}.runs: `report_to` needs a package. Run `pip install {tracker}`."
                )
        return Tracking(
            trackers=self.run.report_to,
            study_name=self.context.planner.study.name,
            run_name=f"{task_name} {self.name}",
            model_name=model_name,
        )


def find_available_encoder(planner: Planner, config_key: str, name: str) -> Encoder | None:
    """Return None, and note it for the report, if an optional encoder is not installed."""
    encoder = planner.resolve_encoder(config_key, name)
    if encoder.optional and not expand_path(encoder.model).is_dir():
        source = f" from {encoder.where}" if encoder.where else ""
        planner.missing[f"Runs of {name}"] = f"Put the model{source} in {encoder.model}."
        return None
    return encoder


def plan_controls(context: SectionContext, setup: TrainingSetup) -> None:
    for method in CONTROL_NAMES:
        spec = ControlSpec(
            method=method,
            training_rows=setup.training_rows,
            requests=list_requests(setup.evaluation_sets),
            class_weights=context.task.class_weights,
        )
        display_name = f"control {_describe_setup(context, method, setup)}"
        predictions = context.planner.add_spec(display_name, spec)
        _add_system(context, method, setup, kind="control", encoder=method, predictions=predictions)


def plan_checkpoint(
    context: SectionContext,
    checkpoint: Checkpoint,
    classes: ArtifactRef,
    evaluation_sets: tuple[EvaluationSet, ...],
) -> None:
    planner, task = context.planner, context.task
    config_key, name = f"{task.name}.checkpoints", Path(checkpoint.path).name
    if any((system.task, system.run) == (task.name, name) for system in planner.systems):
        name = checkpoint.path
    encoder = planner.resolve_encoder(config_key, checkpoint.path)
    spec = ImportModelSpec(
        model=planner.plan_model_download(config_key, encoder.model, encoder.revision),
        classes=ArtifactRef(result_id=classes.result_id),
        label_mapping=checkpoint.labels,
        max_tokens=checkpoint.max_tokens or task.max_tokens,
    )
    model, requests = planner.add_spec(f"checkpoint {name}", spec), list_requests(evaluation_sets)
    system = System(
        task=task.name,
        run=name,
        kind="checkpoint",
        encoder=checkpoint.path,
        predictions=_plan_prediction(
            planner, f"{task.name} {name}", model, requests, encoder.million_parameters
        ),
        evaluation_sets=evaluation_sets,
    )
    planner.systems.append(system)
