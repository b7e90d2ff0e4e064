import re

import polars as pl
import polars.selectors as cs
import pytest
from example_tables import (
    MARKUP,
    build_study,
    build_table,
    build_task_table,
    nullify_floats,
    render_page,
    write_tables,
)

from crosslingo.evaluation.registry import load_tables
from crosslingo.report.figures.draw import write_figures
from crosslingo.report.page import paper_tables, resource_tables, score_tables
from crosslingo.report.page.render import write_page
from crosslingo.report.study_tables import StudyTables

GOLD_SUITE = {"task": "nli", "corpus": "gold", "suite": "gold", "metric": "accuracy"}


@pytest.fixture(scope="module")
def study():
    return build_study("nli", "classification", "acceptability", encoder_count=1)


def list_sections(page):
    return re.findall(r'<section[^>]* id="([\w-]+)"', page)


def extract_text(page):
    return re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)


def list_cells(table):
    return [[cell.plain_text for cell in row] for row in table.rows]


def test_the_summary_is_first_and_only_sections_with_content_appear(study, tmp_path):
    page = render_page(study, tmp_path / "full")
    assert list_sections(page)[:5] == [
        *("summary-nli", "summary-classification", "summary-acceptability"),
        *("scores", "comparisons"),
    ]
    assert page.index("Does mixed training help?") < page.index("Which system scores highest?")
    page = render_page({"cost": study["cost"]}, tmp_path / "cost")
    assert list_sections(page) == re.findall(r'href="#(\w+)"', page) == ["cost", "tables"]


def test_every_declared_table_is_listed(tmp_path):
    examples = {str: "text", int: 1, float: 0.5, bool: True}
    tables = {
        name.replace("<task>", "nli"): table.apply_pivot(
            pl.DataFrame({key: [examples[column.dtype]] for key, column in table.columns.items()})
        )
        for name, table in load_tables().items()
        if name != "tasks"
    }
    page = render_page(tables, tmp_path)
    assert set(re.findall(r'id="table-(\w+)"', page)) == tables.keys()


@pytest.mark.parametrize(
    ("term", "pattern"),
    [("MCC", "MCC"), ("Suite", "suite"), ("Gold grid", "gold grid"), ("Collapsed", "collapsed")],
)
def test_a_term_is_defined_once_in_the_section_that_first_uses_it(study, tmp_path, term, pattern):
    scores = build_table("scores", {"task": "nli", "run": "m", "status": "collapsed"})
    sections = render_page(study | {"scores": scores}, tmp_path).split("<section")[1:]
    first_use = next(section for section in sections if pattern in extract_text(section))
    assert [section for section in sections if f"<dt>{term}</dt>" in section] == [first_use]


@pytest.mark.parametrize("null_share", [0.5, 1])
def test_undefined_values_are_never_printed(study, tmp_path, null_share):
    text = extract_text(render_page(nullify_floats(study, null_share), tmp_path))
    assert not re.findall(r".{0,40}\b(?:None|nan|NaN)\b", text)


def test_the_note_warnings_and_failures_precede_the_results(study, tmp_path):
    job = {"stage": "train", "result": "minilm-1a"}
    tables = {
        "cost": build_table("cost", job, warning="The GPU was unusable."),
        "failures": build_table("failures", job, log="logs/minilm-1a.log"),
        "provenance": build_table("provenance", {"item": "note", "value": "Too small."}),
    }
    header = render_page(study | tables, tmp_path).partition("<main>")[0]
    assert "Too small." in header
    assert re.search(r'role="alert".*The GPU was unusable.\s*<small>minilm-1a', header)
    assert re.search(r"This report is incomplete.*logs/minilm-1a.log", header, re.DOTALL)


def test_the_page_names_a_deleted_table_and_a_deleted_figure(tmp_path):
    tables = {
        "tasks": build_task_table("nli"),
        "summary": build_table("summary", {"run": "m", "kind": "model", "mean": 0.5}, **GOLD_SUITE),
        "provenance": build_table("provenance", {"item": "tables", "value": "summary tasks"}),
    }
    write_tables(tables, tmp_path)
    write_figures(tmp_path)
    write_page(tmp_path)
    assert "Files are missing" not in (tmp_path / "report.html").read_text()
    deleted_paths = ["tables/summary.parquet", "figures/scores-nli-gold-accuracy.png"]
    for path in deleted_paths:
        (tmp_path / path).unlink()
    write_page(tmp_path)
    assert ", ".join(deleted_paths) in (tmp_path / "report.html").read_text().partition("<main>")[0]


