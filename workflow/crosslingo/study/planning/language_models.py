"""Planning the entries of a section's `language_models`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from crosslingo.errors import UserError
from crosslingo.study.config.language_models import LanguageModel
from crosslingo.study.plan import GOLD, IN_DOMAIN, EvaluationSet, System
from crosslingo.study.planning.corpora import CorpusGraph
from crosslingo.study.planning.limits import check_language_model_count
from crosslingo.study.planning.model_sources import estimate_model_size, plan_model_source
from crosslingo.study.planning.prompt_templates import resolve_template
from crosslingo.study.planning.protocol import EvaluationProtocol
from crosslingo.study.planning.run_names import CONTROL_NAMES
from crosslingo.study.planning.systems import format_run_name, list_requests
from crosslingo.study.specs.base import ArtifactRef, Spec
from crosslingo.study.specs.language_models import (
    FewshotSample,
    LanguageModelRef,
    LikelihoodSpec,
    PromptSpec,
    PromptTemplate,
    ThresholdSpec,
)


@dataclass(frozen=True)
class _Setup:
    """A `TrainingSetup` whose corpus is optional."""

    evaluation_sets: tuple[EvaluationSet, ...]
    corpus: str | None = None
    fold: int | None = None
    training_rows: ArtifactRef | None = None
    validation_sets: dict[str, ArtifactRef] = field(default_factory=dict)


@dataclass(frozen=True)
class LanguageModelPlanner:
    """Plans one entry of `language_models`."""

    graph: CorpusGraph
    config_key: str
    entry: LanguageModel

    @cached_property
    def test_corpora(self) -> dict[str, list[str]]:
        """Map each corpus whose train or dev rows are used to the corpora that score that run."""
        graph, entry, config_key = self.graph, self.entry, f"{self.config_key}.train_on"
        needs_training_rows = any(entry.num_fewshot) or len(entry.template) > 1
        if entry.method == "prompt" and not needs_training_rows and not entry.train_on:
            return {}
        trainable_names = graph.list_trainable_corpora()
        default_names = [IN_DOMAIN] if graph.context.section.corpus else trainable_names
        names = graph.expand_names(config_key, entry.train_on) if entry.train_on else default_names
        graph.check_trainable_corpora(config_key, names)
        if needs_training_rows and not names:
            raise UserError(
                f"{self.config_key}: `num_fewshot` and a list of templates need a corpus with "
                "training rows. Give one `train: FILE`, or cross-validate it with `folds: 5`."
            )
        if entry.train_on or entry.evaluate_on:
            return dict.fromkeys(names, self._requested_test_corpora)
        shared_names = [name for name in self._requested_test_corpora if name not in names]
        return {
            name: sorted({*graph.list_test_corpora(config_key, [name]), *shared_names})
            for name in names
        }

    @cached_property
    def _requested_test_corpora(self) -> list[str]:
        names = self.entry.evaluate_on
        if names and self.graph.context.section.gold:
            names = tuple(name for name in names if name != GOLD)
        return self.graph.list_test_corpora(f"{self.config_key}.evaluate_on", names)

    @cached_property
    def _model(self) -> LanguageModelRef:
        return plan_model_source(self.graph.context.planner, f"{self.config_key}.model", self.entry)

    def plan_systems(self, protocol: EvaluationProtocol, name: str) -> None:
        groups = [
            [_Setup(**vars(setup)) for setup in protocol.list_training_setups(corpus, test_names)]
            for corpus, test_names in self.test_corpora.items()
        ] or [[_Setup(evaluation_sets=protocol.list_evaluation_sets(self._requested_test_corpora))]]
        entry, planner = self.entry, self.graph.context.planner
        variant_count = (
            len(entry.template) * len(entry.num_fewshot) * len(entry.seeds or planner.study.seeds)
        )
        check_language_model_count(len(planner.systems) + variant_count * sum(map(len, groups)))
        for setups in groups:
            setups = list(map(self._select_evaluation_sets, setups))
            if entry.method == "likelihood":
                self._plan_likelihood(name, setups)
                continue
            for count in entry.num_fewshot:
                suffix = f"+num_fewshot={count}" if len(entry.num_fewshot) > 1 else ""
                self._plan_prompts(name + suffix, setups, count)

    def _select_evaluation_sets(self, setup: _Setup) -> _Setup:
        """Omit the rows that nothing reads, since each costs a request."""
        entry, evaluation_sets = self.entry, setup.evaluation_sets
        if entry.evaluate_on and GOLD not in entry.evaluate_on:
            evaluation_sets = tuple(item for item in evaluation_sets if item.corpus != GOLD)
        if entry.method == "prompt":
            evaluation_sets = tuple(map(_select_on_dev, evaluation_sets))
            if len(entry.template) == 1 and not setup.fold:
                evaluation_sets = tuple(item for item in evaluation_sets if item.suite != "dev")
        return replace(setup, evaluation_sets=evaluation_sets)

    def _plan_likelihood(self, name: str, setups: Sequence[_Setup]) -> None:
        task = self.graph.context.task
        if not task.preferred_label:
            raise UserError(
                f"{self.config_key}.method: `likelihood` judges acceptability. Use `prompt` here."
            )
        (other_label,) = task.labels.keys() - {task.preferred_label}
        rows = {
            artifact
            for setup in setups
            for artifact in (setup.training_rows, *setup.validation_sets.values())
            if artifact
        } | {item.request.rows for setup in setups for item in setup.evaluation_sets}
        likelihood_spec = LikelihoodSpec(model=self._model, rows=tuple(sorted(rows, key=repr)))
        # Each fold holds all the sentences of the corpus.
        scores = self._add_spec(name, setups[0], likelihood_spec, rows, 1 / len(setups))
        for setup in setups:
            spec = ThresholdSpec(
                scores=scores,
                preferred_label=task.preferred_label,
                other_label=other_label,
                training_rows=setup.training_rows,
                validation_sets=setup.validation_sets,
                metric=task.metrics[0],
                requests=list_requests(setup.evaluation_sets),
            )
            predictions = self._add_spec(name, setup, spec, [], details=_describe_fold(setup))
            self._add_system(name, setup, predictions)

    def _plan_prompts(self, name: str, setups: Sequence[_Setup], example_count: int) -> None:
        context, entry = self.graph.context, self.entry
        seeds = (entry.seeds or context.planner.study.seeds) if example_count else [None]
        all_sets = [item for setup in setups for item in setup.evaluation_sets]
        for (setting, template), setup, seed in product(self._templates.items(), setups, seeds):
            examples, details = None, setting or ""
            if seed is not None and setup.training_rows:
                examples = FewshotSample(
                    training_rows=setup.training_rows, count=example_count, seed=seed
                )
                details = f"{_describe_fold(setup)} seed {seed} {details}"
            spec = PromptSpec(
                model=self._model,
                template=template,
                examples=examples,
                max_output_tokens=entry.max_output_tokens if entry.endpoint else None,
                # Without examples, the folds have one prompt and share one job.
                requests=list_requests(setup.evaluation_sets if examples else all_sets),
            )
            rows = {request.rows for request in spec.requests}
            predictions = self._add_spec(name, setup, spec, rows, details=details)
            self._add_system(
                name, setup, predictions, seed=seed, setting=setting, num_fewshot=example_count
            )

    @cached_property
    def _templates(self) -> dict[str | None, PromptTemplate]:
        """The resolved templates, by `System.setting`."""
        config_key, templates = f"{self.config_key}.template", self.entry.template
        resolved_templates = {
            f"template={template.name or position}"
            if len(templates) > 1
            else None: resolve_template(config_key, self.graph.context.task, template)
            for position, template in enumerate(templates, 1)
        }
        if len(set(resolved_templates.values())) < len(templates):
            raise UserError(f"{config_key}: two templates are equal, or have one `name`.")
        return resolved_templates

    def _add_spec(
        self,
        name: str,
        setup: _Setup,
        spec: Spec,
        rows: Iterable[ArtifactRef],
        distinct_fraction: float = 1,
        details: str = "",
    ) -> ArtifactRef:
        context = self.graph.context
        planner, run = context.planner, format_run_name(name, setup.corpus)
        row_count = int(
            distinct_fraction * sum(planner.row_estimates[artifact] for artifact in rows)
        )
        display_name = " ".join([spec.stage, context.task.name, run, *details.split()])
        return planner.add_spec(
            display_name, spec, row_count, estimate_model_size(planner, self.entry)
        )

    def _add_system(
        self, name: str, setup: _Setup, predictions: ArtifactRef, **fields: Any
    ) -> None:
        system = System(
            task=self.graph.context.task.name,
            run=format_run_name(name, setup.corpus),
            kind="language_model",
            encoder=self.entry.model,
            train_on=setup.corpus,
            fold=setup.fold,
            training_rows=setup.training_rows,
            predictions=predictions,
            evaluation_sets=setup.evaluation_sets,
            **fields,
        )
        self.graph.context.planner.systems.append(system)


def _describe_fold(setup: _Setup) -> str:
    return f"fold {setup.fold}" if setup.fold else ""


def _select_on_dev(evaluation_set: EvaluationSet) -> EvaluationSet:
    """A prompt is not scored on the out-of-domain dev half, so it is selected in the domain."""
    if evaluation_set.request.selection != "ood":
        return evaluation_set
    request = evaluation_set.request.model_copy(update={"selection": "dev"})
    return evaluation_set.model_copy(update={"request": request})


def plan_language_models(
    protocol: EvaluationProtocol, planners: Sequence[LanguageModelPlanner]
) -> None:
    """Name each entry by its model, and by its method if the model is also used another way."""
    context, systems = protocol.context, protocol.context.planner.systems
    methods = defaultdict(set, {Path(run.encoder).name: {"run"} for run in context.section.runs})
    for planner in planners:
        methods[Path(planner.entry.model).name].add(planner.entry.method)
    for planner in planners:
        entry, stem, first_index = planner.entry, Path(planner.entry.model).name, len(systems)
        name = entry.name or (f"{stem}+{entry.method}" if len(methods[stem]) > 1 else stem)
        earlier_runs = {system.run for system in systems if system.task == context.task.name}
        planner.plan_systems(protocol, name)
        if name in CONTROL_NAMES or earlier_runs & {system.run for system in systems[first_index:]}:
            raise UserError(
                f"{planner.config_key}: `{name}` repeats another run. "
                "Remove one, or give each a `name` of its own."
            )
