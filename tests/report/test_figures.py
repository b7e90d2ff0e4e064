import json
import re
import shutil
import subprocess
from itertools import combinations, product

import matplotlib.style
import polars as pl
import pytest
from example_tables import (
    LANGUAGES,
    MARKUP,
    build_study,
    build_table,
    build_task_table,
    nullify_floats,
    write_tables,
)
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import fontManager
from PIL import Image

from crosslingo.report.figures import grids, languages, phenomena, scores
from crosslingo.report.figures.draw import generate_plots, write_figures
from crosslingo.report.figures.style import RC_PARAMS
from crosslingo.report.study_tables import StudyTables

GOLD_SUITE = {"task": "nli", "corpus": "gold", "suite": "gold", "metric": "accuracy"}


@pytest.fixture(autouse=True)
def apply_style():
    with matplotlib.style.context(RC_PARAMS):
        yield


def draw_first_figure(plotter, tables):
    figure, _ = next(plotter(StudyTables(tables), tables["tasks"]["task"][0]))
    figure.set_layout_engine("constrained")
    FigureCanvasAgg(figure).draw()
    return figure


def build_grids(codes, **accuracies):
    """Build one grid for each run in `accuracies`, a function of the two languages."""
    cells = [
        {"run": run, "premise": pair[0], "hypothesis": pair[1], "accuracy": get_accuracy(*pair)}
        for run, get_accuracy in accuracies.items()
        for pair in product(codes, repeat=2)
    ]
    return {
        "tasks": build_task_table("nli"),
        "systems": build_table("systems", *({"run": run} for run in accuracies), task="nli"),
        "grid_mean": build_table("grid_mean", *cells, task="nli", by="language"),
    }


def write_category_figure(label, results_directory):
    row = {"task": "acceptability", "corpus": "a", "by": "category", "value": label, "share": 1.0}
    tables = {"corpus_statistics": build_table("corpus_statistics", row)}
    write_tables(tables | {"tasks": build_task_table("acceptability")}, results_directory)
    write_figures(results_directory)
    return results_directory / "figures/category-shares.pdf"


def count_overlaps(texts):
    boxes = [text.get_window_extent().padded(-0.5) for text in texts]
    return sum(first_box.overlaps(second_box) for first_box, second_box in combinations(boxes, 2))


def list_texts(labels):
    return [label.get_text() for label in labels]


