import csv
import json
import shutil
import subprocess
import unicodedata
import zipfile

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crosslingo.errors import UserError
from crosslingo.tables.latex import write_latex
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table, write_tsv, write_xlsx

FORMULAS = ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1+1", "\t=1+1"]
TEXTS = ["=1+1", "{=1+1}", "007", "<script>", r"\input{x}", "<r>a & b</r>", "http://a.example"]


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def read_sheet_xml(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("xl/worksheets/sheet1.xml").decode()


@pytest.mark.parametrize("suffix", [".tsv", ".csv"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_no_cell_or_heading_starts_a_formula(tmp_path, suffix, dtype):
    path = tmp_path / f"table{suffix}"
    write_table(pl.DataFrame({"=A1": pl.Series(FORMULAS, dtype=dtype)}), path)
    cells = [row[0] for row in read_rows(path)]
    assert cells[:5] == ["'=A1", "'=1+1", "'+A1", "'-1+2", "'@SUM(A1)"]
    assert all(cell.startswith("'") for cell in cells)


def test_negative_numbers_are_not_escaped_and_nan_is_empty(tmp_path):
    table = pl.DataFrame({"mcc": [-0.25, float("nan"), None], "text": ["-1e-3", "", None]})
    write_tsv(table, tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text() == "mcc\ttext\n-0.25\t-1e-3\n\t\n\t\n"


def test_rows_parse_with_and_without_quoting(tmp_path):
    path = tmp_path / "table.tsv"
    write_tsv(pl.DataFrame({"text": ['"Hola', "a\tb\r\nc\u2028d", "مرحبا"], "n": [1, 2, 3]}), path)
    assert read_rows(path) == [["text", "n"], ['"Hola', "1"], ["a b c d", "2"], ["مرحبا", "3"]]
    assert [line.count("\t") for line in path.read_text("utf-8").splitlines()] == [1] * 4


def test_a_table_without_rows_keeps_its_header(tmp_path):
    write_tsv(pl.DataFrame(schema={"a": pl.String, "b": pl.Float64}), tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text() == "a\tb\n"


def test_workbook_text_is_stored_as_strings(tmp_path):
    path = tmp_path / "table.xlsx"
    write_table(pl.DataFrame({"text": TEXTS, "id": 10**17 + 1, "score": -0.5}), path)
    assert pl.read_excel(path).rows() == [(text, "100000000000000001", -0.5) for text in TEXTS]
    assert "</f>" not in read_sheet_xml(path)
    assert "hyperlink" not in read_sheet_xml(path)


def test_annotation_sheet_has_a_frozen_header_and_drop_downs(tmp_path):
    path = tmp_path / "sheets.xlsx"
    sheet = pl.DataFrame({"text": ["a", "b"], "label": None})
    write_xlsx({"es": sheet, "zh/Hant": sheet}, path, choices={"label": ["yes", "no"]})
    assert list(pl.read_excel(path, sheet_id=0)) == ["es", "zh_Hant"]
    assert 'state="frozen"' in read_sheet_xml(path)
    assert 'sqref="B2:B3"><formula1>"yes,no"' in read_sheet_xml(path)


def test_jsonl_and_parquet_preserve_text(tmp_path):
    table = pl.DataFrame({"text": ["=1+1\n"], "score": [float("nan")]})
    write_table(table, tmp_path / "table.jsonl")
    write_table(table, tmp_path / "table.parquet")
    assert json.loads((tmp_path / "table.jsonl").read_text()) == {"text": "=1+1\n", "score": None}
    assert pl.read_parquet(tmp_path / "table.parquet")["text"].to_list() == ["=1+1\n"]


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("table.doc", ["a"], r"\.tsv, \.csv"),
        ("table.xlsx", ["a" * 32_768], "32,767 characters"),
        ("table.xlsx", range(1_048_576), "1,048,576 rows"),
    ],
)
def test_table_exceeding_format_limits_raises_user_error(tmp_path, name, cells, message):
    with pytest.raises(UserError, match=message):
        write_table(pl.DataFrame({"column": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())


requires_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext",
)


def compile_latex(table, directory, packages="booktabs"):
    """Compile a two-column paper that inputs `table`, and return the text of its PDF."""
    write_latex(table, directory / "table.tex")
    (directory / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
        r"\begin{document}\input{table}\end{document}"
    )
    for command in ("pdflatex -halt-on-error -no-shell-escape paper", "pdftotext -raw paper.pdf -"):
        process = subprocess.run(
            command.split(), cwd=directory, capture_output=True, errors="replace"
        )
        assert process.returncode == 0, process.stdout[-2000:]
    return unicodedata.normalize("NFC", process.stdout)


@requires_latex
def test_latex_special_characters_are_escaped(tmp_path):
    texts = ["<script>", "=1+1", r"\input{x}", "*Juan", "[3pt]", "5% & $#|", "a--b", "¿Qué año?"]
    pdf_text = compile_latex(pl.DataFrame({"text": [*texts, "مرحبا بك"]}), tmp_path)
    assert pdf_text.splitlines()[:10] == ["text", *texts, "[Arabic text]"]


@requires_latex
def test_latex_compiles_with_arbitrary_characters(tmp_path):
    characters = [chr(code) for code in [*range(0x250), *range(0x2000, 0x2070), 0x20AC, 0x1F600]]
    rows = ["".join(characters[start : start + 40]) for start in range(0, len(characters), 40)]
    assert "ABCDEF" in compile_latex(pl.DataFrame({"a_b^c": rows}), tmp_path)


@requires_latex
def test_a_long_wide_latex_table_fits_its_pages_and_reports_omitted_rows(tmp_path):
    table = pl.DataFrame({"row": range(1, 5001), "text": "word " * 20, "hash": "0a" * 32})
    pdf_text = compile_latex(table, tmp_path, "booktabs,graphicx")
    assert "The first 1,000 of 5,000 rows; table.tsv" in pdf_text
    assert "Overfull" not in (tmp_path / "paper.log").read_text(errors="replace")


def test_latex_rounds_each_kind_of_number(tmp_path):
    row = {"mcc": -0.12345, "gap": -1e-9, "bleu": 9.876, "p_holm": 1e-9, "n": 5010, "sd": None}
    write_latex(pl.DataFrame([row]), tmp_path / "table.tex")
    expected = r"$-$0.123 & 0.000 & 9.88 & \textless{}0.001 & 5,010 &  \\"
    assert expected in (tmp_path / "table.tex").read_text().splitlines()


@pytest.mark.parametrize("suffix", [".tsv", ".csv"])
def test_escaped_formulas_read_back_unaltered(tmp_path, suffix):
    texts = ["- Hola", "=1+1", "@ana", "'- Hola", "''=1", "'Tis so.", "-5", "'-5", "'"]
    path = tmp_path / f"table{suffix}"
    write_table(pl.DataFrame({"text": texts, "=A1": "x"}), path)
    assert read_rows(path)[1] == ["'- Hola", "x"]
    assert read_table(path, ["text"]).select("text", "=A1").rows() == [
        (text, "x") for text in texts
    ]


CELLS = st.text("a1 '\"=-,;|", min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.parametrize("suffix", [".tsv", ".csv"])
@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
@example(rows=[('"Stop."', "1"), ("Go.", "0")])
def test_written_cells_read_back_unaltered(tmp_path_factory, suffix, rows):
    path, column_names = tmp_path_factory.mktemp("table") / f"table{suffix}", ["text", "label"]
    write_table(pl.DataFrame(rows, column_names, orient="row"), path)
    assert read_table(path, column_names).select(column_names).rows() == rows
