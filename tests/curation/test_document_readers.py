import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from pycldf import Generic, term_uri

from crosslingo.errors import UserError

PAGE_WIDTH, PAGE_HEIGHT = 500, 700
PROSE = "The following examples show how the verb agrees with its subject, as in"


def write_pdf(path, pages):
    """Each page is a list of (x, distance from the top, text) with an optional font size."""
    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as document:
        for page in pages:
            figure = Figure(figsize=(PAGE_WIDTH / 72, PAGE_HEIGHT / 72))
            for x, y, text, *font_size in page:
                size = font_size[0] if font_size else 10
                figure.text(x / PAGE_WIDTH, 1 - y / PAGE_HEIGHT, text, fontsize=size)
            document.savefig(figure)


def align_words(y, text):
    return [(110 + 50 * index, y, word) for index, word in enumerate(text.split())]


def test_pdf_separates_gloss_subscript_and_footnote(curate_file, tmp_path):
    first_page = [
        (50, 100, PROSE),
        (50, 113, "(1) and in the examples after it."),
        *[(50, 126, "(1)"), (85, 126, "a."), *align_words(126, "Heute hat der Lehrer")],
        (400, 126, "(German)"),
        *align_words(139, "today has the teacher"),
        *[(50, 597, "1", 6), (60, 600, "Compare:", 8), (60, 610, "(i)", 8)],
        *[(90, 610, "Der Lehrer liest oft.", 8), (240, 670, "1")],
    ]
    second_page = [
        *align_words(100, "das Buch gelesen."),
        *align_words(113, "the book read"),
        (110, 126, "‘The teacher read the book.’"),
        *[
            (85, 139, "b."),
            (102, 139, "*"),
            (110, 139, "Heute der Lehrer liest."),
            (222, 135, "2", 7),
        ],
        *[(50, 152, "(2)"), (102, 152, "*"), (110, 152, "Lena"), (134.5, 154, "i", 7)],
        *[(142, 152, "wäscht sie."), (50, 165, PROSE), (240, 670, "2")],
    ]
    write_pdf(tmp_path / "book.pdf", [first_page, second_page])
    sheet = curate_file("book.pdf")
    assert sheet.select("page", "number", "text", "label").rows() == [
        ("1", "1a", "Heute hat der Lehrer das Buch gelesen.", "acceptable"),
        ("1", "i", "Der Lehrer liest oft.", "acceptable"),
        ("2", "1b", "Heute der Lehrer liest.", "unacceptable"),
        ("2", "2", "Lena wäscht sie.", None),
    ]
    assert sheet["gloss"][0] == "today has the teacher the book read"
    assert sheet["as_printed"][-1] == "* Lena_{i} wäscht sie."


def test_pdf_columns_are_read_separately(curate_file, tmp_path):
    page = [(x, 100 + 13 * row, PROSE[:39]) for x in (30, 260) for row in range(10)]
    page += [(30, 230, "(1)"), (60, 230, "Der Hund bellt laut.")]
    page += [(260, 230, "(2)"), (290, 230, "*Der Hund bellen laut.")]
    write_pdf(tmp_path / "paper.pdf", [page])
    assert curate_file("paper.pdf").select("text", "label").rows() == [
        ("Der Hund bellt laut.", "acceptable"),
        ("Der Hund bellen laut.", "unacceptable"),
    ]


def test_pdf_without_text_suggests_ocr(curate_file, tmp_path):
    write_pdf(tmp_path / "scan.pdf", [[]])
    with pytest.raises(UserError, match="pdftoppm"):
        curate_file("scan.pdf")


@pytest.mark.parametrize("name", ["book.pdf", "book.docx", "metadata.json", "examples.csv"])
def test_corrupt_document_is_rejected(curate_file, name):
    with pytest.raises(UserError, match=f"{name} cannot be read as"):
        curate_file(name, "plain text")


def test_word_list_numbers_tables_and_tracked_changes(curate_file, tmp_path):
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{index}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for index, (style, text) in enumerate([("decimal", "(%1)"), ("lowerLetter", "%2.")])
    )
    for element in (
        f'<w:abstractNum {nsdecls("w")} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {nsdecls("w")} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(element))

    def add_list_item(text, level):
        paragraph = document.add_paragraph(text)
        numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        numbering.get_or_add_numId().val, numbering.get_or_add_ilvl().val = 90, level
        return paragraph

    document.add_heading("2 Verben", level=1)
    add_list_item("", 0)
    add_list_item("Der\tHund\tbellt.", 1)
    document.add_paragraph("\tthe\tdog\tbarks\n\t‘The dog barks.’")
    paragraph = add_list_item("*Der Hund ", 1)
    for tag, word in (("del", "bellt."), ("ins", "bellen.")):
        paragraph._p.append(
            parse_xml(f"<w:{tag} {nsdecls('w')}><w:r><w:t>{word}</w:t></w:r></w:{tag}>")
        )
    document.add_paragraph(PROSE)
    paragraph = add_list_item("*Lena", 0)
    paragraph.add_run("i").font.subscript = True
    paragraph.add_run(" wäscht sie.")
    table = document.add_table(2, 4)
    for row, words in zip(table.rows, ["(3) Die Frau liest.", " the woman reads"], strict=True):
        for cell, word in zip(row.cells, words.split(" "), strict=True):
            cell.text = word
    document.save(tmp_path / "draft.docx")

    sheet = curate_file("draft.docx")
    assert sheet.select("number", "text", "label", "gloss").rows() == [
        ("1a", "Der Hund bellt.", "acceptable", "the dog barks"),
        ("1b", "Der Hund bellen.", "unacceptable", None),
        ("2", "Lena wäscht sie.", None, None),
        ("3", "Die Frau liest.", "acceptable", "the woman reads"),
    ]
    assert set(sheet["category"]) == {"Verben"}


@pytest.mark.parametrize("entry_point", ["Generic-metadata.json", "examples.csv"])
def test_cldf_gives_judgements_languages_and_attribution(curate_file, tmp_path, entry_point):
    dataset = Generic.in_dir(tmp_path)
    dataset.add_component("LanguageTable")
    judgement = {"name": "Judgement", "propertyUrl": term_uri("grammaticalityJudgement")}
    dataset.add_component("ExampleTable", judgement)
    dataset.properties.update({"dc:license": "CC-BY-4.0", "dc:bibliographicCitation": "Test data"})
    examples = [
        ("l1", "Der Hund bellt.", None),
        ("l1", "Der Hund bellen.", "*"),
        ("l2", "Hunden gør højt.", None),
    ]
    dataset.write(
        LanguageTable=[{"ID": "l1", "ISO639P3code": "deu"}, {"ID": "l2", "Name": "Danish"}],
        ExampleTable=[
            {"ID": f"e{index}", "Language_ID": language, "Primary_Text": text}
            | {"Judgement": mark, "Gloss": ["the", "dog", "barks"]}
            for index, (language, text, mark) in enumerate(examples)
        ],
    )
    sheet = curate_file(entry_point)
    assert sheet.select("language", "label").rows() == [
        ("de", "acceptable"),
        ("de", "unacceptable"),
        ("da", None),
    ]
    assert sheet.select("gloss", "citation", "licence").row(0) == (
        "the dog barks",
        "Test data",
        "CC-BY-4.0",
    )
