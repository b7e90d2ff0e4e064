"""Findings about which system is best, and the answers to the declared comparisons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from crosslingo.report.findings.finding import Finding, describe_interval, state_comparison
from crosslingo.report.formatting import (
    METRIC_NAMES,
    Row,
    describe_suite,
    format_count,
    format_list,
    format_points,
    format_score,
)
from crosslingo.report.study_tables import IS_BASELINE, StudyTables, Suite

SHORT_ANSWERS = frozendict(different="No", equivalent="No")


def describe_declared_comparisons(tables: StudyTables, task: str) -> Iterator[Finding]:
    for row in tables.declared_comparisons.filter(task=task).iter_rows(named=True):
        title = row["description"] or f"`{row['run_a']}` against `{row['run_b']}`"
        suite_description = describe_suite(row["corpus"], row["suite"])
        yield state_comparison(title, row, row["metric"], suite_description, f"comparisons-{task}")


def describe_best_run(tables: StudyTables, suite: Suite) -> Iterator[Finding]:
    """Yield the best run on `suite`, then its comparisons with the runner-up and a control."""
    ranking, evidence = tables.rank_runs(suite), f"scores-{suite.task}"
    systems = ranking.remove(IS_BASELINE).to_dicts()
    if not systems:
        text = f"No system other than a control has a score on {suite.description}."
        yield Finding("Which system scores highest?", text, evidence)
        return
    best_row = systems[0]
    metric_name, score = METRIC_NAMES[suite.metric], format_score(best_row, "mean", suite.metric)
    if len(systems) == 1:
        title = "How well does it do?"
        text = f"`{best_row['run']}` has {metric_name} {score} on {suite.description}."
    else:
        is_first = ranking["run"][0] == best_row["run"]
        title = f"Which system scores highest{'' if is_first else ', apart from the controls'}?"
        text = f"`{best_row['run']}`, with {metric_name} {score} on {suite.description}."
    details = (
        f"{describe_interval(best_row)} {_describe_other_leaders(tables, suite, best_row['run'])}"
    )
    yield Finding(
        title, text, evidence, details=details, confounds=_describe_failed_models(best_row)
    )

    if len(systems) > 1:
        yield _compare_runs(tables, suite, "Is it better than the runner-up?", best_row, systems[1])
    # A run is tested against the controls that were fitted on its own training corpus.
    controls = ranking.filter(kind="control").sort(
        pl.col("train_on").ne_missing(best_row["train_on"]), maintain_order=True
    )
    for control in controls.head(1).iter_rows(named=True):
        yield _compare_runs(
            tables,
            suite,
            "Is it better than a control trained on the same corpus?",
            best_row,
            control,
        )


def _describe_other_leaders(tables: StudyTables, suite: Suite, best_run: str) -> str:
    """Name the runs that score higher than `best_run` on the task's other main suites."""
    descriptions = defaultdict(list)
    for other_suite in tables.list_main_suites(suite.task):
        for run in tables.rank_runs(other_suite).remove(IS_BASELINE)["run"].head(1):
            descriptions[run].append(other_suite.description)
    return " ".join(
        f"`{run}` is highest on {format_list(suites)}."
        for run, suites in descriptions.items()
        if run != best_run
    )


def _describe_failed_models(run: Row) -> str | None:
    if not run["failed"]:
        return None
    models = format_count(run["models"], "model")
    return f"{run['failed']} of {models} of `{run['run']}` collapsed or diverged."


def _compare_runs(
    tables: StudyTables, suite: Suite, title: str, best_row: Row, other_row: Row
) -> Finding:
    runs = [best_row["run"], other_row["run"]]
    comparisons = suite.filter_rows(tables["comparisons"]).filter(
        pl.col("run_a").is_in(runs), pl.col("run_b").is_in(runs)
    )
    if comparisons.is_empty():
        score_difference = best_row["mean"] - other_row["mean"]
        text = (
            f"Not tested. It scored {format_points(score_difference, suite.metric)} "
            f"{'below' if score_difference < 0 else 'above'} "
            f"`{other_row['run']}` on {suite.description}."
        )
        details = "To test it, add this pair to the study's `comparisons`."
        finding = Finding(title, text, f"scores-{suite.task}", details=details)
    else:
        row, evidence = comparisons.row(0, named=True), f"comparisons-{suite.task}"
        finding = state_comparison(title, row, suite.metric, suite.description, evidence)
        is_ahead = (best_row["mean"] > other_row["mean"]) and row["conclusion"] == "different"
        answer = "Yes" if is_ahead else SHORT_ANSWERS.get(row["conclusion"], "Not certain")
        finding = replace(finding, text=f"{answer}. {finding.text}")
        if row["family"] == "declared":  # The page states its details once, with its question.
            finding = replace(finding, details="", confounds=None)
    confounds = filter(None, [finding.confounds, _describe_failed_models(other_row)])
    return replace(finding, confounds=" ".join(confounds) or None)
