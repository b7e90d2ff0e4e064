"""Planning one task's section: its corpora, then its test sets, then its systems."""

from collections import defaultdict
from collections.abc import Sequence

from crosslingo.errors import UserError, suggest_name
from crosslingo.study.config.systems import Run
from crosslingo.study.plan import IN_DOMAIN, OUT_OF_DOMAIN, PlannedSection
from crosslingo.study.planning.comparisons import check_comparisons
from crosslingo.study.planning.context import SectionContext
from crosslingo.study.planning.corpora import CorpusGraph
from crosslingo.study.planning.gold import plan_qualities
from crosslingo.study.planning.language_models import LanguageModelPlanner, plan_language_models
from crosslingo.study.planning.limits import check_model_counts
from crosslingo.study.planning.protocol import EvaluationProtocol
from crosslingo.study.planning.run_names import name_runs
from crosslingo.study.planning.sources import plan_parallel_text
from crosslingo.study.planning.systems import (
    RunPlanner,
    find_available_encoder,
    format_run_name,
    plan_checkpoint,
    plan_controls,
)
from crosslingo.study.planning.translate_test import plan_translate_test
from crosslingo.study.planning.translation import get_translator
from crosslingo.study.specs.base import ArtifactRef, FileRef

DEFAULT_LEARNING_RATE = 2e-5
LORA_LEARNING_RATE = 2e-4


def plan_section(context: SectionContext) -> PlannedSection:
    planner, section, task_name = context.planner, context.section, context.task.name
    first_result_index = len(planner.specs)
    for name in section.translators or ():
        get_translator(planner, f"{task_name}.translators", name)
    graph = CorpusGraph(context)
    runs = [_fill_defaults(graph, index, run) for index, run in enumerate(section.runs)]
    _check_run_sizes(graph, runs)
    all_test_corpora = graph.list_test_corpora(task_name, None)
    language_models = [
        LanguageModelPlanner(graph, f"{task_name}.language_models[{index}]", entry)
        for index, entry in enumerate(section.language_models)
    ]
    test_corpora = _map_test_corpora(runs, language_models) or dict.fromkeys(
        graph.list_trainable_corpora(), all_test_corpora
    )
    protocol = EvaluationProtocol(context, graph.nodes, test_corpora)

    corpora = {name: graph.nodes[name].corpus for name in sorted(graph.nodes)}
    references = gold.parallel_text if (gold := protocol.gold_splits.get("gold")) else None
    if section.parallel:
        references = plan_parallel_text(planner, f"{task_name}.parallel", section.parallel, "test")
    qualities = plan_qualities(context, corpora.values(), references) if references else {}

    final_models = _plan_runs(protocol, runs)
    for checkpoint in section.checkpoints:
        evaluation_sets = protocol.list_evaluation_sets(all_test_corpora)
        origins = [origin for node in graph.nodes.values() for origin in node.training_origins]
        classes = origins[0].seen_rows[0] if origins else evaluation_sets[0].request.rows
        plan_checkpoint(context, checkpoint, classes, evaluation_sets)
    plan_language_models(protocol, language_models)
    for name, test_names in test_corpora.items():
        for setup in protocol.list_training_setups(name, test_names):
            plan_controls(context, setup)

    check_comparisons(context)

    def resolve_file(key: str) -> FileRef | None:
        path = getattr(section, key)
        return planner.resolve_file(f"{task_name}.{key}", path) if path else None

    if protocol.out_of_domain:
        corpora[OUT_OF_DOMAIN] = protocol.out_of_domain
    return PlannedSection(
        task=context.task,
        corpora=corpora,
        gold_rows={suite: gold.items for suite, gold in protocol.gold_splits.items()},
        qualities=qualities,
        final_models=final_models,
        annotations=resolve_file("annotations"),
        frequency_list=resolve_file("frequency_list"),
        result_ids=tuple(planner.specs)[first_result_index:],
    )


def _fill_defaults(graph: CorpusGraph, index: int, run: Run) -> Run:
    """Return `run` with the task's defaults, and with the names of single corpora."""
    task, section = graph.context.task, graph.context.section
    config_key, trainable_names = f"{task.name}.runs[{index}]", graph.list_trainable_corpora()
    names = run.train_on or ((IN_DOMAIN,) if section.corpus else tuple(section.corpora))
    if len(names) > 1 and not run.train_on:
        names = tuple(trainable_names)
        if len(names) != 1:
            raise UserError(
                f"{config_key}.train_on: this key is required with several corpora. "
                f"{suggest_name('', trainable_names)}"
            )
    train_on = graph.expand_names(f"{config_key}.train_on", names)
    graph.check_trainable_corpora(f"{config_key}.train_on", train_on)
    evaluate_on = graph.list_test_corpora(f"{config_key}.evaluate_on", run.evaluate_on)
    return run.model_copy(
        update={
            "train_on": tuple(train_on),
            "evaluate_on": tuple(evaluate_on),
            "learning_rate": run.learning_rate
            or (LORA_LEARNING_RATE if run.lora_rank else DEFAULT_LEARNING_RATE,),
            "batch_size": run.batch_size or (task.batch_size,),
            "max_tokens": run.max_tokens or task.max_tokens,
            "class_weights": task.class_weights if run.class_weights is None else run.class_weights,
        }
    )


def _check_run_sizes(graph: CorpusGraph, runs: Sequence[Run]) -> None:
    planner = graph.context.planner
    model_count = sum(system.trained_model is not None for system in planner.systems)
    evaluation_count = 0
    for run in runs:
        setting_count = len(run.learning_rate or ()) * len(run.batch_size or ())
        setup_count = sum(graph.nodes[name].corpus.fold_count or 1 for name in run.train_on or ())
        count = setting_count * len(run.seeds or planner.study.seeds) * setup_count
        model_count += count
        evaluation_count += count * len(run.evaluate_on or ())
    check_model_counts(model_count, evaluation_count)


def _map_test_corpora(
    runs: Sequence[Run], language_models: Sequence[LanguageModelPlanner]
) -> dict[str, list[str]]:
    """Map each corpus that is trained on to all the corpora that score a run on it."""
    test_corpora: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for name in run.train_on or ():
            test_corpora[name].update(run.evaluate_on or ())
    for language_model in language_models:
        for name, test_names in language_model.test_corpora.items():
            test_corpora[name].update(test_names)
    return {name: sorted(test_names) for name, test_names in test_corpora.items()}


def _plan_runs(protocol: EvaluationProtocol, runs: Sequence[Run]) -> dict[str, ArtifactRef]:
    """Return the final models, by run."""
    context, final_models = protocol.context, {}
    names = name_runs(f"{context.task.name}.runs", runs)
    for index, (run, name) in enumerate(zip(runs, names, strict=True)):
        config_key = f"{context.task.name}.runs[{index}].encoder"
        if not (encoder := find_available_encoder(context.planner, config_key, run.encoder)):
            continue
        run_planner = RunPlanner(context, config_key, run, name, encoder)
        for corpus_name in run.train_on or ():
            for setup in protocol.list_training_setups(corpus_name, run.evaluate_on or ()):
                if run.translate_test:
                    key = f"{context.task.name}.runs[{index}].translate_test"
                    setup = plan_translate_test(protocol, key, setup)
                run_planner.plan_models(setup)
            if run.final_model:
                run_name, corpus = (
                    format_run_name(name, corpus_name),
                    protocol.nodes[corpus_name].corpus,
                )
                final_models[run_name] = run_planner.plan_final_model(run_name, corpus)
    return final_models
