"""Findings about categories, minimal pairs and annotators."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.findings.finding import (
    Finding,
    describe_interval,
    describe_missing_effect,
    get_table_id,
)
from crosslingo.report.formatting import (
    METRIC_NAMES,
    format_count,
    format_list,
    format_number,
    format_score,
)
from crosslingo.report.study_tables import IS_BASELINE, StudyTables, Suite

LOWEST_CATEGORY_COUNT = 3


def _find_best_run(tables: StudyTables, suite: Suite) -> str | None:
    """Return the best run on `suite`, unless all of its models collapsed or diverged."""
    best = tables.rank_runs(suite).remove(IS_BASELINE).head(1)
    return next(iter(best.remove(pl.col("failed") == pl.col("models"))["run"]), None)


def describe_categories(tables: StudyTables, task: str) -> Iterator[Finding]:
    for suite in tables.list_main_suites(task, "phenomena")[:1]:
        run = _find_best_run(tables, suite)
        categories = suite.filter_rows(tables["phenomena"]).filter(
            pl.col("run").is_in([run] if run else []), by="category"
        )
        rows = categories.drop_nulls(["score", "low", "high"]).sort("score").to_dicts()
        if not rows or rows[0]["score"] == rows[-1]["score"]:
            continue
        *descriptions, highest = (
            f"“{row['value']}” at {format_score(row, 'score', suite.metric)}"
            for row in [*(row for row in rows if row["score"] < rows[-1]["score"]), rows[-1]]
        )
        text = (
            f"On {suite.description}, the {METRIC_NAMES[suite.metric]} of `{run}` is lowest on "
            f"{format_list(descriptions[:LOWEST_CATEGORY_COUNT])}, and highest on {highest}. "
        )
        if rows[0]["high"] >= rows[-1]["low"]:
            text += "Even the lowest and highest intervals overlap, so the order may be chance."
        else:
            text += "The order is not tested."
        yield Finding("Categories", text, f"phenomena-{task}", details=describe_interval(rows[0]))


def describe_minimal_pairs(tables: StudyTables, task: str) -> Iterator[Finding]:
    for suite in tables.list_main_suites(task, "minimal_pairs"):
        totals = suite.filter_rows(tables["minimal_pairs"]).filter(
            ~IS_BASELINE, pl.col("category").is_null()
        )
        for best_row in totals.drop_nulls(["accuracy", "n"]).top_k(1, by="accuracy").to_dicts():
            text = (
                f"`{best_row['run']}` prefers the acceptable sentence in "
                f"{format_score(best_row, 'accuracy', 'accuracy')} of the "
                f"{format_count(best_row['n'], 'minimal pair')} of `{suite.corpus}`"
                f"{', the most apart from the controls' if len(totals) > 1 else ''}. Chance is 50%."
            )
            yield Finding(
                "Minimal pairs", text, f"phenomena-{task}", details=describe_interval(best_row)
            )


def describe_annotators(tables: StudyTables, task: str) -> Iterator[Finding]:
    for suite in tables.list_main_suites(task, "human_agreement"):
        annotators = suite.filter_rows(tables["human_agreement"]).drop_nulls("mcc")
        mean_agreement = annotators.filter((pl.col("annotator") == "mean") | (pl.len() == 1))
        if mean_agreement.is_empty():
            continue
        text = (
            f"On {suite.description}, an annotator's MCC against the labels averages "
            f"{format_number(mean_agreement['mcc'][0], 'mcc')}."
        )
        details = ""
        is_best_run = pl.col("run").eq_missing(_find_best_run(tables, suite))
        gaps = suite.filter_rows(tables["annotator_gap"]).drop_nulls("difference")
        for gap in gaps.filter(is_best_run, pl.col("category").is_null()).to_dicts():
            text += (
                f" The MCC of `{gap['run']}` minus the annotators', on the same rows, is "
                f"{format_score(gap, 'difference', 'mcc')}."
            )
            details = describe_interval(gap)
        tests = suite.filter_rows(tables["annotator_gap_variation"]).filter(is_best_run)
        for conclusion in tests["conclusion"]:
            if conclusion == "different":
                text += " The gap differs between categories."
            else:
                text += " " + describe_missing_effect([conclusion], "whether it varies by category")
        yield Finding("Annotators", text, get_table_id("human_agreement"), details=details)
