import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from crosslingo.errors import UserError
from crosslingo.tables.read import read_lines, read_table

COLUMN_NAMES = ["sentence", "label"]
ROWS = [
    ("¿Cuándo volvió el niño, por fin, de la montaña?", "1"),
    ('La señora dijo "mañana" y se marchó.', "0"),
    ("n/a", "no"),
    ("null", "007"),
]


def format_delimited(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def write_file(directory, content, name="table.csv"):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_cells(path, names=COLUMN_NAMES):
    return read_table(path, names).select(names).rows()


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return path


CSV = format_delimited([COLUMN_NAMES, *ROWS])
RECORDS = [dict(zip(COLUMN_NAMES, row, strict=True)) for row in ROWS]
FORMS = {
    "commas": CSV,
    "semicolons": format_delimited([COLUMN_NAMES, *ROWS], ";"),
    "quoted tabs": format_delimited([COLUMN_NAMES, *ROWS], "\t"),
    "all quoted": format_delimited([COLUMN_NAMES, *ROWS], "\t", quoting=csv.QUOTE_ALL),
    "plain tabs": "\n".join(map("\t".join, [COLUMN_NAMES, *ROWS])),
    "old Mac line ends": CSV.replace("\r\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "Windows code page": CSV.encode("cp1252"),
    "decomposed accents": CSV.replace("ñ", "n\u0303"),
    "no-break spaces": CSV.replace(" ", "\xa0"),
    "title": "My corpus, version 2\n\n" + CSV,
    "Excel's hint": "sep=,\n" + CSV,
    "blank rows": CSV.replace("\r\n", "\n \n,\n"),
    "trailing separator": CSV.replace("\r\n", ",\n"),
    "space after separator": CSV.replace('",', '", '),
    "two files joined": format_delimited([COLUMN_NAMES, *ROWS[:2], COLUMN_NAMES, *ROWS[2:]]),
    "JSON lines": "\n\n".join(map(json.dumps, RECORDS)),
    "JSON array": json.dumps(RECORDS, indent=2),
    "JSON wrapper": json.dumps({"version": 1, "data": RECORDS}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_file_format_gives_the_same_cells(tmp_path, form):
    assert read_cells(write_file(tmp_path, FORMS[form], "table.txt")) == ROWS


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1252", "¿Cuántos años tenía el señor cuando llegó a España?"),
        ("cp1250", "Wczoraj wieczorem żołnierz zgubił książkę, którą dostał od siostry."),
        ("cp1251", "Вчера вечером мы долго гуляли по городу."),
        ("cp1254", "Çocuklar dün akşam bahçede oynadığı için ışıkları açık bıraktık."),
    ],
)
def test_code_pages(tmp_path, encoding, sentence):
    path = write_file(tmp_path, format_delimited([COLUMN_NAMES, [sentence, "1"]]).encode(encoding))
    assert read_cells(path) == [(sentence, "1")]


def test_non_ascii_character_after_long_ascii_prefix_is_decoded(tmp_path):
    path = write_file(tmp_path, "sentence,label\n" + "The cat sleeps.,1\n" * 20_000 + "A café.,1\n")
    assert read_cells(path)[-1] == ("A café.", "1")


SENTENCES = st.text('ab ",;', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6))
def test_no_row_of_an_unquoted_tsv_is_merged_or_lost(tmp_path_factory, pairs):
    lines = [
        "a1\ta2\tn",
        *(
            f"{first_text}\t{second_text}\t{index}"
            for index, (first_text, second_text) in enumerate(pairs)
        ),
    ]
    table = read_table(write_file(tmp_path_factory.mktemp("tsv"), "\n".join(lines)), ["a1", "a2"])
    assert table["n"].to_list() == [str(index) for index in range(len(pairs))]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Come here', "Nothing.", 'he said"'],
        ['"Stop."', "Fine."],
        ['"Yes," she said.', 'A 5" nail.'],
    ],
)
def test_literal_quotes_are_preserved(tmp_path, texts):
    path = write_file(tmp_path, "sentence\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert read_cells(path) == [(text, "1") for text in texts]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_quoted_cells_keep_their_separators_and_line_breaks(tmp_path, delimiter):
    rows = [("One, two,\nthree; four", "1"), ("a\tb", "0"), ('"Go."', "1")]
    assert (
        read_cells(write_file(tmp_path, format_delimited([COLUMN_NAMES, *rows], delimiter))) == rows
    )


def test_a_single_column_keeps_its_commas(tmp_path):
    path = write_file(tmp_path, 'sentence\nYes, I do.\n"No, never."\nWell, well.\n')
    assert read_cells(path, ["sentence"]) == [("Yes, I do.",), ("No, never.",), ("Well, well.",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sentence,label\nFine.,1\nYes, I do.,1\n", "row 3.*3 cell"),
        ("label\tsentence\n1\tA broken\nline.\n", "row 3.*line break"),
        ('sentence,label\n"So, yes.",1\n"Open,1\nFine.,0\n', "line 3: a cell starts"),
        ('sentence,label\n"So, yes.",1\n"Open,1\nShut",0\n', "line 3: a cell starts"),
        ("sentence,label,Label\nFine.,1,0\n", "two columns"),
        ('{"label": 1}\n{"label": }\n', "line 2, column 11"),
        ('{"label": 1}\n[1]\n', "row 2: not a JSON object"),
        ("sentence,label\n" + "a" * 100_001 + ",1\n", "row 2.*100,000"),
        (" \n", "is empty"),
        (gzip.compress(CSV.encode()), "Unpack it"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"PAR1 cut short", "damaged"),
    ],
    ids=range(12),
)
def test_malformed_files_raise_user_error(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_table(write_file(tmp_path, content), COLUMN_NAMES)


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "corpus.tsv"
    with pytest.raises(UserError, match="No such file"):
        read_table(path)
    with path.open("wb") as file:
        file.truncate(2_100_000_000)
    with pytest.raises(UserError, match="limit of 2 GB"):
        read_table(path)
    path.unlink()


def test_row_numbers_match_the_source_file(tmp_path):
    rows = [[], ["Title"], COLUMN_NAMES, ["NULL", 1], [], ["n/a", 0.0]]
    workbook = write_workbook(
        tmp_path / "a.xlsx", notes=[["Read me"], ["label", "the judgement"]], data=rows
    )
    text = write_file(tmp_path, "\nTitle\nsentence,label\nNULL,1\n\nn/a,0\n")
    for path in (workbook, text):
        table = read_table(path, COLUMN_NAMES).select(*COLUMN_NAMES, "_row")
        assert table.rows() == [("NULL", "1", 4), ("n/a", "0", 6)]


def test_second_data_sheet_raises_user_error(tmp_path):
    path = write_workbook(
        tmp_path / "a.xlsx", train=[COLUMN_NAMES, *ROWS], dev=[COLUMN_NAMES, *ROWS]
    )
    with pytest.raises(UserError, match="train, dev"):
        read_table(path, COLUMN_NAMES)


def test_scalars_become_text_and_nested_columns_are_preserved(tmp_path):
    table = pl.DataFrame({"n": [1, None], "flag": [True, False], "tags": [["a"], []]})
    table.write_parquet(tmp_path / "a [1].parquet")
    table.write_ndjson(tmp_path / "a.jsonl")
    for path in tmp_path.iterdir():
        assert read_table(path).rows() == [("1", "true", ["a"], 1), (None, "false", [], 2)]


def test_blank_lines_keep_their_index(tmp_path):
    path = write_file(tmp_path, '\ufeff"One\r\n\r\n two\u2028still two \r\n\r\n')
    assert read_lines(path) == ['"One', "", "two\u2028still two"]


def test_unbalanced_quotes_do_not_merge_short_rows(tmp_path):
    path = write_file(tmp_path, 'sentence\tlabel\tnote\tby\n"Come\t1\nhe said"\t0\n')
    assert read_cells(path) == [('"Come', "1"), ('he said"', "0")]


def test_data_row_is_not_detected_as_header(tmp_path):
    path = write_file(tmp_path, "Satz,Urteil\nA.,acceptable\nB.,acceptable\n")
    assert read_table(path, ["acceptable"]).columns == ["Satz", "Urteil", "_row"]


SPANISH_LINES = [f"El niño {index} comió aquí.,1\n" for index in range(40)]


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
@pytest.mark.parametrize("utf8_count", [1, 20, 39])
def test_mixed_encodings_raise_with_line_number(tmp_path, prefix, utf8_count):
    utf8_bytes = "".join([prefix, "sentence,label\n", *SPANISH_LINES[:utf8_count]]).encode()
    path = write_file(tmp_path, utf8_bytes + "".join(SPANISH_LINES[utf8_count:]).encode("cp1252"))
    with pytest.raises(UserError, match=f"line {utf8_count + 2} .*not valid UTF-8"):
        read_table(path, COLUMN_NAMES)


def test_a_code_page_that_is_partly_valid_utf8_is_read(tmp_path):
    # In Windows-1252, the bytes of ß“ are one valid UTF-8 character.
    rows = [("Er sagte: „Grüße aus Köln“.", "1"), ("Das ist ein Fuß“ hier.", "0")] * 3
    assert (
        read_cells(write_file(tmp_path, format_delimited([COLUMN_NAMES, *rows]).encode("cp1252")))
        == rows
    )


def write_workbook_with_outlying_cell(path, sheet_name, cell, value, options=None):
    with xlsxwriter.Workbook(path, options) as workbook:
        sheets = {name: workbook.add_worksheet(name) for name in ("data", "hidden", "notes")}
        sheets["hidden"].hide()
        for index, row in enumerate([COLUMN_NAMES, *ROWS]):
            sheets["data"].write_row(index, 0, row)
        sheets[sheet_name].write_string(cell, value)
    return path


@pytest.mark.parametrize("inline_strings", [False, True])
@pytest.mark.parametrize(
    ("sheet_name", "cell", "value"),
    [
        ("data", "XFD1048576", " "),
        ("data", "XFD2", "\xa0"),
        ("notes", "XFD1048576", " "),
        ("hidden", "XFD1048576", " "),
        ("hidden", "XFD1048576", "x"),
    ],
)
def test_outlying_blank_or_hidden_cell_is_ignored(
    tmp_path, sheet_name, cell, value, inline_strings
):
    options = {"constant_memory": inline_strings}
    if inline_strings and cell == "XFD2":  # This mode writes rows in order.
        cell = "XFD9"
    path = write_workbook_with_outlying_cell(tmp_path / "a.xlsx", sheet_name, cell, value, options)
    assert read_cells(path) == ROWS


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD5", "Z1048576"])
def test_outlying_text_cell_raises_with_its_address(tmp_path, cell):
    path = write_workbook_with_outlying_cell(tmp_path / "a.xlsx", "data", cell, "x")
    with pytest.raises(UserError, match=f"sheet `data` extends to cell {cell}"):
        read_table(path, COLUMN_NAMES)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_the_column_limit(tmp_path, suffix):
    path = tmp_path / f"wide{suffix}"
    table = pl.DataFrame(
        {"sentence": ["A."], "label": "1"} | {f"c{index}": "x" for index in range(1_999)}
    )
    writer_name = {".csv": "write_csv", ".jsonl": "write_ndjson", ".parquet": "write_parquet"}[
        suffix
    ]
    getattr(table.drop("c0"), writer_name)(path)
    assert read_cells(path) == [("A.", "1")]
    getattr(table, writer_name)(path)
    with pytest.raises(UserError, match="2,001 columns, above the limit of 2,000"):
        read_table(path, COLUMN_NAMES)
