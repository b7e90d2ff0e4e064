import pytest

from crosslingo.corpora.reading.parallel import read_parallel
from crosslingo.corpora.reading.source import TableSource
from crosslingo.errors import UserError

LAYOUTS = {
    "codes": "id,EN,zh-tw,note\n1,Good day.,你好。,\n2,Thanks.,謝謝。,x\n",
    "names": "No.,English,Chinese (Traditional)\n1,Good day.,你好。\n2,Thanks.,謝謝。\n",
    "suffixes": "text_en,text_zh-TW\nGood day.,你好。\nThanks.,謝謝。\n",
    "hub": '{"translation": {"en": "Good day.", "zh-TW": "你好。"}}\n'
    '{"translation": {"en": "Thanks.", "zh-TW": "謝謝。"}}\n',
    "long": "lang,text\nen,Good day.\nen,Thanks.\nzho_Hant,你好。\nzho_Hant,謝謝。\n",
    "inference": "language,premise,hypothesis,label\n"
    + "en,Good day.,Thanks.,0\n" * 2
    + "zh-TW,你好。,謝謝。,0\n" * 2,
}


def read_files(paths, columns=frozendict()):
    if isinstance(paths, dict):
        return read_parallel([TableSource(path, language=code) for code, path in paths.items()])
    return read_parallel([TableSource(path, columns) for path in paths])


def write_file(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    table = read_files([write_file(tmp_path / "parallel.txt", LAYOUTS[layout])]).table
    assert table.to_dict(as_series=False) == {
        "en": ["Good day.", "Thanks."],
        "zh-TW": ["你好。", "謝謝。"],
    }


def test_indonesian_is_distinguished_from_row_numbers(tmp_path):
    path = write_file(tmp_path / "parallel.csv", "en,id\nGood morning.,Selamat pagi.\n")
    assert read_files([path]).table["id"].to_list() == ["Selamat pagi."]
    with pytest.raises(UserError, match="two or more languages"):
        read_files([write_file(path, "en,id\nGood morning.,1\n")])


def test_line_files(tmp_path):
    files = {
        "en": write_file(tmp_path / "en.txt", '"One\nTwo\nThree"\n'),
        "no": write_file(tmp_path / "no.txt", "En\n\nTre"),
    }
    result = read_files(files)
    assert result.table.rows() == [('"One', "En"), ('Three"', "Tre")]
    assert (result.read_count, result.dropped) == (3, {"empty sentence": 1})
    write_file(files["no"], "En\nTre\n")
    with pytest.raises(UserError, match=r"has 3 rows, but .*no\.txt has 2"):
        read_files(files)


def test_ntrex(real_data):
    names = {"en": "src.eng", "th": "ref.tha"}
    files = {code: real_data / f"ntrex/newstest2019-{name}.txt" for code, name in names.items()}
    table = read_files(files).table
    assert (table.height, table["en"].str.starts_with('"').sum()) == (1_997, 210)


def test_named_columns(tmp_path):
    path = write_file(tmp_path / "parallel.csv", "English,target\nGood day.,Allin p'unchay.\n")
    assert read_files([path], {"quy": "Target"}).table.columns == ["en", "quy"]
    write_file(path, "language,premise,claim\nen,A.,B.\nde,C.,D.\n")
    table = read_files([path], {"hypothesis": "claim"}).table
    assert table.rows() == [("A.", "C."), ("B.", "D.")]