def run_command(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_every_kind_of_figure_is_written_at_a_papers_width(tmp_path):
    tables = build_study("nli", "classification", "acceptability", encoder_count=1)
    # These rows would only repeat a kind of figure.
    for name in ("grid_mean", "position", "learning_curves"):
        tables[name] = tables[name].filter(run="minilm/mixed", task="nli")
    tables["pair_distribution"] = tables["pair_distribution"].filter(split="train")
    write_tables(tables, tmp_path)
    write_figures(tmp_path)
    figure_names = {
        entry["name"] for entry in json.loads((tmp_path / "figures/captions.json").read_text())
    }
    run_figures = ("grid-language", "grid-family", "grid-script", "position", "bleu-accuracy")
    documented_names = {
        *(f"{prefix}-minilm_mixed" for prefix in run_figures),
        *(f"mcc-by-{slice_column}" for slice_column in ("category", "subtype", "size")),
        *("transfer", "transfer-de", "translation-quality-nllb-200", "category-shares"),
        *("languages-mixed-train", "pairs-mixed-train", "minimal-pairs-mixed"),
        *("by-language-classification-mixed", "train-language-classification-minilm"),
        *("train-size-classification-mixed", "num-fewshot-classification-mixed"),
        *("train-test-acceptability-minilm", "scores-nli-gold-accuracy", "comparisons-nli"),
    }
    assert figure_names >= documented_names
    for name in figure_names:
        with Image.open(tmp_path / f"figures/{name}.png") as image:
            assert image.width / 300 in (3.3, 7)
            assert image.height / 300 <= 9
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_a_large_study_has_figures_only_for_compared_runs_and_the_best():
    tables = build_study("nli", encoder_count=5, corpus_count=6, language_count=2)
    best_run = tables["summary"].filter(suite="gold").sort("mean")["run"][-1]
    plots = grids.plot_position_effects(StudyTables(tables), "nli")
    assert {metadata.subject for _, metadata in plots} == {
        "minilm/english",
        "minilm/mixed",
        best_run,
    }


@pytest.mark.skipif(not shutil.which("pdffonts"), reason="needs poppler")
def test_a_pdf_embeds_its_fonts_and_keeps_labels_verbatim(tmp_path):
    label = r"$\frac$ \input{x} <script>"
    path = write_category_figure(label, tmp_path)
    assert label in run_command("pdftotext", path, "-")
    assert re.search(r"TrueType +\S+ +yes", run_command("pdffonts", path))


@pytest.mark.filterwarnings("error")
def test_a_label_in_another_script_uses_an_installed_font(tmp_path):
    if not any("Devanagari" in font.name for font in fontManager.ttflist):
        pytest.skip("needs a Devanagari font")
    assert b"Devanagari" in write_category_figure("क्रिया", tmp_path).read_bytes()


def test_colliding_names_get_distinct_files_inside_the_output_directory(tmp_path):
    runs = [{"run": run, "task": "nli"} for run in ("../a/b", ".._a_b", "../A/b")]
    tables = {
        "tasks": build_task_table("nli"),
        "systems": build_table("systems", *runs),
        "position": build_table("position", *runs, language="en", difference=0.1),
    }
    write_tables(tables, tmp_path)
    write_figures(tmp_path)
    assert len({path.name.lower() for path in tmp_path.glob("figures/*.png")}) == 3


def test_the_first_text_is_on_the_rows_of_a_grid():
    tables = build_grids(["en", "fr"], run=lambda *pair: 0.9 if pair == ("fr", "en") else 0.5)
    axes = draw_first_figure(grids.plot_grids, tables).axes[0]
    x, y = next(text.get_position() for text in axes.texts if text.get_text() == "90.0")
    assert (axes.get_ylabel(), axes.get_yticklabels()[y].get_text()) == ("Premise language", "fr")
    assert axes.get_xticklabels()[x].get_text() == "en"


@pytest.mark.parametrize(
    ("first", "second", "expected_limits"),
    [(0.5, 0.8, (50, 80)), (0.69, 0.71, (65, 75)), (1.0, 1.0, (90, 100))],
)
def test_grids_share_a_color_scale_of_at_least_ten_points(first, second, expected_limits):
    tables = build_grids(["en", "fr"], a=lambda *_: first, b=lambda *_: second)
    plots = grids.plot_grids(StudyTables(tables), "nli")
    limits = [figure.axes[0].collections[0].get_clim() for figure, _ in plots]
    assert limits == [pytest.approx(expected_limits)] * 2


def test_all_225_cells_are_annotated_legibly():
    tables = build_grids(LANGUAGES[:15], run=lambda *_: 0.688)
    texts = draw_first_figure(grids.plot_grids, tables).axes[0].texts
    assert len(texts) == 225
    assert min(text.get_size() for text in texts) >= 7
    assert not count_overlaps(texts)


@pytest.mark.parametrize("language_count", [93, 200])
def test_a_grid_labels_every_language_legibly(language_count):
    codes = LANGUAGES[:language_count]
    axes = draw_first_figure(grids.plot_grids, build_grids(codes, run=lambda *_: 0.7)).axes[0]
    for axis in (axes.xaxis, axes.yaxis):
        labels = axis.get_ticklabels(which="both")
        assert set(list_texts(labels)) == set(codes)
        assert min(label.get_size() for label in labels) >= 6
        assert not count_overlaps(labels)


def test_200_languages_and_their_average_are_labelled_legibly():
    tables = build_study("classification", encoder_count=1, language_count=200)
    figure = draw_first_figure(languages.plot_scores_by_language, tables)
    labels = [label for axes in figure.axes for label in axes.get_yticklabels()]
    assert labels[0].get_text() == "Average"
    assert sorted(list_texts(labels[1:])) == sorted(LANGUAGES[:200])
    assert not count_overlaps(labels)


@pytest.mark.parametrize(
    ("plotter", "table_name", "column"),
    [
        (scores.plot_corpus_matrices, "summary", "corpus"),
        (languages.plot_language_matrices, "by_language", "language"),
    ],
)
def test_a_training_corpus_is_a_row_of_its_heatmap(plotter, table_name, column):
    tables = build_study("classification", encoder_count=1)
    axes = draw_first_figure(plotter, tables).axes[0]
    rows, columns = list_texts(axes.get_yticklabels()), list_texts(axes.get_xticklabels())
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert {(rows[y], columns[x]): text for (x, y), text in cells.items()} == {
        (row["train_on"], row[column]): f"{100 * row['mean']:.1f}"
        for row in tables[table_name].filter(kind="model").to_dicts()
    }


def test_a_size_curve_passes_through_its_scores():
    axes = draw_first_figure(scores.plot_size_curves, build_study("classification")).axes[0]
    assert list_texts(axes.get_xticklabels()) == ["50", "200", "700"]
    assert list(axes.lines[0].get_ydata()) == pytest.approx([30, 45, 60])


def test_the_bleu_of_a_pair_is_the_mean_of_its_languages_with_the_source_at_100():
    quality = [{"language": "fr", "bleu": 40.0}, {"language": "de", "bleu": 20.0}]
    tables = build_grids(["es", "fr", "de"], run=lambda *_: 0.7) | {
        "quality_accuracy": build_table("quality_accuracy", *quality, run="run", task="nli"),
        "provenance": build_table("provenance", {"item": "source_language", "value": "es"}),
    }
    figure = draw_first_figure(grids.plot_bleu_against_accuracy, tables)
    translated_points, source_points = figure.axes[0].lines
    assert sorted(translated_points.get_xdata()) == [20, 30, 30, 40]
    assert sorted(source_points.get_xdata()) == [60, 60, 70, 70, 100]


def test_phenomena_show_models_beside_annotators_on_any_suite():
    runs = [
        {"run": "minilm", "kind": "model", "score": 0.25, "low": 0.125, "high": 0.5},
        {"run": "annotators' mean", "kind": "human", "score": 0.75},
    ]
    slices = [run | {"value": value} for run in runs for value in (MARKUP, "negation")]
    tables = {
        "tasks": build_task_table("nli"),
        "phenomena": build_table("phenomena", *slices, **GOLD_SUITE, by="category"),
        "summary": build_table("summary", {"run": "minilm", "mean": 0.5}, **GOLD_SUITE),
    }
    axes = draw_first_figure(phenomena.plot_phenomena, tables).axes[0]
    lines = [(line.get_linestyle(), line.get_xdata()[0]) for line in axes.lines]
    assert lines == [("None", 25), ("None", 75), ("--", 50)]
    assert list(axes.collections[0].get_segments()[0][:, 0]) == [12.5, 50]


def test_a_run_without_a_score_is_named_in_the_caption():
    tables = build_study("nli")
    is_failed = pl.col("run") == "minilm/mixed"
    tables["summary"] = tables["summary"].with_columns(mean=pl.when(~is_failed).then("mean"))
    _, metadata = next(scores.plot_scores(StudyTables(tables), "nli"))
    assert metadata.caption.endswith("Left out for lack of a score: minilm/mixed.")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("null_share", [0.5, 1])
def test_undefined_values_are_omitted(null_share):
    study = build_study("nli", "classification", "acceptability", encoder_count=1)
    plots = generate_plots(StudyTables(nullify_floats(study, null_share)))
    assert any(metadata.section == "summary" for _, metadata in list(plots)) == (null_share < 1)
