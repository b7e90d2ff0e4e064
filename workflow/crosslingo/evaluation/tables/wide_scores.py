"""Means with runs as rows and suites or languages as columns, also typeset for a paper."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import polars as pl

from crosslingo.evaluation.columns import METRIC_NAMES
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.table import Column, Pivot, Row, Topic, declare_table
from crosslingo.evaluation.tables.comparisons import compute_comparisons
from crosslingo.evaluation.tables.languages import (
    compute_by_language,
    compute_same_language_average,
)
from crosslingo.evaluation.tables.minimal_pairs import compute_minimal_pairs
from crosslingo.evaluation.tables.scores import compute_summary
from crosslingo.evaluation.typesetting import CELL_COLUMNS, FAILED_MARK, WRITERS
from crosslingo.study.plan import GOLD

AVERAGE = "same-language average"
PIVOT = Pivot(index="run", on="column", values="mean")


def _name_rows(evaluation: Evaluation, task: str) -> dict[str, str]:
    summary = compute_summary(evaluation).filter(task=task)
    failed_runs = set(summary.filter(pl.col("failed") > 0)["run"])
    return {run: run + FAILED_MARK * (run in failed_runs) for run in summary["run"]}


def _name_suite(corpus: str, suite: str) -> str:
    return GOLD if corpus == suite == GOLD else f"{corpus} {suite}"


def _describe_metric(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name[0].upper() + name[1:] + (" (times 100)" if metric == "mcc" else " (%)")


def _list_outperformed_runs(evaluation: Evaluation, run: RunPredictions, metric: str) -> list[str]:
    differences = compute_comparisons(evaluation).filter(
        task=run.task, corpus=run.corpus, suite=run.suite, metric=metric, conclusion="different"
    )
    return [
        *differences.filter(pl.col("difference") > 0, run_a=run.run)["run_b"],
        *differences.filter(pl.col("difference") < 0, run_b=run.run)["run_a"],
    ]


def _iterate_suite_cells(
    evaluation: Evaluation, run: RunPredictions, metric: str, header: str, column: str
) -> Iterator[Row]:
    """Yield the score on the suite, then its same-language average or its minimal pairs."""
    keys = {"task": run.task, "run": run.run, "corpus": run.corpus, "suite": run.suite}
    is_crossed = run in evaluation.crossed_runs
    yield {
        **(estimate_mean(run.replicates[metric], metric) if run.seeds else {}),
        "column": column,
        "header": f"{header}, all language pairs" if is_crossed else header,
        "outperformed_runs": _list_outperformed_runs(evaluation, run, metric),
    }
    if is_crossed:
        averages = compute_same_language_average(evaluation).filter(**keys, metric=metric)
        for average in averages.iter_rows(named=True):
            yield average | {"column": f"{column} {AVERAGE}", "header": f"{header}, {AVERAGE}"}
    if metric == "accuracy":
        pair_scores = compute_minimal_pairs(evaluation).filter(pl.col("category").is_null(), **keys)
        for score in pair_scores.iter_rows(named=True):
            name = f"{header} minimal pairs"
            yield score | {"column": name, "header": name, "mean": score["accuracy"]}


@declare_table(
    "<task>_by_suite",
    title="Scores by suite",
    topic=Topic.SCORES,
    row="run",
    description=(
        "The leading metric, and accuracy. A run with a collapsed, diverged or failed model is "
        "marked `(failed)`. The LaTeX file is a table for a paper."
    ),
    columns=CELL_COLUMNS | {"column": Column(str, "and the mean on each suite")},
    pivot=PIVOT,
    writers=WRITERS,
)
def compute_wide_by_suite(evaluation: Evaluation) -> Iterator[Row]:
    for task, runs in group_by(evaluation.runs, lambda run: run.task).items():
        metrics = dict.fromkeys([runs[0].metrics[0], "accuracy"])
        row_names = _name_rows(evaluation, task)
        suite_counts = Counter(corpus for corpus, _ in {(run.corpus, run.suite) for run in runs})
        for metric, run in product(metrics, runs):
            suite_name = _name_suite(run.corpus, run.suite)
            header = suite_name if suite_counts[run.corpus] > 1 else run.corpus
            column = f"{header} {metric}" if len(metrics) > 1 else suite_name
            for cell in _iterate_suite_cells(evaluation, run, metric, header, column):
                outperformed_names = map(row_names.get, cell.get("outperformed_runs", ()))
                yield (
                    cell
                    | run.keys
                    | {
                        "run": row_names[run.run],
                        "block": metric,
                        "subject": f"{_describe_metric(metric)} of each system on each test set.",
                        "outperformed_runs": "\n".join(filter(None, outperformed_names)) or None,
                    }
                )


def _is_multilingual(run: RunPredictions) -> bool:
    """Whether the suite has several languages, and is not a random mixture of language pairs."""
    samples = run.rows.by_language.values()
    return len(samples) > 1 and (run.corpus == GOLD or sum(map(len, samples)) == run.row_count)


@declare_table(
    "<task>_by_language",
    title="Scores by language, side by side",
    topic=Topic.LANGUAGES,
    row="run",
    description=(
        "The leading metric on each suite with several languages. The LaTeX file is a table for a "
        "paper."
    ),
    columns=CELL_COLUMNS
    | {"column": Column(str, "and the mean in each language of each suite, with their `average`")},
    pivot=PIVOT,
    writers=WRITERS,
)
def compute_wide_by_language(evaluation: Evaluation) -> Iterator[Row]:
    averages = compute_same_language_average(evaluation).with_columns(language=pl.lit("average"))
    scores = pl.concat([compute_by_language(evaluation), averages], how="diagonal")
    runs = filter(_is_multilingual, evaluation.scored_runs)
    suites = {(run.task, run.corpus, run.suite): run.metrics[0] for run in runs}
    for (task, corpus, suite), metric in suites.items():
        suite_name, row_names = _name_suite(corpus, suite), _name_rows(evaluation, task)
        subject = (
            f"{_describe_metric(metric)} of each system in each language of {suite_name}. The "
            "average gives every language the same weight."
        )
        for cell in scores.filter(task=task, corpus=corpus, suite=suite, metric=metric).to_dicts():
            yield cell | {
                "run": row_names[cell["run"]],
                "column": f"{suite_name} {cell['language']}",
                "header": cell["language"],
                "block": suite_name,
                "subject": subject,
            }
