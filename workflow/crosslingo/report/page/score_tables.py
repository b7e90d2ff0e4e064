"""Scores and comparisons, arranged for reading: pivoted, in percent, and with intervals."""

from collections.abc import Iterator
from itertools import batched

import polars as pl

from crosslingo.report.findings.finding import describe_interval, reverse_comparison
from crosslingo.report.formatting import (
    ALL_PAIRS_LABEL,
    CONCLUSION_NAMES,
    KIND_NAMES,
    METRIC_NAMES,
    SLICE_NAMES,
    Row,
    describe_coverage,
    format_interval,
    format_metric_label,
    format_number,
    format_suite,
)
from crosslingo.report.page.html_tables import Cell, HtmlTable, get_row_limit
from crosslingo.report.study_tables import (
    IS_BASELINE,
    StudyTables,
    Suite,
    group_rows,
    list_unique,
)
from crosslingo.tables.display import format_value

MAX_SCORE_COLUMNS = 6  # A wider table is split, so that it fits a printed page.
MAX_TABLE_PARTS = 3
FAMILY_TITLES = frozendict(
    declared="Declared comparisons",
    implied="Comparisons that the design implies",
    control="Comparisons with controls",
)


def _build_score_cell(row: Row | None, column: str, metric: str, is_bold: bool = False) -> Cell:
    if row is None:
        return Cell(is_numeric=True)
    warning = ""
    if row.get("failed"):
        warning = f"{row['failed']} of {row['models']} failed"
        if row["mean_without_failed"] is not None:
            warning += f"; others {format_number(row['mean_without_failed'], metric)}"
    if row[column] is None:
        return Cell("–", warning=warning, is_numeric=True)
    text, interval = format_number(row[column], metric), format_interval(row, metric)
    return Cell(text, interval, warning, is_numeric=True, is_bold=is_bold)


def _pivot_scores(
    title: str,
    source: str,
    scores: pl.DataFrame,
    *,
    index: str,
    on: str,
    value: str,
    metric: str,
    index_heading: str | None = None,
) -> Iterator[HtmlTable]:
    """Yield a row for each `index` and a column for each `on`, split into MAX_SCORE_COLUMNS.

    The columns `note` and `is_best` of `scores`, if present, annotate an index and a score.
    """
    labels = list_unique(scores, index)
    columns = list_unique(scores, on)
    parts = list(batched(columns, MAX_SCORE_COLUMNS, strict=False))[:MAX_TABLE_PARTS]
    shown_labels = labels[: get_row_limit(MAX_SCORE_COLUMNS)]
    for part_index, part in enumerate(parts):
        rows = scores.filter(pl.col(on).is_in(part), pl.col(index).is_in(shown_labels)).to_dicts()
        cells = {(row[index], row[on]): row for row in rows}
        notes = {row[index]: row.get("note") or "" for row in rows}
        body = []
        for label in filter(notes.__contains__, shown_labels):
            matches = [cells.get((label, column)) for column in part]
            body.append(
                [
                    Cell(label, notes[label]),
                    *(
                        _build_score_cell(row, value, metric, bool(row and row.get("is_best")))
                        for row in matches
                    ),
                ]
            )
        start = part_index * MAX_SCORE_COLUMNS
        suffix = f", columns {start + 1} to {start + len(part)} of {len(columns)}"
        header = [Cell(index_heading or index), *(Cell(name, is_numeric=True) for name in part)]
        row_count = len(labels) if len(labels) > len(shown_labels) else 0
        footnote = describe_coverage(scores, "In brackets")
        yield HtmlTable(
            title + suffix * (len(parts) > 1), source, header, body, row_count, footnote
        )


def build_score_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    """Yield the leading metric with a row for each run, best first, and a column for each suite."""
    suites = [suite for suite in tables.suites if suite.task == task]
    if not suites:
        return
    summary = tables["summary"].filter(task=task, metric=suites[0].metric)
    scores = pl.concat(
        suite.filter_rows(summary)
        .with_columns(suite_name=pl.lit(suite.name), is_best=pl.col("mean") == pl.max("mean"))
        .sort(IS_BASELINE, -pl.col("mean"), nulls_last=True, maintain_order=True)
        for suite in suites
    )
    kind_names = {**KIND_NAMES, "model": ""}
    yield from _pivot_scores(
        format_metric_label(suites[0].metric),
        "summary",
        scores.with_columns(note=pl.col("kind").replace(kind_names)),
        index="run",
        on="suite_name",
        value="mean",
        metric=suites[0].metric,
    )


