"""Write every figure for which the tables have rows."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain, count
from pathlib import Path

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from crosslingo.files import write_atomically, write_text
from crosslingo.report.figures import corpora, grids, languages, phenomena, scores, training
from crosslingo.report.figures.style import RC_PARAMS, FigureMetadata, Plot
from crosslingo.report.study_tables import StudyTables, list_unique

TASK_PLOTTERS = (
    scores.plot_scores,
    scores.plot_comparisons,
    scores.plot_corpus_matrices,
    scores.plot_size_curves,
    languages.plot_scores_by_language,
    languages.plot_language_matrices,
    languages.plot_transfer,
    grids.plot_grids,
    grids.plot_position_effects,
    grids.plot_bleu_against_accuracy,
    phenomena.plot_minimal_pairs,
    phenomena.plot_phenomena,
    corpora.plot_language_distributions,
    corpora.plot_category_shares,
    training.plot_learning_curves,
)
DEFAULT_FONT = "DejaVu Sans"  # Bundled with matplotlib, so figures are the same on every machine.
LABEL_COLUMNS = frozendict(
    summary=("run", "corpus"),
    phenomena=("value",),
    corpus_statistics=("value",),
    minimal_pairs=("category",),
)
MAX_NAME_LENGTH = 150


def write_figures(results_directory: Path) -> None:
    """Replace `figures/` with a PNG and a PDF of each figure, and `captions.json`."""
    tables = StudyTables.load_directory(results_directory / "tables")
    output_directory = results_directory / "figures"
    shutil.rmtree(output_directory, ignore_errors=True)
    entries: list[FigureMetadata] = []
    with matplotlib.style.context(["default", RC_PARAMS, {"font.family": _select_fonts(tables)}]):
        for figure, metadata in generate_plots(tables):
            name = _get_unique_name(metadata, {entry.name.lower() for entry in entries})
            _save_figure(figure, output_directory, name)
            entries.append(replace(metadata, name=name))
    write_text(output_directory / "captions.json", json.dumps([*map(asdict, entries)], indent=1))


def generate_plots(tables: StudyTables) -> Iterator[Plot]:
    for task in tables["tasks"]["task"]:
        for plotter in TASK_PLOTTERS:
            for figure, metadata in plotter(tables, task):
                yield figure, replace(metadata, task=task)
    yield from corpora.plot_translation_quality(tables)


def _get_unique_name(metadata: FigureMetadata, used_names: set[str]) -> str:
    """Return a safe file name that is not in `used_names`, even on a case-insensitive disk."""
    name, qualified_name = (
        re.sub(r"[^\w-]", "_", text)[:MAX_NAME_LENGTH]
        for text in (metadata.name, f"{metadata.name}-{metadata.qualifier}".removesuffix("-"))
    )
    candidates = chain([name, qualified_name], (f"{name}-{index}" for index in count(2)))
    return next(candidate for candidate in candidates if candidate.lower() not in used_names)


def _save_figure(figure: Figure, output_directory: Path, name: str) -> None:
    # An engine attached to the figure would draw it twice for each format.
    ConstrainedLayoutEngine().execute(figure)
    with write_atomically(output_directory / f"{name}.png") as temporary_path:
        figure.savefig(temporary_path, format="png", pil_kwargs={"compress_level": 3})
    with write_atomically(output_directory / f"{name}.pdf") as temporary_path:
        figure.savefig(temporary_path, format="pdf", metadata={"CreationDate": None})


def _select_fonts(tables: StudyTables) -> list[str]:
    """List DEFAULT_FONT, then installed fonts for the characters of labels that it lacks."""
    missing_code_points = {
        ord(character)
        for name, columns in LABEL_COLUMNS.items()
        for label in list_unique(tables[name], *columns)
        for character in label.strip()
    } - font_manager.get_font(font_manager.findfont(DEFAULT_FONT)).get_charmap().keys()
    families = [DEFAULT_FONT]
    installed_fonts = font_manager.fontManager.ttflist
    for font in sorted(installed_fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing_code_points or font.weight != 400 or "Last Resort" in font.name:
            continue
        charmap = font_manager.get_font(font.fname).get_charmap()
        if covered_code_points := missing_code_points & charmap.keys():
            families.append(font.name)
            missing_code_points -= covered_code_points
    return families
