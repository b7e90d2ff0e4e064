"""Figures of training: loss and dev score by epoch."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crosslingo.report.figures.style import (
    BLACK,
    COLUMN_WIDTH,
    FigureMetadata,
    Plot,
    add_legend,
    get_series_style,
)
from crosslingo.report.formatting import format_metric_label, get_scale
from crosslingo.report.study_tables import StudyTables, group_rows, list_unique


def plot_learning_curves(tables: StudyTables, task: str) -> Iterator[Plot]:
    metric = tables.get_metric(task)
    scale = get_scale(metric)
    curves = tables.select_featured_rows("learning_curves", task).drop_nulls("epoch")
    for (run,), rows in group_rows(curves, "run").items():
        figure = Figure(figsize=(COLUMN_WIDTH, 2.7))
        loss_axes, dev_axes = figure.subplots(2, sharex=True)
        handles = {}
        for index, ((setting,), models) in enumerate(group_rows(rows, "setting").items()):
            style = {**get_series_style(index), "markersize": 2.5, "alpha": 0.85}
            for model in group_rows(models, "seed", "fold").values():
                loss_axes.plot(model["epoch"], model["loss"].to_numpy(), **style)
                dev_scores = scale * model["dev_score"].to_numpy()
                (handles[setting],) = dev_axes.plot(model["epoch"], dev_scores, **style)
        if len(handles) == 1:
            handles.clear()
        selected_epochs = rows.filter("chosen")
        (handles["selected epoch"],) = dev_axes.plot(
            selected_epochs["epoch"],
            scale * selected_epochs["dev_score"].to_numpy(),
            "o",
            markersize=6.5,
            markerfacecolor="none",
            color=BLACK,
        )
        epochs = list_unique(rows, "epoch")
        loss_axes.set(ylabel="Training loss")
        dev_axes.set(
            xlabel="Epoch",
            ylabel=f"{format_metric_label(metric)}\non dev",
            xlim=(min(epochs) - 0.3, max(epochs) + 0.3),
        )
        dev_axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        for axes in (loss_axes, dev_axes):
            axes.grid(axis="y")
            axes.margins(y=0.1)
        figure.align_ylabels()
        add_legend(figure, handles)
        caption = "A line for each setting, seed and fold."
        name, title = f"curves-{task}-{run}", f"Training of {run}"
        yield figure, FigureMetadata(name, title, caption, "training", run)
