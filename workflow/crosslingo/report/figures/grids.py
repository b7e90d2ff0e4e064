"""Figures of a crossed suite, whose two texts are in every pair of languages."""

from collections.abc import Iterator

import polars as pl
from matplotlib.figure import Figure

from crosslingo.report.figures.heatmap import ColorScale, plot_heatmap
from crosslingo.report.figures.plots import plot_intervals
from crosslingo.report.figures.style import (
    COLUMN_WIDTH,
    GREY,
    FigureMetadata,
    Plot,
    add_legend,
    get_series_style,
)
from crosslingo.report.formatting import capitalize_first, describe_coverage, format_metric_label
from crosslingo.report.study_tables import StudyTables, group_rows, list_unique

SOURCE_BLEU = 100
MAX_VECTOR_POINTS = 1000


def plot_grids(tables: StudyTables, task: str) -> Iterator[Plot]:
    grids = tables.select_featured_rows("grid_mean", task).drop_nulls("accuracy")
    first_input, second_input = tables.get_input_names(task)
    for (run, attribute), rows in group_rows(grids, "run", "by").items():
        labels = list_unique(rows, "premise", "hypothesis")
        if attribute != "language" and len(labels) == 1:
            continue
        figure = plot_heatmap(
            rows,
            row="premise",
            column="hypothesis",
            value="accuracy",
            axis_labels=(
                capitalize_first(f"{first_input} {attribute}"),
                capitalize_first(f"{second_input} {attribute}"),
            ),
            color_scale=ColorScale.fit_scores(grids["accuracy"], "accuracy"),
            order=labels,
        )
        caption = f"Accuracy of {run} on the gold set. All grids share the colour scale."
        name, title = f"grid-{attribute}-{run}", f"Accuracy by {attribute} pair"
        # The page has an interactive heatmap instead.
        yield figure, FigureMetadata(name, title, caption, None, run, qualifier=task)


def plot_position_effects(tables: StudyTables, task: str) -> Iterator[Plot]:
    effects = tables.select_featured_rows("position", task).drop_nulls("difference")
    first_input, second_input = tables.get_input_names(task)
    for (run,), rows in group_rows(effects, "run").items():
        figure = plot_intervals(
            rows, category="language", value="difference", value_label="Points", scale=100
        )
        for axes in figure.axes:
            axes.axvline(0, color=GREY, linewidth=0.6, zorder=1)
        caption = (
            f"Accuracy of {run} with a language as the {first_input}, minus its accuracy with that "
            f"language as the {second_input}. {describe_coverage(rows)} They are not corrected "
            "for the number of languages."
        )
        name, title = f"position-{run}", "Position effect"
        yield figure, FigureMetadata(name, title, caption, "grid", run, qualifier=task)


def plot_bleu_against_accuracy(tables: StudyTables, task: str) -> Iterator[Plot]:
    source_language = tables.get_provenance("source_language")
    grids = tables.select_featured_rows("grid_mean", task).filter(by="language")
    for (run,), cells in group_rows(grids, "run").items():
        quality = tables["quality_accuracy"].filter(task=task, run=run).drop_nulls("bleu")
        if quality.is_empty():
            continue
        bleu = dict(quality.select("language", "bleu").iter_rows())
        bleu[source_language] = float(SOURCE_BLEU)
        languages = pl.col("premise", "hypothesis")
        points = cells.select(
            bleu=pl.mean_horizontal(
                languages.replace_strict(bleu, default=None), ignore_nulls=False
            ),
            accuracy=100 * pl.col("accuracy"),
            has_source=pl.any_horizontal(languages.eq_missing(source_language)),
        ).drop_nulls()
        if points.is_empty():
            continue
        figure = Figure(figsize=(COLUMN_WIDTH, 2.4))
        axes = figure.add_subplot(
            xlabel="Mean BLEU of the pair's languages", ylabel=format_metric_label("accuracy")
        )
        is_dense = len(points) > MAX_VECTOR_POINTS
        handles = {}
        for (has_source,), rows in group_rows(points.sort("has_source"), "has_source").items():
            label = f"pairs with {source_language}" if has_source else "translated pairs"
            (handles[label],) = axes.plot(
                rows["bleu"],
                rows["accuracy"],
                linestyle="none",
                markersize=1.5 if is_dense else 3,
                alpha=0.75,
                rasterized=is_dense,
                fillstyle="none" if has_source else "full",
                markeredgewidth=0.6 if has_source else 0,
                **get_series_style(has_source),
            )
        axes.grid()
        add_legend(figure, handles)
        caption = (
            f"A point for each language pair of {run}; the source language counts as BLEU "
            f"{SOURCE_BLEU}. Pairs share their languages, so the points are not independent."
        )
        name, title = f"bleu-accuracy-{run}", "BLEU against accuracy"
        yield figure, FigureMetadata(name, title, caption, "grid", run, qualifier=task)
