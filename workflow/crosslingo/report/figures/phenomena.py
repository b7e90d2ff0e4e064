"""Figures of scores on slices of a suite: categories, sub-types, lengths and minimal pairs."""

from collections.abc import Iterator

import polars as pl
from matplotlib.figure import Figure

from crosslingo.report.figures.plots import plot_intervals
from crosslingo.report.figures.style import (
    COLUMN_WIDTH,
    GREY,
    HUMAN_STYLE,
    FigureMetadata,
    Plot,
    Style,
    add_legend,
    assign_styles,
)
from crosslingo.report.formatting import (
    ALL_PAIRS_LABEL,
    SLICE_NAMES,
    describe_coverage,
    format_metric_label,
    get_scale,
)
from crosslingo.report.study_tables import (
    IS_BASELINE,
    StudyTables,
    Suite,
    group_rows,
    list_unique,
)

MAX_SLICES = 30
MAX_PARADIGMS = 70  # BLiMP has 67.
MAX_SERIES_COUNT = 5


def _assign_run_styles(tables: StudyTables, task: str, rows: pl.DataFrame) -> dict[str, Style]:
    """Select up to MAX_SERIES_COUNT runs of `rows`, leading runs first, and the annotators."""
    systems = list_unique(rows.remove(IS_BASELINE), "run")
    runs = dict.fromkeys(
        run for run in [*tables.list_leading_runs(task), *systems] if run in systems
    )
    styles = assign_styles(list(runs)[:MAX_SERIES_COUNT])
    if "kind" in rows:
        humans = list_unique(rows.filter(kind="human"), "run")
        styles |= {run: HUMAN_STYLE for run in humans if len(humans) == 1 or run.endswith("mean")}
    return styles


def keep_largest_slices(
    rows: pl.DataFrame, name: str, size: str, limit: int
) -> tuple[pl.DataFrame, str]:
    """Keep the `limit` values of column `name` with the largest `size`, with a caption suffix."""
    values = list_unique(
        rows.sort(size, descending=True, nulls_last=True, maintain_order=True), name
    )
    if len(values) <= limit:
        return rows, ""
    suffix = f" Only the {limit} largest of {len(values):,} are drawn."
    return rows.filter(pl.col(name).is_in(values[:limit])), suffix


def plot_phenomena(tables: StudyTables, task: str) -> Iterator[Plot]:
    for suite in tables.list_main_suites(task, "phenomena"):
        slices = suite.filter_rows(tables["phenomena"])
        styles = _assign_run_styles(tables, task, slices)
        slices = slices.filter(pl.col("run").is_in(list(styles)))
        for (slice_column,), rows in group_rows(slices, "by").items():
            if rows["score"].count() and rows["value"].n_unique() > 1:
                yield _plot_slices(tables, suite, slice_column, rows, styles)
        categories = slices.filter(~IS_BASELINE, by="category").drop_nulls(["score", "n"])
        if categories["value"].n_unique() > 1:
            yield _plot_score_against_size(suite, categories, styles)


def _plot_slices(
    tables: StudyTables,
    suite: Suite,
    slice_column: str,
    slices: pl.DataFrame,
    styles: dict[str, Style],
) -> Plot:
    rows, caption_suffix = keep_largest_slices(slices, "value", "n", MAX_SLICES)
    scale = get_scale(suite.metric)
    figure = plot_intervals(
        rows,
        category="value",
        value="score",
        value_label=format_metric_label(suite.metric),
        series="run",
        scale=scale,
        styles=styles,
    )
    for run, mean in tables.rank_runs(suite).select("run", "mean").iter_rows():
        for axes in figure.axes if run in styles else ():
            axes.axvline(scale * mean, color=styles[run]["color"], ls="--", lw=0.6, zorder=1)
    caption = f"A dashed line is a run's score on the whole suite. {describe_coverage(rows)}"
    if rows["score"].has_nulls():
        caption += " A slice has no point where its score is undefined."
    title = suite.format_title(f"by {SLICE_NAMES[slice_column]}")
    return figure, FigureMetadata(
        f"{suite.metric}-by-{slice_column}",
        title,
        caption + caption_suffix,
        "phenomena",
        qualifier=suite.name,
    )


def _plot_score_against_size(
    suite: Suite, categories: pl.DataFrame, styles: dict[str, Style]
) -> Plot:
    figure = Figure(figsize=(COLUMN_WIDTH, 2.3))
    axes = figure.add_subplot(
        xlabel="Test rows in the category", ylabel=format_metric_label(suite.metric)
    )
    handles = {}
    for (run,), rows in group_rows(categories, "run").items():
        scores = get_scale(suite.metric) * rows["score"]
        (handles[run],) = axes.plot(rows["n"], scores, linestyle="none", alpha=0.85, **styles[run])
    axes.grid()
    axes.locator_params(axis="x", integer=True, nbins=6)
    add_legend(figure, handles)
    title = suite.format_title("against category size")
    caption = "A point for each run and category."
    name = f"{suite.metric}-by-size"
    return figure, FigureMetadata(name, title, caption, "phenomena", qualifier=suite.name)


def plot_minimal_pairs(tables: StudyTables, task: str) -> Iterator[Plot]:
    for suite in tables.list_main_suites(task, "minimal_pairs"):
        scores = suite.filter_rows(tables["minimal_pairs"]).drop_nulls("accuracy")
        styles = _assign_run_styles(tables, task, scores)
        if not styles:
            continue
        scores = (
            scores.filter(pl.col("run").is_in(list(styles)))
            .sort(pl.col("category").is_not_null(), maintain_order=True)
            .with_columns(pl.col("category").fill_null(ALL_PAIRS_LABEL))
        )
        rows, caption_suffix = keep_largest_slices(scores, "category", "n", MAX_PARADIGMS)
        figure = plot_intervals(
            rows,
            category="category",
            value="accuracy",
            value_label=format_metric_label("accuracy"),
            series="run",
            scale=100,
            styles=styles,
        )
        for axes in figure.axes:
            axes.axvline(50, color=GREY, linestyle="--", linewidth=0.6, zorder=1)
        caption = (
            "The share of minimal pairs in which a run prefers the acceptable sentence. The dashed "
            f"line is chance. {describe_coverage(rows)}{caption_suffix}"
        )
        name, title = f"minimal-pairs-{suite.corpus}", f"Minimal pairs of `{suite.corpus}`"
        yield figure, FigureMetadata(name, title, caption, "phenomena", qualifier=task)
