import polars as pl
import pytest

from crosslingo.errors import UserError
from crosslingo.tables.write import write_table

SOURCE = """\
(1) Der Hund bellt laut.
(2) ?Die Katze tut schlafen.
(3) *Die Kinder singt gern.
(4) Wir lesen das Buch.
(5) Der Lehrer kommt heute.
"""
REVIEWED_ROWS = [
    ("Der Hund bellt leise.", "acceptable", None),
    ("Die Katze tut schlafen.", "unacceptable", "checked"),
    ("Die Kinder singt gern.", None, None),
    ("Der Lehrer kommt heute.", "acceptable", None),
    ("Das ist ein neuer Satz.", "acceptable", None),
]


@pytest.fixture(params=["sheet.xlsx", "sheet.csv"])
def output(request, curate_file, tmp_path):
    """The name of a sheet with edited cells, a deleted row, a new row and a new column."""
    sheet = curate_file("first.txt", SOURCE, output=request.param, citation="First", licence="CC0")
    edits = pl.DataFrame(REVIEWED_ROWS, ["text", "label", "note"], orient="row")
    remaining_rows = pl.concat([sheet.filter(pl.col("number") != "4"), sheet.clear(1)])
    write_table(remaining_rows.with_columns(edits), tmp_path / request.param)
    return request.param


def test_second_source_is_appended_with_its_attribution(curate_file, output):
    source = "(1) Sie tanzt sehr gut.\n(2) *Der Lehrer kommt heute.\n"
    sheet = curate_file("second.txt", source, output=output, citation="Second", licence="MIT")
    assert sheet.select("text", "label", "note").rows() == [
        *REVIEWED_ROWS,
        ("Sie tanzt sehr gut.", "acceptable", None),
        ("Der Lehrer kommt heute.", None, None),
    ]
    assert sheet["licence"].to_list() == ["CC0"] * 4 + [None] + ["MIT"] * 2


@pytest.mark.parametrize("pass_count", [1, 2])
def test_second_pass_keeps_edits_and_deletions(curate_file, output, pass_count):
    for _ in range(pass_count):
        sheet = curate_file("first.txt", f"(0) Sie tanzt sehr gut.\n{SOURCE}", output=output)
    assert sheet.select("text", "label", "note").rows() == [
        *REVIEWED_ROWS,
        ("Sie tanzt sehr gut.", "acceptable", None),
    ]
    assert sheet.select("line", "citation").row(0) == ("2", "First")


def test_example_corrected_in_source_loses_old_label(curate_file, output):
    sheet = curate_file("first.txt", SOURCE.replace("(5) Der", "(5) *Der"), output=output)
    rows = sheet.filter(text="Der Lehrer kommt heute.")
    assert rows["label"].to_list() == [None, "unacceptable"]


def test_deleted_row_is_not_relabelled_without_base_file(curate_file, output, tmp_path):
    (tmp_path / f"{output}.base").unlink()
    previous_content = (tmp_path / output).read_bytes()
    sheet = curate_file("first.txt", output=output)
    assert sheet.select("text", "label", "note").rows() == [
        *REVIEWED_ROWS,
        ("Wir lesen das Buch.", None, None),
    ]
    assert (tmp_path / f"{output}.1.bak").read_bytes() == previous_content


def test_other_document_with_same_name_is_rejected(curate_file, output):
    with pytest.raises(UserError, match="--source"):
        curate_file("other/first.txt", "(1) Sie tanzt sehr gut.\n", output=output)


def test_unrelated_table_is_not_overwritten(curate_file, tmp_path):
    (tmp_path / "sheet.tsv").write_text("name\tage\nAna\t30\n")
    with pytest.raises(UserError, match="has no column `id`"):
        curate_file("first.txt", SOURCE)