def _select_runs(tables: StudyTables, suite: Suite, scores: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows of MAX_SCORE_COLUMNS runs: the leading ones, any annotators, then the best."""
    scored_runs = list_unique(scores, "run")
    humans = [
        run for run in list_unique(scores.filter(kind="human"), "run") if run.endswith("mean")
    ]
    candidates = [
        *tables.list_leading_runs(suite.task)[: MAX_SCORE_COLUMNS - 1],
        *humans,
        *tables.rank_runs(suite)["run"],
        *scored_runs,
    ]
    runs = [run for run in dict.fromkeys(candidates) if run in scored_runs][:MAX_SCORE_COLUMNS]
    return scores.join(
        pl.DataFrame({"run": runs}, {"run": str}), on="run", maintain_order="right_left"
    )


def build_language_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    for suite in tables.list_main_suites(task, "same_language_average"):
        averages = suite.filter_rows(tables["same_language_average"])
        scores = suite.filter_rows(tables["by_language"])
        language_names = {
            code: tables.get_language_name(code) for code in list_unique(scores, "language")
        }
        rows = pl.concat(
            [
                averages.with_columns(language=pl.lit("Same-language average")),
                scores.with_columns(note=pl.col("language").replace(language_names)),
            ],
            how="diagonal_relaxed",
        )
        yield from _pivot_scores(
            f"{format_metric_label(suite.metric)} by language on {suite.description}",
            "by_language",
            _select_runs(tables, suite, rows),
            index="language",
            on="run",
            value="mean",
            metric=suite.metric,
        )


def build_phenomenon_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    for suite in tables.list_main_suites(task, "phenomena"):
        slices = _select_runs(tables, suite, suite.filter_rows(tables["phenomena"]))
        for (slice_key,), rows in group_rows(slices, "by").items():
            yield from _pivot_scores(
                f"{format_metric_label(suite.metric)} by {SLICE_NAMES[slice_key]} "
                f"on {suite.description}",
                "phenomena",
                rows.with_columns(note=pl.format("n = {}", pl.max("n").over("value"))),
                index="value",
                on="run",
                value="score",
                metric=suite.metric,
                index_heading=SLICE_NAMES[slice_key],
            )


def build_minimal_pair_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    for suite in tables.list_main_suites(task, "minimal_pairs"):
        scores = _select_runs(tables, suite, suite.filter_rows(tables["minimal_pairs"]))
        yield from _pivot_scores(
            f"{format_metric_label('accuracy')} on the minimal pairs of `{suite.corpus}`",
            "minimal_pairs",
            scores.with_columns(pl.col("category").fill_null(ALL_PAIRS_LABEL)),
            index="category",
            on="run",
            value="accuracy",
            metric="accuracy",
        )


def build_comparison_tables(tables: StudyTables, task: str) -> Iterator[HtmlTable]:
    """Yield a table for each family of comparisons, with the higher run of a pair first."""
    header = [
        *map(Cell, ("higher", "lower", "suite")),
        *(Cell(name, is_numeric=True) for name in ("difference", "corrected p")),
        Cell("conclusion"),
    ]
    comparisons = tables["comparisons"].filter(task=task)
    for (family, metric), rows in group_rows(comparisons, "family", "metric").items():
        title = f"{FAMILY_TITLES.get(family, 'Comparisons')} ({METRIC_NAMES[metric]})"
        body = [*map(_build_comparison_row, rows.head(get_row_limit(len(header))).to_dicts())]
        yield HtmlTable(title, "comparisons", header, body, len(rows))


def _build_comparison_row(comparison: Row) -> list[Cell]:
    if (comparison["difference"] or 0) < 0:
        comparison = reverse_comparison(comparison)
    conclusion = comparison["conclusion"]
    # With one seed, the p-value is about two models, and readers would apply it to the methods.
    p_value = None if conclusion == "insufficient_seeds" else comparison["p_holm"]
    return [
        Cell(comparison["run_a"]),
        Cell(comparison["run_b"]),
        Cell(format_suite(comparison["corpus"], suite) if (suite := comparison["suite"]) else ""),
        _build_score_cell(comparison, "difference", comparison["metric"]),
        Cell(format_value(p_value, "p_holm"), is_numeric=True),
        Cell(
            CONCLUSION_NAMES.get(conclusion, ""),
            note=describe_interval(comparison),
            warning=(comparison["confounds"] or "").replace("`", ""),
            is_bold=conclusion in ("different", "equivalent"),
        ),
    ]
