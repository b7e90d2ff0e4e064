"""Interval plots and bar charts: a row for each category, wrapped into panels if there are many."""

import math
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crosslingo.report.figures.style import (
    COLUMN_WIDTH,
    PAGE_WIDTH,
    Style,
    add_legend,
    assign_styles,
    estimate_label_width,
    truncate_label,
)
from crosslingo.report.study_tables import group_rows, list_unique

PREFERRED_PANEL_HEIGHT = 4.0  # inches
MIN_AXES_WIDTH = 1.0  # inches


def create_panels(
    categories: Sequence[Any], value_label: str, series_count: int
) -> tuple[Figure, list[tuple[Axes, dict[Any, int]]]]:
    """Create axes side by side, each with a mapping from its categories to y positions."""
    row_height = 0.1 + 0.04 * series_count
    label_width = estimate_label_width(categories)
    panel_count = min(
        math.ceil(len(categories) * row_height / PREFERRED_PANEL_HEIGHT),
        int(PAGE_WIDTH / (label_width + MIN_AXES_WIDTH + 0.1)),
    )
    row_count = math.ceil(len(categories) / panel_count)
    batches = list(batched(categories, row_count, strict=False))
    width = COLUMN_WIDTH if len(batches) == 1 and label_width < 1.6 else PAGE_WIDTH
    figure = Figure(figsize=(width, 0.55 + row_count * row_height))
    all_axes = figure.subplots(1, len(batches), sharex=True, squeeze=False)[0]
    panels = []
    for axes, batch in zip(all_axes, batches, strict=True):
        axes.set_yticks(range(len(batch)), map(truncate_label, batch))
        axes.set(ylim=(row_count - 0.5, -0.5), xlabel=value_label)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=max(4, int(2 * (width / len(batches) - label_width))))
        axes.grid(axis="x")
        panels.append((axes, {category: index for index, category in enumerate(batch)}))
    return figure, panels


def plot_intervals(
    table: pl.DataFrame,
    *,
    category: str,
    value: str,
    value_label: str,
    series: str | None = None,
    scale: float = 1,
    styles: Mapping[Any, Style] | None = None,
) -> Figure:
    """Plot each row's `value` with its `low` and `high`. The string arguments name columns."""
    categories = list_unique(table, category)
    groups = group_rows(table, series) if series else {(None,): table}
    styles = styles or assign_styles(name for (name,) in groups)
    groups = {(name,): groups[name,] for name in styles if (name,) in groups}
    offset_count = len(groups) if len(table) > len(categories) else 1
    figure, panels = create_panels(categories, value_label, offset_count)
    handles = {}
    for axes, positions in panels:
        for index, ((name,), group) in enumerate(groups.items()):
            rows = group.filter(pl.col(category).is_in(list(positions)))
            offset = (index % offset_count - (offset_count - 1) / 2) * 0.75 / offset_count
            y = np.array([positions[label] + offset for label in rows[category]])
            x, low, high = (scale * rows[column].to_numpy() for column in (value, "low", "high"))
            axes.hlines(y, low, high, color=styles[name]["color"])
            (handles[name],) = axes.plot(x, y, linestyle="none", **styles[name])
        if offset_count > 1:
            _shade_alternate_rows(axes, len(positions))
    if series:
        add_legend(figure, handles)
    return figure


def _shade_alternate_rows(axes: Axes, row_count: int) -> None:
    edges = np.arange(row_count + 1) - 0.5
    axes.fill_betweenx(
        edges,
        0,
        np.arange(row_count + 1) % 2,
        step="post",
        transform=axes.get_yaxis_transform(),
        color="#f3f3f3",
        linewidth=0,
        zorder=0,
    )


def plot_bars(
    table: pl.DataFrame, *, category: str, value: str, series: str, value_label: str
) -> Figure:
    """Plot a bar for each row's `value`. The first three string arguments name columns."""
    groups = group_rows(table, series)
    styles = assign_styles(groups)
    figure, panels = create_panels(list_unique(table, category), value_label, len(groups) - 1)
    thickness = 0.8 / len(groups)
    handles = {}
    for axes, positions in panels:
        for index, (key, rows) in enumerate(groups.items()):
            values = dict(rows.select(category, value).iter_rows())
            starts = np.arange(len(positions)) - 0.4 + index * thickness
            # One patch for the whole series: `barh` creates one for each bar, and is much slower.
            handles[key[0]] = axes.stairs(
                [length for label in positions for length in (values.get(label, 0), 0)][:-1],
                np.column_stack([starts, starts + thickness]).ravel(),
                orientation="horizontal",
                fill=True,
                linewidth=0,
                color=styles[key]["color"],
            )
    add_legend(figure, handles)
    return figure