def test_table_text_is_html_escaped(study, tmp_path):
    keywords = {"task", "kind", "metric", "suite", "by", "exposure", "conclusion", "family"}
    tables = {
        name: table.with_columns(cs.string().exclude(keywords) + f'`"{MARKUP}`')
        for name, table in study.items()
    }
    assert "<script>window" not in render_page(tables, tmp_path)


def test_a_long_table_is_truncated_and_names_its_file(tmp_path):
    table = pl.DataFrame({"text": [f"sentence {index}" for index in range(5000)]})
    page = render_page({"duplicates": table}, tmp_path)
    assert page.count("<td>") == 250
    assert re.search(r"first 250 of 5,000 rows.*?tables/duplicates.tsv", page, re.DOTALL)


def test_the_score_table_flags_failed_models_and_lists_controls_last():
    runs = [
        {"run": "majority", "kind": "control", "mean": 0.333},
        {"run": "lost", "failed": 2, "models": 2},
        {"run": "m", "mean": 0.5, "failed": 1, "models": 2, "mean_without_failed": 0.667},
    ]
    summary = build_table("summary", *runs, **GOLD_SUITE, kind="model")
    tables = StudyTables({"summary": summary, "tasks": build_task_table("nli")})
    (table,) = score_tables.build_score_tables(tables, "nli")
    assert list_cells(table) == [
        ["m", "50.0 1 of 2 failed; others 66.7"],
        ["lost", "– 2 of 2 failed"],
        ["majority control", "33.3"],
    ]
    assert [score.is_bold for _, score in table.rows] == [True, False, False]


def test_a_wide_score_table_is_split():
    tables = StudyTables(build_study("classification", encoder_count=1, corpus_count=8))
    first_table, second_table = score_tables.build_score_tables(tables, "classification")
    assert (len(first_table.header), len(second_table.header)) == (1 + 6, 1 + 2)
    assert second_table.title.endswith("columns 7 to 8 of 8")


def test_a_comparison_lists_the_higher_run_first_and_reverses_its_interval():
    row = {"run_a": "a", "run_b": "b", "difference": -0.03, "low": -0.07, "high": 0.01}
    comparisons = build_table(
        "comparisons", row, **GOLD_SUITE, p_holm=0.2, conclusion="inconclusive"
    )
    tables = StudyTables({"comparisons": comparisons})
    (table,) = score_tables.build_comparison_tables(tables, "nli")
    assert list_cells(table)[0] == [
        "b",
        "a",
        "gold",
        "3.0 (−1.0 to 7.0)",
        "0.200",
        "inconclusive",
    ]


def test_a_published_table_keeps_its_shape():
    published_values = [
        {"row": "mBERT", "column": "test", "paper": 0.696, "ours": 0.7},
        {"row": "mBERT", "column": "rows", "paper": 2945.0},
        {"row": "XLM-R", "column": "rows", "paper": 6870.0, "ours": 6871.0},
        {"table": "Not reproduced", "paper": 0.5},
    ]
    tables = StudyTables({"paper": build_table("paper", *published_values, table="Scores")})
    (table,) = paper_tables.build_published_tables(tables)
    assert list_cells(table) == [
        ["mBERT", "0.696", "0.700", "2,945", "–"],
        ["XLM-R", "", "", "6,870", "6,871"],
    ]


def test_the_cost_is_totalled_once(study):
    (table,) = resource_tables.build_cost_tables(StudyTables(study))
    assert table.title == "Total: 10 minutes"
    assert list_cells(table)[-1] == ["total", "2", "4", "10.00", "cpu"]


@pytest.mark.slow
def test_the_page_of_30_runs_in_15_languages_is_under_5_mb(tmp_path):
    write_tables(build_study("nli", encoder_count=5, corpus_count=6, language_count=15), tmp_path)
    write_figures(tmp_path)
    write_page(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5e6
    assert len(list(tmp_path.glob("figures/*.png"))) < 50
