import re

import pytest
from grammar_page import render_page
from PIL import Image

from crosslingo.cli.curate import curate_sources
from crosslingo.curation.readers import ocr
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table

SHORT_PAGE = """\
(1)\ta.\tLos niños juegan en el jardín.
\tb.\t*Los niños juega en el jardín.
\tc.\t?La mayoría llegaron cansados.
\td.\tCreo (*de) que mañana lloverá.
\te.\t#La piedra insistió en la dieta.
"""
# Every sentence that the page prints without a mark.
ACCEPTABLE_SENTENCES = {
    "Los niños juegan en el jardín.",
    "Mi cuñada vendió su camión.",
    "La canción era muy bonita.",
    "¿Quién compró esas manzanas?",
    "Las profesoras que llegaron ayer desde Córdoba todavía no han encontrado una habitación "
    "cerca de la estación.",
    "Nosotros cantamos cada mañana.",
    "El árbol tiene hojas amarillas.",
    "Aquella señora leía el periódico.",
    "Tú sabes dónde está el andén.",
    "Creo que mañana lloverá.",
    "Inés confía en sus compañeros.",
    "Ramón llegó ayer al pueblo.",
    "Ramón llegó al pueblo.",
    "Todo depende de tu decisión.",
    "El médico insistió en la dieta.",
    "Lucía sueña con un viaje a Perú.",
    "Mis tíos carecen de paciencia.",
    "El capitán renunció a su cargo.",
    "Andrés pidió una taza de café.",
    "Nadie se acordó de la reunión.",
    "Ella siempre habla de política.",
}


@pytest.fixture
def page_path(tmp_path):
    try:
        ocr.get_tesseract_model("es")
    except UserError as error:
        pytest.skip(str(error))
    return tmp_path / "page.png"


def test_curate_labels_page_image(page_path, tmp_path):
    render_page(page_path)
    curate_sources([page_path], "es", tmp_path / "sheet.xlsx")
    corpus = read_table(tmp_path / "sheet.xlsx").drop_nulls("label")
    assert corpus.height >= 30
    assert min(corpus["label"].value_counts()["count"]) >= 12
    assert set(corpus.filter(label="acceptable")["text"]) <= ACCEPTABLE_SENTENCES
    assert not set(corpus.filter(label="unacceptable")["text"]) & ACCEPTABLE_SENTENCES
    assert set(corpus["category"]) == {"La concordancia", "Las preposiciones"}


def test_mark_detection_finds_marks_dropped_by_ocr(page_path, tmp_path, monkeypatch):
    render_page(page_path, SHORT_PAGE)
    get_word_text = ocr._get_word_text
    monkeypatch.setattr(
        ocr, "_get_word_text", lambda word: re.sub(r"[*?#]|^\S+(?=La)", "", get_word_text(word))
    )
    curate_sources([page_path], "es", tmp_path / "sheet.xlsx")
    unmarked_row, *marked_rows = read_table(tmp_path / "sheet.xlsx").rows(named=True)
    assert unmarked_row["label"] == "acceptable"
    assert len(marked_rows) == 5
    for row in marked_rows:
        assert (row["label"], row["suggested"]) == (None, None)
        assert "mark that OCR did not read" in row["reason"]


def test_curate_reads_every_tiff_frame(page_path, tmp_path):
    render_page(page_path, SHORT_PAGE)
    with Image.open(page_path) as image:
        blank_image = Image.new("L", (600, 600), "white")
        blank_image.save(tmp_path / "book.tif", save_all=True, append_images=[image])
    curate_sources([tmp_path / "book.tif"], "es", tmp_path / "sheet.tsv")
    assert read_table(tmp_path / "sheet.tsv")["page"].to_list() == ["2"] * 6


def test_curate_rejects_low_resolution(page_path, tmp_path):
    render_page(page_path, SHORT_PAGE)
    with Image.open(page_path) as image:
        image.resize((image.width * 2 // 5, image.height * 2 // 5)).save(tmp_path / "small.png")
    with pytest.raises(UserError, match="300 dpi"):
        curate_sources([tmp_path / "small.png"], "es", tmp_path / "sheet.tsv")


def test_curate_rejects_corrupt_image(page_path, tmp_path):
    page_path.write_text("not an image")
    with pytest.raises(UserError, match=r"page\.png cannot be read as an image"):
        curate_sources([page_path], "es", tmp_path / "sheet.tsv")


def test_get_tesseract_model_reports_missing_language(page_path, tmp_path, monkeypatch):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(UserError, match="apt install tesseract-ocr-ita"):
        ocr.get_tesseract_model("it")


def test_get_tesseract_model_reports_missing_executable(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="apt install tesseract-ocr tesseract-ocr-spa"):
        ocr.get_tesseract_model("es")
