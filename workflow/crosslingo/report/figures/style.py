"""Shared figure definitions: metadata, page dimensions, and text and series styles."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.3, 7.0, 9.0  # inches
POINTS_PER_INCH = 72
LABEL_FONT_SIZE, MIN_FONT_SIZE = 7, 6  # points
CHARACTER_WIDTH = 0.6  # mean, as a fraction of the font size
MAX_LABEL_LENGTH = 52
DPI = 300

BLACK, GREY, LIGHT_GREY = "#1a1a1a", "#777777", "#e4e4e4"
# Okabe and Ito's palette. Each series also has its own marker, for greyscale printing.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", GREY)
MARKERS = "os^vPXp<>h"
COLORMAP = "YlGnBu"  # monotonic in lightness, for greyscale printing and color blindness

type Style = Mapping[str, Any]

HUMAN_STYLE = frozendict(color=BLACK, marker="D", markerfacecolor="white")
CONTROL_STYLE = frozendict(color=GREY, marker="o", markerfacecolor="white")

RC_PARAMS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": LABEL_FONT_SIZE,
    "ytick.labelsize": LABEL_FONT_SIZE,
    "legend.fontsize": LABEL_FONT_SIZE,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": LIGHT_GREY,
    "grid.linewidth": 0.5,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.8,
    "lines.markeredgewidth": 0.7,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # Publishers reject Type 3 fonts.
    "savefig.dpi": DPI,
}


@dataclass(frozen=True)
class FigureMetadata:
    """Describes `<name>.png` and `<name>.pdf`, for `captions.json` and the page."""

    name: str
    title: str
    caption: str
    section: str | None  # The section of the page that embeds it, if any.
    subject: str | None = None  # The run or corpus, for a figure that is drawn once for each.
    qualifier: str = ""  # Appended to `name` if an earlier figure has that name.
    task: str | None = None


type Plot = tuple[Figure, FigureMetadata]


def get_series_style(index: int) -> Style:
    return {"color": COLORS[index % len(COLORS)], "marker": MARKERS[index % len(MARKERS)]}


def assign_styles(names: Iterable[Any]) -> dict[Any, Style]:
    return {name: get_series_style(index) for index, name in enumerate(names)}


def truncate_label(value: object) -> str:
    """Elide the middle of a long label, because names usually differ at the start or the end."""
    text = " ".join(str(value).split())
    half_length = MAX_LABEL_LENGTH // 2
    if len(text) <= MAX_LABEL_LENGTH:
        return text
    return f"{text[: half_length - 1]}…{text[-half_length:]}"


def estimate_label_width(labels: Iterable[Any], font_size: float = LABEL_FONT_SIZE) -> float:
    """Estimate the widest label in inches, which is much faster than measuring it."""
    max_length = max(len(truncate_label(label)) for label in labels)
    return max_length * CHARACTER_WIDTH * font_size / POINTS_PER_INCH


def add_legend(figure: Figure, handles: Mapping[Any, Artist]) -> None:
    """Add a legend above the axes, and increase the figure's height by the legend's."""
    labels = [truncate_label(label) for label in handles]
    width, height = figure.get_size_inches()
    column_count = max(1, int(width / (estimate_label_width(labels) + 0.35)))
    figure.legend(handles.values(), labels, loc="outside upper center", ncols=column_count)
    figure.set_figheight(height + 0.15 * math.ceil(len(labels) / column_count))
