"""Warnings about the validity of the scores."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.findings.finding import Finding, get_table_id
from crosslingo.report.formatting import (
    Row,
    describe_suite,
    format_count,
    format_list,
    format_names,
    format_score,
)
from crosslingo.report.study_tables import StudyTables

MAX_UNANSWERED_SHARE = 0.05


def list_cautions(tables: StudyTables) -> list[Finding]:
    describers = (
        _describe_unfinished_runs,
        _describe_degenerate_models,
        _describe_unanswered_rows,
        _describe_seed_counts,
        _describe_duplicates,
        _describe_near_duplicates,
        _describe_failed_translations,
        _describe_missing_parts,
    )
    return [finding for describe in describers for finding in describe(tables)]


def _describe_unfinished_runs(tables: StudyTables) -> Iterator[Finding]:
    failed_scores = tables["scores"].filter(status="failed")
    # `scores` also lists each setting of a sweep as a run, and `summary` does not.
    runs = failed_scores.join(tables["summary"], on=["task", "run"], how="semi")["run"]
    if len(runs):
        text = (
            f"A job failed or did not run for {format_names(runs.sort())}. Every mean and "
            "comparison that needs such a job is left out, here and in the tables."
        )
        if runs.is_in(tables["sweeps"]["run"].implode()).any():
            text += " A sweep selects no setting until all of its models are finished."
        yield Finding("Failed runs", text, get_table_id("scores"))


def _describe_degenerate_models(tables: StudyTables) -> Iterator[Finding]:
    model_key = pl.struct("seed", "fold")
    scores = tables["scores"].filter(pl.col("fold").ne_missing("pooled"))
    for status in ("collapsed", "diverged"):
        counts = scores.group_by("task", "run", maintain_order=True).agg(
            affected=model_key.filter(pl.col("status") == status).n_unique(),
            total=model_key.n_unique(),
        )
        runs = [
            f"`{run}` ({affected_count} of {format_count(model_count, 'model')})"
            for _, run, affected_count, model_count in counts.iter_rows()
            if affected_count
        ]
        if runs:
            text = f"{format_list(runs)} {status}. Another learning rate often prevents this."
            yield Finding(f"{status.capitalize()} models", text, get_table_id("scores"))


def _describe_unanswered_rows(tables: StudyTables) -> Iterator[Finding]:
    rows = tables["unanswered"].filter(pl.col("share") > MAX_UNANSWERED_SHARE)
    shares = [
        f"{row['share']:.0%} of {describe_suite(row['corpus'], row['suite'])} by `{row['run']}`"
        for row in rows.sort("share", descending=True).iter_rows(named=True)
    ]
    if shares:
        text = (
            "A row counts as wrong if it is too long for a language model, or if the answer names "
            f"no label. Unanswered: {format_list(shares)}."
        )
        yield Finding("Unanswered rows", text, get_table_id("unanswered"))


def _describe_seed_counts(tables: StudyTables) -> Iterator[Finding]:
    models, evidence = tables["summary"].filter(kind="model"), get_table_id("summary")
    if len(runs := models.filter(seeds=1)["run"]):
        text = (
            f"With one seed, the scores of {format_names(runs)} describe single models, and "
            "training again could change their order. Set `seeds: [0, 1, 2]` to compare methods."
        )
        yield Finding("One seed", text, evidence)
    if len(runs := models.filter(seeds=2)["run"]):
        text = (
            f"Two seeds say little about the training noise of {format_names(runs)}, so even a "
            "large difference can be inconclusive. A third seed helps most."
        )
        yield Finding("Two seeds", text, evidence)


def _find_largest_overlap(tables: StudyTables, count: pl.Expr) -> list[Row]:
    """Return the row of `overlap` in which `count` is the largest share, if it is ever positive."""
    overlap = tables["overlap"].filter(count > 0, pl.col("suite") != "dev")
    return list(overlap.top_k(1, by=count / pl.col("n")).iter_rows(named=True))


def _describe_overlap_row(row: Row, column: str, predicate: str) -> str:
    return (
        f"Of {describe_suite(row['corpus'], row['suite'])}, {row[column]:,} of {row['n']:,} "
        f"{predicate} the training rows of `{row['train_on']}`. No suite has a larger share."
    )


def _describe_duplicates(tables: StudyTables) -> Iterator[Finding]:
    for row in _find_largest_overlap(tables, pl.col("same_example")):
        text = _describe_overlap_row(row, "same_example", "occur in")
        yield Finding("Test rows in training", text, get_table_id("overlap"))


def _describe_near_duplicates(tables: StudyTables) -> Iterator[Finding]:
    for row in _find_largest_overlap(tables, pl.col("near_duplicate") - pl.col("same_example")):
        text = _describe_overlap_row(row, "near_duplicate", "have a near-duplicate in")
        scores = (
            tables.select_system_rows("near_duplicate_scores", row["task"])
            .filter(corpus=row["corpus"], suite=row["suite"], metric=tables.get_metric(row["task"]))
            .drop_nulls("mean")
        )
        for best_row in scores.filter(subset="all").top_k(1, by="mean").to_dicts():
            for other_row in scores.filter(subset="other", run=best_row["run"]).to_dicts():
                text += (
                    f" `{best_row['run']}` scores "
                    f"{format_score(best_row, 'mean', best_row['metric'])} on all "
                    f"rows, and {format_score(other_row, 'mean', best_row['metric'])} without "
                    "near-duplicates."
                )
        yield Finding("Near-duplicates", text, get_table_id("overlap"))


def _describe_failed_translations(tables: StudyTables) -> Iterator[Finding]:
    counts = [
        f"{row['failed']:,} into {tables.get_language_name(row['language'])} for `{row['corpus']}`"
        for row in tables["translation_checks"].filter(pl.col("failed") > 0).iter_rows(named=True)
    ]
    if counts:
        text = f"Texts that failed the checks, whose rows were dropped: {format_list(counts)}."
        yield Finding("Failed translations", text, get_table_id("translation_checks"))


def _describe_missing_parts(tables: StudyTables) -> Iterator[Finding]:
    for row in tables["missing"].drop_nulls("what").iter_rows(named=True):
        text = f"{row['what'].rstrip('.')}. {row['remedy'] or ''}"
        yield Finding("Missing input", text, get_table_id("missing"))
