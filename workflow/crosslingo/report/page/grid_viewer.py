"""The data of the page's interactive heatmap, which `grid_viewer.js` reads."""

import base64
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import to_hex

from crosslingo.report.figures.style import COLORMAP
from crosslingo.report.study_tables import IS_BASELINE, StudyTables, group_rows, list_unique

CELL_FIELDS = ("accuracy", "low", "high", "n")
MAX_CELL_COUNT = 80_000  # About 1.7 MB of the page.
COLOR_STOP_COUNT = 17


def build_grid_data(tables: StudyTables, task: str) -> dict[str, Any] | None:
    """Pack each run's grid by language, family and script. None if `task` has no grid."""
    grids = tables["grid_mean"].filter(task=task).drop_nulls("accuracy")
    if grids.is_empty():
        return None
    scored_runs = list_unique(grids.sort(IS_BASELINE, maintain_order=True), "run")
    leading_runs = [run for run in tables.list_leading_runs(task) if run in scored_runs]
    run_limit = max(2, MAX_CELL_COUNT * len(scored_runs) // len(grids))
    runs = list(dict.fromkeys([*leading_runs, *scored_runs]))[:run_limit]
    grids = grids.filter(pl.col("run").is_in(runs))
    views = {}
    for (attribute,), cells in group_rows(grids, "by").items():
        labels = list_unique(cells, "premise", "hypothesis")
        views[attribute] = {
            "labels": labels,
            "names": [*map(tables.get_language_name, labels)]
            if attribute == "language"
            else labels,
            "cells": [_pack_cells(cells.filter(run=run), labels) for run in runs],
        }
    return {
        "runs": runs,
        "runCount": len(scored_runs),
        "inputs": tables.get_input_names(task),
        "views": views,
        "range": [100 * bound for bound in (min(grids["accuracy"]), max(grids["accuracy"]))],
        "colors": {"accuracy": _list_colors(COLORMAP), "difference": _list_colors("PuOr")},
    }


def _pack_cells(cells: pl.DataFrame, labels: list[str]) -> str:
    """Encode CELL_FIELDS as float32 in row-major order, unrounded, with NaN for null."""
    matrix = np.full((len(labels), len(labels), len(CELL_FIELDS)), np.nan, dtype="<f4")
    row_indices, column_indices = (
        cells[name].replace_strict(labels, range(len(labels)), return_dtype=pl.Int64).to_numpy()
        for name in ("premise", "hypothesis")
    )
    matrix[row_indices, column_indices] = cells.select(CELL_FIELDS).to_numpy()
    return base64.b64encode(matrix.tobytes()).decode()


def _list_colors(colormap_name: str) -> list[str]:
    return [
        to_hex(color) for color in colormaps[colormap_name](np.linspace(0, 1, COLOR_STOP_COUNT))
    ]
