"""Figures of whole suites: scores, comparisons, training against test corpus, and size curves."""

from collections.abc import Iterator

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from crosslingo.report.figures.heatmap import ColorScale, plot_heatmap
from crosslingo.report.figures.plots import plot_intervals
from crosslingo.report.figures.style import (
    BLACK,
    COLUMN_WIDTH,
    CONTROL_STYLE,
    LABEL_FONT_SIZE,
    LIGHT_GREY,
    FigureMetadata,
    Plot,
    add_legend,
    assign_styles,
    get_series_style,
)
from crosslingo.report.formatting import (
    CONCLUSION_NAMES,
    KIND_NAMES,
    METRIC_NAMES,
    describe_coverage,
    format_count,
    format_list,
    format_metric_label,
    format_number,
    get_scale,
)
from crosslingo.report.study_tables import (
    IS_BASELINE,
    MAX_MAIN_SUITES,
    StudyTables,
    group_rows,
    list_unique,
)

MAX_PLOTTED_RUNS = 12
MAX_CURVES = 6
KIND_STYLES = frozendict(
    {name: get_series_style(index) for index, name in enumerate(KIND_NAMES.values())}
    | {KIND_NAMES["control"]: CONTROL_STYLE}
)
SIZE_LABELS = frozendict(train_size="Training rows", num_fewshot="Examples in the prompt")


def plot_scores(tables: StudyTables, task: str) -> Iterator[Plot]:
    for index, suite in enumerate(tables.list_main_suites(task)):
        ranking = tables.rank_runs(suite)
        if ranking.is_empty():
            continue
        runs = [
            *tables.list_leading_runs(task),
            *ranking.remove(IS_BASELINE)["run"].head(MAX_PLOTTED_RUNS),
            # The best run of each kind of control.
            *ranking.filter(IS_BASELINE).unique("encoder", keep="first")["run"],
        ]
        rows = ranking.filter(pl.col("run").is_in(runs))
        figure = plot_intervals(
            rows.with_columns(
                pl.col("kind").replace(dict(KIND_NAMES)),
                run=pl.when(pl.col("failed") > 0).then(pl.col("run") + " †").otherwise("run"),
            ),
            category="run",
            value="mean",
            value_label=format_metric_label(suite.metric),
            series="kind",
            scale=get_scale(suite.metric),
            styles=KIND_STYLES,
        )
        _add_value_labels(figure, [format_number(mean, suite.metric) for mean in rows["mean"]])
        caption = f"Higher is better. {describe_coverage(rows)}"
        if len(rows) < len(ranking):
            caption += f" It omits {format_count(len(ranking) - len(rows), 'other run')}."
        if rows["failed"].sum():
            caption += " † The run has collapsed or diverged models."
        unscored_runs = suite.filter_rows(tables["summary"]).filter(pl.col("mean").is_null())
        if not unscored_runs.is_empty():
            caption += f" Left out for lack of a score: {format_list(unscored_runs['run'])}."
        yield (
            figure,
            FigureMetadata(
                f"scores-{task}-{suite.corpus}-{suite.metric}",
                suite.format_title(),
                caption,
                "scores" if index else "summary",
                qualifier=suite.suite,
            ),
        )


def _add_value_labels(figure: Figure, labels: list[str]) -> None:
    """Write one of `labels` to the right of each row of an interval plot."""
    remaining_labels = iter(labels)
    for axes in figure.axes:
        for y, label in zip(axes.get_yticks(), remaining_labels, strict=False):
            transform = axes.get_yaxis_transform()
            axes.text(1.03, y, label, transform=transform, size=LABEL_FONT_SIZE, va="center")


def plot_comparisons(tables: StudyTables, task: str) -> Iterator[Plot]:
    comparisons = tables.declared_comparisons.filter(task=task).drop_nulls("difference")
    for (metric,), rows in group_rows(comparisons, "metric").items():
        scale = get_scale(metric)
        figure = plot_intervals(
            rows.with_columns(
                pl.col("conclusion").replace(dict(CONCLUSION_NAMES)).fill_null("not tested"),
                label=pl.format("{}. {} − {}", pl.row_index() + 1, "run_a", "run_b"),
            ),
            category="label",
            value="difference",
            value_label=f"Difference in {METRIC_NAMES[metric]}{' (points)' * (scale == 100)}",
            series="conclusion",
            scale=scale,
            styles=assign_styles([*CONCLUSION_NAMES.values(), "not tested"]),
        )
        margins = iter(rows["equivalence_margin"])
        for axes in figure.axes:
            axes.axvline(0, color=BLACK, linewidth=0.6, zorder=1)
            for y, margin in zip(axes.get_yticks(), margins, strict=False):
                if margin:
                    axes.barh(y, 2 * scale * margin, left=-scale * margin, color=LIGHT_GREY)
        caption = f"The first run's score minus the second's. {describe_coverage(rows)}"
        if rows["equivalence_margin"].count():
            caption += " A grey band spans the equivalence margin."
        title = "Declared comparisons"
        yield figure, FigureMetadata(f"comparisons-{task}", title, caption, "comparisons")


