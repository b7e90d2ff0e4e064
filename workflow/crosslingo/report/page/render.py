"""Render the page's template, with everything that it shows embedded."""

import io
import json
import re
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image

from crosslingo.files import write_text
from crosslingo.report import formatting
from crosslingo.report.figures.style import DPI, FigureMetadata
from crosslingo.report.findings import cautions, comparisons, design, details
from crosslingo.report.findings.finding import get_table_id
from crosslingo.report.page import contents, paper_tables, resource_tables, score_tables
from crosslingo.report.page.glossary import Glossary
from crosslingo.report.page.grid_viewer import build_grid_data
from crosslingo.report.page.html_tables import build_plain_table, encode_data_uri
from crosslingo.report.study_tables import StudyTables, group_rows, list_unique

DISPLAY_DPI = 135  # A figure is displayed somewhat larger than it prints.
EMBEDDED_DPI = 200
TEMPLATE_FUNCTIONS = (
    build_grid_data,
    build_plain_table,
    cautions.list_cautions,
    comparisons.describe_best_run,
    comparisons.describe_declared_comparisons,
    contents.group_tables_by_topic,
    contents.list_embedded_subjects,
    contents.sample_errors,
    design.describe_design,
    details.list_details,
    encode_data_uri,
    get_table_id,
    group_rows,
    list_unique,
    paper_tables.build_published_tables,
    paper_tables.build_typeset_tables,
    resource_tables.build_corpus_tables,
    resource_tables.build_cost_tables,
    score_tables.build_comparison_tables,
    score_tables.build_language_tables,
    score_tables.build_minimal_pair_tables,
    score_tables.build_phenomenon_tables,
    score_tables.build_score_tables,
)


def write_page(results_directory: Path) -> None:
    """Write `report.html` from `tables/` and `figures/`."""
    tables = StudyTables.load_directory(results_directory / "tables")
    captions = json.loads((results_directory / "figures" / "captions.json").read_bytes())
    figures = {f"figures/{entry['name']}.png": FigureMetadata(**entry) for entry in captions}
    table_paths = [
        f"tables/{name}.parquet" for name in (tables.get_provenance("tables") or "").split()
    ]
    missing_files = [
        path
        for path in ["tables/provenance.parquet", *table_paths, *figures]
        if not (results_directory / path).exists()
    ]
    present_figures = [figure for path, figure in figures.items() if path not in missing_files]
    environment = _create_environment()
    environment.globals.update(
        tables=tables,
        tasks=dict(tables["tasks"].select("task", "title").iter_rows()),
        figures=present_figures,
        embed_figure=partial(_embed_figure, results_directory),
        read_table_file=partial(_read_table_file, results_directory),
        missing_files=list(dict.fromkeys(missing_files)),
        glossary=Glossary(),
    )
    write_text(results_directory / "report.html", environment.get_template("report.html").render())


def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("crosslingo.report.page", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(mark_up_names=_mark_up_names, detect_direction=_detect_direction)
    environment.globals.update({function.__name__: function for function in TEMPLATE_FUNCTIONS})
    environment.globals.update(formatting=formatting)
    return environment


def _read_table_file(results_directory: Path, file_name: str) -> str | None:
    path = results_directory / "tables" / file_name
    return path.read_text(encoding="utf-8") if path.exists() else None


def _embed_figure(results_directory: Path, figure: FigureMetadata) -> dict[str, Any]:
    """Return the attributes of an `img` element that holds a downscaled copy of `figure`."""
    with Image.open(results_directory / "figures" / f"{figure.name}.png") as image:
        inches = [pixel_count / DPI for pixel_count in image.size]
        width, height = (round(length * EMBEDDED_DPI) for length in inches)
        downscaled = image.convert("RGB").resize((width, height), Image.Resampling.HAMMING)
    buffer = io.BytesIO()
    downscaled.save(buffer, "webp", quality=80, method=1)
    width, height = (round(length * DISPLAY_DPI) for length in inches)
    return {
        "src": encode_data_uri(buffer.getvalue(), "image/webp"),
        "width": width,
        "height": height,
    }


def _mark_up_names(text: str) -> Markup:
    """Escape `text`, and set each name between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _detect_direction(text: str) -> str:
    """Return the majority direction of `text`; `dir="auto"` uses only its first letter."""
    if text.isascii():
        return "ltr"
    counts = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if counts["R"] + counts["AL"] > counts["L"] else "ltr"
