"""Heatmaps, from a few annotated cells to 200 languages on each axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Self

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crosslingo.report.figures.style import (
    BLACK,
    COLORMAP,
    COLUMN_WIDTH,
    GREY,
    LABEL_FONT_SIZE,
    LIGHT_GREY,
    MIN_FONT_SIZE,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    POINTS_PER_INCH,
    Style,
    add_legend,
    estimate_label_width,
    truncate_label,
)
from crosslingo.report.formatting import format_metric_label, get_scale
from crosslingo.report.study_tables import list_unique

# Lengths in inches.
AXIS_MARGIN, COLORBAR_WIDTH, MIN_AXES_HEIGHT = 0.4, 0.6, 0.95
ANNOTATED_CELL_WIDTH, ANNOTATED_CELL_HEIGHT = 0.25, 0.13
LABEL_PITCH = LABEL_FONT_SIZE / POINTS_PER_INCH
STAGGERED_LABEL_PITCH = MIN_FONT_SIZE / POINTS_PER_INCH / 2
MAX_ANNOTATED_CELLS = 900
MIN_SCORE_RANGE = 0.1  # A narrower color scale would make noise look like a pattern.


@dataclass(frozen=True)
class ColorScale:
    """Maps values to colors. Comparable heatmaps share one instance."""

    label: str
    minimum: float
    maximum: float
    decimals: int
    factor: int = 1

    @classmethod
    def fit_scores(cls, scores: pl.Series, metric: str) -> Self:
        factor = get_scale(metric)
        minimum, maximum = np.nanmin(scores.to_numpy()), np.nanmax(scores.to_numpy())
        padding = max(0, MIN_SCORE_RANGE - (maximum - minimum))
        padded_maximum = min(1, maximum + padding / 2)
        minimum, maximum = minimum - padding + (padded_maximum - maximum), padded_maximum
        decimals = 1 if factor == 100 else 2
        return cls(
            format_metric_label(metric), factor * minimum, factor * maximum, decimals, factor
        )

    @classmethod
    def fit_counts(cls, counts: pl.Series, label: str) -> Self:
        values = counts.to_numpy()
        # A uniform distribution gets the middle color.
        return cls(label, 0, max(values.max(), 2 * values.mean()), decimals=0)

    def format_value(self, value: float) -> str:
        return f"{value:z.{0 if value >= 99.95 else self.decimals}f}".replace("-", "−")


@dataclass(frozen=True)
class Layout:
    """A matrix with many more columns than rows is wrapped into panels, one below the other."""

    width: float
    panel_columns: int
    cell_width: float
    cell_height: float
    panel_margin: float


def _compute_layout(rows: Sequence[Any], columns: Sequence[Any]) -> Layout:
    side_margin = AXIS_MARGIN + estimate_label_width(rows) + COLORBAR_WIDTH
    is_narrow = side_margin + 0.3 * len(columns) <= COLUMN_WIDTH
    axes_width = (COLUMN_WIDTH if is_narrow else PAGE_WIDTH) - side_margin
    column_label_width = estimate_label_width(columns)
    panel_count = 1
    if len(columns) > 2 * len(rows):
        panel_height = len(rows) * ANNOTATED_CELL_HEIGHT + column_label_width + 0.15
        panel_count = min(
            math.ceil(len(columns) / int(axes_width / ANNOTATED_CELL_WIDTH)),
            max(1, int(PAGE_HEIGHT / panel_height)),
        )
    panel_columns = math.ceil(len(columns) / panel_count)
    # Beyond a page's capacity the figure grows, so that no label is below MIN_FONT_SIZE.
    cell_width = max(axes_width / panel_columns, STAGGERED_LABEL_PITCH)
    if cell_width < LABEL_PITCH:
        panel_margin = 2 * column_label_width + 0.15
    else:
        panel_margin = 0.15 + (column_label_width if column_label_width > cell_width else 0.05)
    available_height = (PAGE_HEIGHT - AXIS_MARGIN) / panel_count - panel_margin
    cell_height = min(
        max(cell_width, LABEL_PITCH), 0.3 if len(rows) < 20 else 0.2, available_height / len(rows)
    )
    if len(rows) == len(columns):
        cell_height = min(cell_height, cell_width)
    if cell_height < LABEL_PITCH:
        side_margin += estimate_label_width(rows) * (cell_width == STAGGERED_LABEL_PITCH)
    return Layout(
        round(side_margin + cell_width * panel_columns, 2),
        panel_columns,
        cell_width,
        max(cell_height, STAGGERED_LABEL_PITCH, MIN_AXES_HEIGHT / len(rows) / panel_count),
        panel_margin,
    )


def plot_heatmap(
    table: pl.DataFrame,
    *,
    row: str,
    column: str,
    value: str,
    axis_labels: tuple[str, str],
    color_scale: ColorScale,
    order: Sequence[Any] | None = None,
    marker_styles: Mapping[str, Style] = frozendict(),
) -> Figure:
    """Plot `value` by `row` and `column`, which name columns of `table`.

    `axis_labels` are for the y and x axes. `order` lists the labels of both axes of a square
    matrix. A cell is marked if its value in the column `marker` is a key of `marker_styles`.
    """
    rows, columns = order or list_unique(table, row), order or list_unique(table, column)
    y, x = (
        table[name].replace_strict(labels, range(len(labels))).to_numpy()
        for name, labels in ((row, rows), (column, columns))
    )
    matrix = np.full((len(rows), len(columns)), np.nan)
    matrix[y, x] = color_scale.factor * table[value].to_numpy()

    layout = _compute_layout(rows, columns)
    batches = list(batched(range(len(columns)), layout.panel_columns, strict=False))
    panel_height = len(rows) * layout.cell_height
    height = len(batches) * (panel_height + layout.panel_margin) + 0.25
    figure = Figure(figsize=(layout.width, height))
    all_axes = figure.subplots(len(batches), squeeze=False)[:, 0]
    handles = {}
    for axes, indices in zip(all_axes, batches, strict=True):
        cells = matrix[:, indices]
        mesh = axes.pcolormesh(
            np.arange(len(indices) + 1) - 0.5,
            np.arange(len(rows) + 1) - 0.5,
            cells,
            cmap=colormaps[COLORMAP].with_extremes(bad=LIGHT_GREY),
            norm=Normalize(color_scale.minimum, color_scale.maximum),
            rasterized=matrix.size > MAX_ANNOTATED_CELLS,
        )
        axes.set(xlim=(-0.5, layout.panel_columns - 0.5), ylim=(len(rows) - 0.5, -0.5))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        _label_axis(axes.xaxis, [columns[index] for index in indices], layout.cell_width)
        _label_axis(axes.yaxis, rows, layout.cell_height)
        if matrix.size <= MAX_ANNOTATED_CELLS:
            _annotate_cells(axes, cells, color_scale, layout)
        for name, style in marker_styles.items():
            is_marked = table["marker"].eq_missing(name).to_numpy() & np.isin(x, indices)
            if is_marked.any():
                coordinates = x[is_marked] - indices[0] + 0.38, y[is_marked] - 0.3
                (handles[name],) = axes.plot(*coordinates, linestyle="none", **style)
    all_axes[len(batches) // 2].set_ylabel(axis_labels[0])
    all_axes[-1].set_xlabel(axis_labels[1])
    colorbar_height = min(len(batches) * panel_height, 2.5)
    colorbar = figure.colorbar(
        mesh,
        ax=all_axes,
        label=color_scale.label,
        shrink=colorbar_height / (len(batches) * panel_height),
        aspect=colorbar_height / 0.1,
        pad=0.02,
        ticks=MaxNLocator(5, integer=not color_scale.decimals, steps=[1, 2, 5, 10]),
    )
    colorbar.ax.spines[:].set_visible(False)
    if handles:
        add_legend(figure, handles)
    return figure


def _label_axis(axis: Axis, values: Sequence[Any], pitch: float) -> None:
    """Label positions that are `pitch` inches apart, rotating or staggering to avoid overlap."""
    labels = [truncate_label(value) for value in values]
    if isinstance(axis, XAxis) and estimate_label_width(labels) + 0.03 > pitch:
        angle = 45 if pitch > 0.16 else 90
        axis.set_tick_params(which="both", labelrotation=angle, labelrotation_mode="xtick")
    if pitch >= LABEL_PITCH:
        axis.set_ticks(range(len(labels)), labels)
        return
    axis.set_tick_params(
        which="both", labelsize=MIN_FONT_SIZE, pad=1, width=0.3, color=GREY, length=2
    )
    label_width = estimate_label_width(labels, MIN_FONT_SIZE) * POINTS_PER_INCH
    axis.set_tick_params(which="minor", length=7 + label_width)
    axis.set_ticks(range(0, len(labels), 2), labels[::2])
    axis.set_ticks(range(1, len(labels), 2), labels[1::2], minor=True)


def _annotate_cells(axes: Axes, cells: np.ndarray, color_scale: ColorScale, layout: Layout) -> None:
    """Write each value in its cell, unless that needs a font below MIN_FONT_SIZE."""
    character_count = len(color_scale.format_value(color_scale.maximum))
    character_count = max(character_count, 4 if color_scale.decimals else 1)
    font_size = min(
        (layout.cell_width * POINTS_PER_INCH - 2) / (character_count * 0.56),
        layout.cell_height * POINTS_PER_INCH - 1,
        8,
    )
    if font_size < MIN_FONT_SIZE:
        return
    dark_threshold = color_scale.minimum + 0.6 * (color_scale.maximum - color_scale.minimum)
    for (y, x), value in np.ndenumerate(cells):
        if not np.isnan(value):
            axes.text(
                x,
                y,
                color_scale.format_value(value),
                color="white" if value > dark_threshold else BLACK,
                size=font_size,
                ha="center",
                va="center_baseline",
                in_layout=False,
            )
