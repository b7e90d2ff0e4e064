"""The tables, the methods paragraph and the bibliography for a paper."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from scored_studies import compute_expected_score, read_predictions

from crosslingo.catalog.entries import read_entries
from crosslingo.catalog.references import format_bibtex
from crosslingo.tables.score_table import Cell, Score, build_score_table, write_score_tables

requires_latex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])),
    reason="needs pdflatex, bibtex and pdftotext",
)
# The page and the columns of the ACL style. Computer Modern is wider than its Times.
PREAMBLE = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{booktabs,natbib}\sloppy
"""


def compile_paper(directory, body, commands=("pdflatex",)):
    """Return the text of the PDF, asserting that no box or float overflows."""
    (directory / "paper.tex").write_text(rf"{PREAMBLE}\begin{{document}}{body}\end{{document}}")
    arguments = {
        "pdflatex": "-halt-on-error -no-shell-escape paper",
        "bibtex": "paper",
        "pdftotext": "-layout paper.pdf -",
    }
    for program in [*commands, "pdftotext"]:
        command = [program, *arguments[program].split()]
        process = subprocess.run(command, cwd=directory, capture_output=True, errors="replace")
        assert process.returncode == 0, process.stdout[-2000:]
    log = (directory / "paper.log").read_text(errors="replace")
    assert "Overfull" not in log and "Float too large" not in log
    return " ".join(process.stdout.split())


def test_cells_have_percentages_the_best_in_bold_and_marks():
    scores = {"large": Score(0.8124, 0.0123, ("baseline",)), "small": Score(0.8116, 0.002)}
    scores["baseline"] = Score(-0.0001)
    table = build_score_table("x", "", [["large", "small", "absent"], ["baseline"]], {"en": scores})
    assert table.row_groups == [["(a) large", "(b) small", "(c) absent"], ["(d) baseline"]]
    expected = [Cell("81.2", "1.2", "d", True), Cell("81.2", "0.2", "", True), Cell(), Cell("0.0")]
    assert table.columns == {"en": expected}


@requires_latex
@pytest.mark.parametrize(("row_count", "column_count"), [(3, 2), (4, 200), (60, 6)])
def test_a_table_of_any_size_fits_two_columns_and_keeps_every_cell(
    tmp_path, row_count, column_count
):
    run_names = [r"\input{x}_5%&", "WWW" * 12, "xlm-roberta-large+learning_rate=2e-05/cli-93-mbert"]
    rows = [f"{run_names[index % 3]}{index}" for index in range(row_count)]
    columns = {
        f"{'out-of-domain ' * (index % 5 == 0)}zho_Hant{index}": {
            row: Score(-0.999, 0.123, tuple(rows[: row_index % 4]))
            for row_index, row in enumerate(rows)
        }
        for index in range(column_count)
    }
    table = build_score_table("a_b", "100% of A & B. " * 25, [rows[:2], rows[2:]], columns)
    write_score_tables([table], tmp_path / "table.tex")
    text = compile_paper(tmp_path, r"Text.\input{table}")
    assert text.count("99.9") == row_count * column_count
    assert "100% of A & B." in text


@requires_latex
def test_a_studys_files_compile_with_their_bibliography(finished_project, tables, tmp_path):
    directory = shutil.copytree(finished_project.directory / "results/small/tables", tmp_path / "a")
    table_names = ["methods", "nli_by_suite", "nli_by_language", "acceptability_by_suite"]
    body = "".join(rf"\input{{{name}}}" for name in table_names)
    body += r"\bibliographystyle{plainnat}\bibliography{references}"
    text = compile_paper(directory, body, ["pdflatex", "bibtex", "pdflatex", "pdflatex"])
    assert "undefined" not in (directory / "paper.log").read_text(errors="replace")
    assert "Loshchilov" in text
    seed_predictions = read_predictions(
        finished_project, "acceptability", "plain", "in-domain", "test"
    )
    scores = [100 * compute_expected_score("mcc", rows) for rows in seed_predictions]
    assert f"plain {np.mean(scores):.1f} ±{np.std(scores, ddof=1):.1f}" in text


def test_marks_are_the_significant_comparisons(finished_project, tables):
    path = finished_project.directory / "results/small/tables/acceptability_by_suite.json"
    table = json.loads(path.read_text())[0]
    run_by_label = dict(row[1:].split(") ", 1) for group in table["row_groups"] for row in group)
    marks = {
        (name, run_by_label[label])
        for name, cell in zip(run_by_label.values(), table["columns"]["in-domain"], strict=True)
        for label in filter(None, cell["marks"].split(","))
    }
    differences = tables["comparisons"].filter(corpus="in-domain", conclusion="different")
    expected = {
        (run_a, run_b) if difference > 0 else (run_b, run_a)
        for run_a, run_b, difference in differences["run_a", "run_b", "difference"].rows()
    }
    assert marks == expected and ("plain", "majority") in marks


@requires_latex
def test_every_reference_of_the_catalogue_compiles(tmp_path):
    references = read_entries("references")
    (tmp_path / "all.bib").write_text("\n".join(map(format_bibtex, references)), encoding="utf-8")
    body = r"\nocite{*}\bibliographystyle{plainnat}\bibliography{all}"
    compile_paper(tmp_path, f"Text.{body}", ["pdflatex", "bibtex", "pdflatex"])
    assert (tmp_path / "paper.bbl").read_text("utf-8").count(r"\bibitem") == len(references)


def test_the_methods_paragraph_follows_the_study(tables):
    paragraphs = dict(tables["methods"]["task", "paragraph"].rows())
    for expected in [
        "cross-validated in 2 folds, which test on 241 examples",
        "for 2 epochs with a peak learning rate of 1e-06 or 0.002, batches of 8",
        "a class-weighted loss (2 random seeds)",
        "AdamW (Loshchilov and Hutter, 2019)",
        "We report MCC",
    ]:
        assert expected in paragraphs["acceptability"]
    assert "the fine-tuned model published without further training" in paragraphs["nli"]
