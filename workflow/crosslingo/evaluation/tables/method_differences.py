"""How the study's method differs from that of the paper that `compare_with` names.

Every key is compared unless it is listed here, so a new key needs no change to this module.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from crosslingo.catalog.entries import read_entries
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import describe_run
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.config.study import Study
from crosslingo.study.plan import IN_DOMAIN, Plan
from crosslingo.study.planning.systems import format_run_name
from crosslingo.study.specs.systems import TrainSpec

# Keys that change no score, that `missing` covers, or that are compared as they were planned.
IGNORED_STUDY_KEYS = ("name", "note", "store", "hub_mirror", "compare_with", "catalog", "seeds")
IGNORED_SECTION_KEYS = (
    *("comparisons", "category_names", "annotations", "frequency_list", "out_of_domain"),
    *("corpora", "runs", "metric", "folds"),
)


def _iterate_differences(
    prefix: str, actual: Mapping[str, Any], expected: Mapping[str, Any]
) -> Iterator[str]:
    """Describe each key whose values differ. A key that is absent is null."""
    for key in dict.fromkeys([*actual, *expected]):
        values = actual.get(key), expected.get(key)
        if all(isinstance(value, dict) for value in values):
            yield from _iterate_differences(f"{prefix}{key}.", actual[key], expected[key])
        elif values[0] != values[1]:
            actual_text, expected_text = (
                "not set" if value is None else json.dumps(value, ensure_ascii=False)
                for value in values
            )
            yield f"`{prefix}{key}` is {actual_text}; the paper's is {expected_text}."


def _iterate_missing_names(noun: str, actual: list[str], expected: list[str]) -> Iterator[str]:
    for names, other_names, sentence in (
        (actual, expected, f"These {noun} are not in the paper"),
        (expected, actual, f"These {noun} of the paper are not in the study"),
    ):
        if missing_names := [f"`{name}`" for name in names if name not in other_names]:
            yield f"{sentence}: {', '.join(missing_names)}."


def _iterate_setting_differences(plan: Plan, paper: dict[str, Any]) -> Iterator[str]:
    task = paper["task"]
    paper_study = Study.model_validate({"name": "paper", task: paper["section"]})
    studies = plan.study, paper_study
    excluded_keys = {*IGNORED_STUDY_KEYS, *plan.sections}
    yield from _iterate_differences(
        "", *(study.model_dump(mode="json", exclude=excluded_keys) for study in studies)
    )
    actual, expected = (
        study.sections[task].model_dump(mode="json", by_alias=True) for study in studies
    )
    corpora, paper_corpora = actual["corpora"], expected["corpora"]
    for key in IGNORED_SECTION_KEYS:
        del actual[key], expected[key]
    yield from _iterate_differences("", actual, expected)
    yield from _iterate_missing_names("corpora", list(corpora), list(paper_corpora))
    for name in filter(paper_corpora.__contains__, corpora):
        yield from _iterate_differences(f"corpora.{name}.", corpora[name], paper_corpora[name])
    if corpus := plan.sections[task].corpora.get(IN_DOMAIN):
        yield from _iterate_differences(
            "", {"folds": corpus.fold_count}, {"folds": paper.get("folds")}
        )
    for name in plan.study.catalog.encoders.keys() & paper["encoders"].keys():
        yield f"The study's `catalog` redefines the encoder `{name}`."


def _iterate_training_differences(evaluation: Evaluation, paper: dict[str, Any]) -> Iterator[str]:
    """Compare the hyperparameters of the planned models, whose defaults are filled in."""
    models = [
        system
        for system in evaluation.plan.systems
        if system.task == paper["task"] and system.trained_model
    ]
    paper_runs = [
        format_run_name(encoder, corpus)
        for encoder, settings in paper["encoders"].items()
        for corpus in settings.get("train_on", [IN_DOMAIN])
    ]
    run_names = list(dict.fromkeys(system.run for system in models))
    yield from _iterate_missing_names("runs", run_names, paper_runs)
    systems_by_name = group_by(models, lambda system: describe_run(system)["system"])
    for name, systems in systems_by_name.items():
        expected = paper["training"] | paper["encoders"].get(systems[0].encoder, {})
        expected.pop("train_on", None)
        for model in filter(None, (system.trained_model for system in systems)):
            spec = evaluation.store.read_spec(model.result_id)
            assert isinstance(spec, TrainSpec)
            actual = spec.hyperparameters.model_dump(mode="json", exclude={"seed"})
            # The paper has no rate for an encoder that it did not use.
            defaults = {"learning_rate": actual["learning_rate"]}
            for difference in _iterate_differences("", actual, defaults | expected):
                yield f"{name}: {difference}"
        if (seed_count := len({system.seed for system in systems})) > 1:
            yield f"{name}: scores are means over {seed_count} seeds; the paper's are not."


@declare_table(
    "method_differences",
    title="Differences from the paper's method",
    topic=Topic.PAPER,
    row="difference from the paper",
    description="Read these before you compare the figures in `paper`.",
    columns=define_columns("difference", difference=Column(str, "The difference, in words.")),
)
def compute_method_differences(evaluation: Evaluation) -> list[Row]:
    if not (paper_name := evaluation.plan.study.compare_with):
        return []
    paper = read_entries(f"papers/{paper_name}")
    if paper["task"] not in evaluation.plan.sections:
        return [{"difference": f"The study has no `{paper['task']}` section."}]
    differences = [
        *_iterate_setting_differences(evaluation.plan, paper),
        *_iterate_training_differences(evaluation, paper),
        *paper["differences"],
    ]
    return [{"difference": difference} for difference in dict.fromkeys(differences)]
