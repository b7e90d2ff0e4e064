"""Paired tests between runs that were scored on the same rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.run_pairs import (
    RunPair,
    drop_repeated_pairs,
    iterate_control_pairs,
    iterate_corpus_pairs,
    iterate_declared_pairs,
    iterate_leading_pair,
    iterate_system_pairs,
)
from crosslingo.evaluation.significance import (
    TEST_COLUMNS,
    PairedTest,
    compare_runs,
    conclude_family,
)
from crosslingo.evaluation.table import Column, Row, Topic, declare_table


def _compare_pair(evaluation: Evaluation, pair: RunPair, **columns: Any) -> PairedTest:
    metric, groups = pair[0].metrics[0], pair[0].rows.all_rows.groups
    replicates = {run: run.replicates[metric] for run in pair}
    return compare_runs(evaluation, replicates, groups, metric=metric, **columns)


def _iterate_declared_rows(
    evaluation: Evaluation, task: str, suites: Sequence[list[RunPredictions]]
) -> Iterator[Row]:
    """A comparison whose run failed, or is not installed, keeps a row without a difference."""
    pairs = group_by(
        (entry for runs in suites for entry in iterate_declared_pairs(evaluation, runs)),
        lambda entry: entry[0],
    )
    tests, unscored_rows = [], []
    for comparison in dict.fromkeys(evaluation.plan.study.sections[task].comparisons):
        columns = comparison.model_dump(include={"description", "equivalence_margin"})
        columns["family"] = "declared"
        tests += [
            _compare_pair(evaluation, pair, **columns) for _, pair in pairs.get(comparison, ())
        ]
        if comparison not in pairs:
            unscored_rows.append(
                columns
                | dict(zip(("run_a", "run_b"), comparison.systems, strict=True))
                | {"task": task, "corpus": comparison.corpus, "conclusion": "inconclusive"}
                | {"metric": evaluation.plan.sections[task].task.metrics[0]}
            )
    yield from conclude_family(tests)
    yield from unscored_rows


def _iterate_implied_rows(evaluation: Evaluation, runs: list[RunPredictions]) -> Iterator[Row]:
    systems = [run for run in runs if run.kind != "control"]
    pairs = list(iterate_leading_pair(systems))
    if not evaluation.plan.study.sections[runs[0].task].comparisons:
        pairs += [*iterate_corpus_pairs(evaluation, systems), *iterate_system_pairs(systems)]
    declared_pairs = [pair for _, pair in iterate_declared_pairs(evaluation, runs)]
    for family, family_pairs in {"implied": pairs, "control": iterate_control_pairs(runs)}.items():
        yield from conclude_family(
            _compare_pair(evaluation, pair, family=family)
            for pair in drop_repeated_pairs(family_pairs, declared_pairs)
        )


@declare_table(
    "comparisons",
    title="Comparisons of runs",
    topic=Topic.COMPARISONS,
    row="compared pair of runs, and suite",
    description="Paired tests on the leading metric. Read `conclusion` first.",
    columns=define_columns(
        "task corpus suite metric run_a run_b",
        TEST_COLUMNS,
        "family description equivalence_margin confounds",
        difference=Column(float, "The score of `run_a` minus that of `run_b`."),
        seeds=Column(int, "The smaller of the two runs' numbers of seeds."),
        family=Column(
            str,
            "The tests that are corrected together: a task's `declared` comparisons; or, on one "
            "suite, those `implied` by the study's design, or those against a `control`.",
        ),
        description=Column(str, "The question, as the study states it."),
        equivalence_margin=Column(float, "The largest difference that does not matter."),
    ),
)
def compute_comparisons(evaluation: Evaluation) -> Iterator[Row]:
    runs_by_suite = group_by(evaluation.scored_runs, lambda run: (run.task, run.corpus, run.suite))
    for task in evaluation.plan.sections:
        suites = [runs for runs in runs_by_suite.values() if runs[0].task == task]
        yield from _iterate_declared_rows(evaluation, task, suites)
        for runs in suites:
            yield from _iterate_implied_rows(evaluation, runs)
