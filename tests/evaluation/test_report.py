"""The report of real tables. `tests/report/` tests its parts on synthetic ones."""

import re
import shutil

from example_tables import render_page
from scored_studies import score_study

from crosslingo.report.figures.draw import generate_plots
from crosslingo.report.study_tables import StudyTables


def assert_links_resolve(page):
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_a_finished_study_has_every_table_and_the_papers_figures(
    finished_project, tables, tmp_path
):
    figure_names = {metadata.name for _, metadata in generate_plots(StudyTables(tables))}
    run_figures = ("grid-language", "grid-family", "grid-script", "position", "bleu-accuracy")
    assert figure_names >= {
        *(f"{prefix}-encoder/mixed" for prefix in run_figures),
        *(f"mcc-by-{slice_column}" for slice_column in ("category", "subtype", "size")),
        *("transfer", "transfer-de", "translation-quality-fake", "category-shares"),
        *("languages-mixed-train", "pairs-mixed-test", "grid-language-published"),
    }
    shutil.copytree(finished_project.directory / "results/small/tables", tmp_path / "tables")
    page = render_page(tables, tmp_path)
    assert set(re.findall(r'id="table-(\w+)"', page)) == tables.keys()
    assert {*re.findall(r'download="(\w+\.(?:tex|bib))"', page)} >= {
        "nli_by_suite.tex",
        "references.bib",
    }
    assert "Files are missing" not in page
    assert_links_resolve(page)


def test_a_study_with_no_finished_result_has_a_page(project, tmp_path):
    for result_id in set(project.plan_study().plan.results.values()):
        shutil.rmtree(project.store.root / result_id)
    tables = score_study(project)
    assert list(generate_plots(StudyTables(tables))) == []
    page = render_page(tables, tmp_path)
    assert "This report is incomplete" in page
    assert_links_resolve(page)
