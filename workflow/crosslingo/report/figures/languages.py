"""Figures of scores in each test language."""

from collections.abc import Iterator

import polars as pl

from crosslingo.report.figures.heatmap import ColorScale, plot_heatmap
from crosslingo.report.figures.plots import plot_intervals
from crosslingo.report.figures.style import BLACK, FigureMetadata, Plot, assign_styles
from crosslingo.report.formatting import (
    describe_coverage,
    format_metric_label,
    get_scale,
)
from crosslingo.report.study_tables import StudyTables, group_rows, list_unique

AVERAGE_LABEL = "Average"
MAX_SERIES_COUNT = 4
MAX_LANGUAGES_FOR_ALL_SERIES = 60
EXPOSURE_STYLES = assign_styles(["trained", "held out", "unseen"])
EXPOSURE_MARKERS = frozendict(
    {
        exposure: {"marker": marker, "ms": 2.5, "mfc": fill, "mec": edge, "mew": 0.4}
        for exposure, marker, fill, edge in (
            ("held out", "s", BLACK, "white"),
            ("unseen", "o", "white", BLACK),
        )
    }
)


def plot_scores_by_language(tables: StudyTables, task: str) -> Iterator[Plot]:
    for suite in tables.list_main_suites(task, "same_language_average")[:2]:
        scores = suite.filter_rows(tables["by_language"]).drop_nulls("mean")
        scored_runs = list_unique(scores, "run")
        is_within_language_limit = scores["language"].n_unique() <= MAX_LANGUAGES_FOR_ALL_SERIES
        candidates = [*tables.list_leading_runs(task), *tables.rank_runs(suite)["run"]]
        runs = [run for run in dict.fromkeys(candidates) if run in scored_runs]
        runs = runs[: MAX_SERIES_COUNT if is_within_language_limit else 2]
        if not runs:
            continue
        averages = suite.filter_rows(tables["same_language_average"])
        rows = pl.concat(
            [
                averages.with_columns(language=pl.lit(AVERAGE_LABEL)),
                scores.sort(pl.col("run") != runs[0], -pl.col("mean")),
            ],
            how="diagonal_relaxed",
        ).filter(pl.col("run").is_in(runs))
        figure = plot_intervals(
            rows,
            category="language",
            value="mean",
            value_label=format_metric_label(suite.metric),
            series="run",
            scale=get_scale(suite.metric),
            styles=assign_styles(runs),
        )
        first_label = figure.axes[0].get_yticklabels()[0]
        first_label.set_fontweight("bold" if first_label.get_text() == AVERAGE_LABEL else "normal")
        caption = (
            f"Languages are sorted by the score of {runs[0]}. {AVERAGE_LABEL} is the "
            f"same-language average. {describe_coverage(rows)}"
        )
        if len(runs) < len(scored_runs):
            caption += f" {len(runs)} of {len(scored_runs)} runs are drawn."
        title = suite.format_title("by language")
        name = f"by-language-{task}-{suite.corpus}"
        yield figure, FigureMetadata(name, title, caption, "languages", qualifier=suite.suite)


def plot_language_matrices(tables: StudyTables, task: str) -> Iterator[Plot]:
    is_featured = pl.col("system").is_in(tables.list_featured_systems(task))
    for suite in tables.list_main_suites(task, "same_language_average")[:1]:
        scores = suite.filter_rows(tables["by_language"]).drop_nulls(["mean", "train_on"])
        scores = scores.filter(is_featured, pl.col("train_on").n_unique().over("system") > 1)
        for (system,), rows in group_rows(scores, "system").items():
            figure = plot_heatmap(
                rows,
                row="train_on",
                column="language",
                value="mean",
                axis_labels=("Training corpus", "Test language"),
                color_scale=ColorScale.fit_scores(scores["mean"], suite.metric),
            )
            caption = (
                f"Means over seeds on {suite.description}. All systems share the colour scale."
            )
            title = f"{system}: training corpus against test language"
            name = f"train-language-{task}-{system}"
            yield figure, FigureMetadata(name, title, caption, "languages")


def plot_transfer(tables: StudyTables, task: str) -> Iterator[Plot]:
    rows = tables["transfer"].filter(task=task).drop_nulls("accuracy")
    if rows.is_empty():
        return
    figure = plot_heatmap(
        rows.with_columns(marker="exposure"),
        row="run",
        column="language",
        value="accuracy",
        axis_labels=("", "Language of both texts"),
        color_scale=ColorScale.fit_scores(rows["accuracy"], "accuracy"),
        marker_styles=EXPOSURE_MARKERS,
    )
    caption = "Accuracy on the gold set. A mark shows a language that the run did not train on."
    title = "Accuracy in each language"
    yield figure, FigureMetadata("transfer", title, caption, "languages", qualifier=task)

    for language in list_unique(rows.filter(exposure="held out"), "language"):
        language_rows = rows.filter(language=language).drop_nulls("exposure")
        figure = plot_intervals(
            language_rows,
            category="run",
            value="accuracy",
            value_label=format_metric_label("accuracy"),
            series="exposure",
            scale=100,
            styles=EXPOSURE_STYLES,
        )
        language_name = tables.get_language_name(language)
        caption = f"Accuracy on the gold set in {language_name}. {describe_coverage(language_rows)}"
        name, title = f"transfer-{language}", f"Transfer to {language_name}"
        yield figure, FigureMetadata(name, title, caption, "languages", qualifier=task)