def plot_corpus_matrices(tables: StudyTables, task: str) -> Iterator[Plot]:
    metric = tables.get_metric(task)
    systems = tables["systems"].filter(task=task).select("run", "system")
    corpora = list_unique(tables["corpora"].filter(task=task), "corpus")
    corpus_indices = {corpus: index for index, corpus in enumerate(corpora)}
    scores = (
        tables["summary"]
        .filter(pl.col("suite") != "mismatched", task=task, metric=metric)
        .drop_nulls(["mean", "train_on"])
        .drop("system", strict=False)
        .join(systems, on="run", maintain_order="left")
        .filter(pl.col("system").is_in(tables.list_featured_systems(task)))
        # Both axes in the study's order, so that each diagonal cell has one corpus.
        .sort(pl.col("train_on", "corpus").replace_strict(corpus_indices, default=len(corpora)))
    )
    matrices = {
        system: rows
        for (system,), rows in group_rows(scores, "system").items()
        if rows["train_on"].n_unique() > 1 and rows["corpus"].n_unique() > 1
    }
    if not matrices:
        return
    color_scale = ColorScale.fit_scores(pl.concat(matrices.values())["mean"], metric)
    for system, rows in matrices.items():
        figure = plot_heatmap(
            rows,
            row="train_on",
            column="corpus",
            value="mean",
            axis_labels=("Training corpus", "Test corpus"),
            color_scale=color_scale,
        )
        caption = (
            "Means over seeds. A grey cell was not scored. All systems share the colour scale."
        )
        title = f"{system}: training corpus against test corpus"
        yield figure, FigureMetadata(f"train-test-{task}-{system}", title, caption, "scores")


def plot_size_curves(tables: StudyTables, task: str) -> Iterator[Plot]:
    points = tables["size_curves"].filter(task=task).drop_nulls(["size", "mean"]).sort("size")
    for size_key in SIZE_LABELS:
        curve_points = points.filter(by=size_key)
        suites = [suite for suite in tables.suites if len(suite.filter_rows(curve_points))]
        for suite in suites[:MAX_MAIN_SUITES]:
            rows = suite.filter_rows(curve_points)
            figure, curve_count = _plot_curves(rows, SIZE_LABELS[size_key], suite.metric)
            caption = f"Means over seeds. {describe_coverage(rows, 'Bands')}"
            if curve_count > MAX_CURVES:
                caption += f" The best {MAX_CURVES} of {curve_count} curves are drawn."
            name = f"{size_key.replace('_', '-')}-{task}-{suite.corpus}"
            title = (
                f"{SIZE_LABELS[size_key]} against {METRIC_NAMES[suite.metric]} "
                f"on {suite.description}"
            )
            yield figure, FigureMetadata(name, title, caption, "size", qualifier=suite.suite)


def _plot_curves(points: pl.DataFrame, size_label: str, metric: str) -> tuple[Figure, int]:
    """Plot the best MAX_CURVES curves. Return the figure and the number of curves in `points`."""
    has_families = points["family"].n_unique() > 1
    label = pl.concat_str("system", *["family"] * has_families, separator="/", ignore_nulls=True)
    points = points.with_columns(label=label)
    labels = list_unique(points.sort(IS_BASELINE, -pl.col("mean")), "label")
    figure = Figure(figsize=(COLUMN_WIDTH, 2.2))
    axes = figure.add_subplot(xlabel=size_label, ylabel=format_metric_label(metric))
    handles = {}
    for name, style in assign_styles(labels[:MAX_CURVES]).items():
        rows = points.filter(label=name)
        mean, low, high = (
            get_scale(metric) * rows[key].to_numpy() for key in ("mean", "low", "high")
        )
        axes.fill_between(rows["size"], low, high, color=style["color"], alpha=0.15, linewidth=0)
        linestyle = ":" if rows["kind"][0] == "control" else "-"
        (handles[name],) = axes.plot(rows["size"], mean, linestyle=linestyle, **style)
    sizes = list_unique(points, "size")
    if sizes[0] > 0:
        axes.set_xscale("log")
    elif len(sizes) > 1:
        axes.set_xscale("symlog", linthresh=sizes[1], linscale=0.3)
    tick_sizes = sizes[:: -(-len(sizes) // 7)]
    axes.set_xticks(tick_sizes, [f"{size:,}" for size in tick_sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()
    add_legend(figure, handles)
    return figure, len(labels)
