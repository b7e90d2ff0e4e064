"""The page in Chromium, in an otherwise empty directory, to verify that it is self-contained."""

import base64
import csv
import io
import json
import shutil
from itertools import product

import polars as pl
import pytest
from example_tables import ARABIC, MARKUP, build_study, build_table, render_page, write_tables
from playwright.sync_api import sync_playwright

from crosslingo.report.figures import draw, scores
from crosslingo.report.page.render import write_page

CHROMIUM = shutil.which("chromium")
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The first cells display as 80.0 and 75.1, but differ by 4.98.
ACCURACIES = {"first": [0.8004, 0.7, 0.6, 0.5], MARKUP: [0.7506, 0.72, 0.6, None]}
A4_TEXT_WIDTH = 688  # pixels, inside the page's margins
LATEX = "\\begin{tabular}{l} <b> & é \\end{tabular}\n"
PAPER_TABLE = {
    "caption": "Accuracy.",
    "row_groups": [["minilm"]],
    "columns": {"gold": [{"mean": "71.1", "sd": "0.4", "marks": "b", "is_best": True}]},
}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def report_path(tmp_path_factory):
    cells = [
        {"run": run, "premise": premise, "hypothesis": hypothesis, "accuracy": accuracy}
        for run, accuracies in ACCURACIES.items()
        for (premise, hypothesis), accuracy in zip(
            product(["en", "ar"], repeat=2), accuracies, strict=True
        )
    ]
    cells[1] |= {"low": 0.65, "high": 0.75}
    cells.append(cells[0] | {"by": "script", "premise": "Latin", "hypothesis": "Latin"})
    provenance = [{"item": item, "value": MARKUP} for item in ("study", "note")]
    tables = build_study("nli", "classification", "acceptability", encoder_count=1)
    tables |= {
        "grid_mean": build_table("grid_mean", *cells, task="nli", by="language", n=5010),
        "errors": tables["errors"].with_columns(text_pair=pl.lit(MARKUP)),
        "provenance": build_table("provenance", *provenance),
        "missing": build_table("missing", {"what": "=1+1", "remedy": 'a "tab"\there'}),
    }
    results_directory = tmp_path_factory.mktemp("results")
    write_tables(tables, results_directory)
    for file_name, text in {
        "nli_by_suite.tex": LATEX,
        "nli_by_suite.json": json.dumps([PAPER_TABLE]),
    }.items():
        (results_directory / "tables" / file_name).write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(draw, "TASK_PLOTTERS", [scores.plot_comparisons])
        draw.write_figures(results_directory)
    write_page(results_directory)
    return (results_directory / "report.html").move_into(tmp_path_factory.mktemp("inbox"))


@pytest.fixture
def open_page(browser):
    """Open a page, and fail the test if it logs a message or requests any other file."""
    page = browser.new_page()
    messages, urls = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda request: urls.append(request.url))

    def load_file(path):
        page.goto(path.as_uri())
        return page

    yield load_file
    assert messages == []
    assert [url for url in urls if not url.startswith("data:")] == [page.url.partition("#")[0]]
    page.close()


def expand_details(page):
    page.evaluate("document.querySelectorAll('details').forEach(element => element.open = true)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_every_link_and_image_resolves_inside_the_page(open_page, report_path):
    page = open_page(report_path)
    links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    targets = {link for link in links if not link.startswith("data:")}
    assert {"#comparisons-nli", "#table-missing"} <= targets <= {f"#{id}" for id in ids}
    assert len(ids) == len(set(ids))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    page.click(".cautions a")
    assert page.locator("#table-missing table").is_visible()


def test_each_download_equals_its_table(open_page, report_path):
    page = open_page(report_path)
    tables = page.eval_on_selector_all(
        ".table",
        """containers => containers.map(container => [
            container.nextElementSibling.querySelector("a[download]").href,
            [...container.firstElementChild.rows].map(
                row => [...row.cells].map(cell => cell.textContent)
            ),
        ])""",
    )
    assert len(tables) == page.locator("a[download$='.tsv']").count() > 20
    for uri, displayed_rows in tables:
        text = base64.b64decode(uri.partition(",")[2]).decode("utf-8-sig")
        expected_rows = [
            ["'=1+1" if cell == "=1+1" else " ".join(cell.split()) for cell in row]
            for row in displayed_rows
        ]
        assert list(csv.reader(io.StringIO(text), delimiter="\t")) == expected_rows

    expand_details(page)
    with page.expect_download() as download:
        page.click("a[download='nli_by_suite.tex']")
    assert download.value.path().read_text(encoding="utf-8") == LATEX
    assert page.locator("#paper td").all_text_contents() == ["minilm", "71.1 b ± 0.4"]


def test_a_table_sorts_by_number_and_by_text(open_page, report_path):
    table = open_page(report_path).locator("#scores-nli table")
    headings, rows = table.locator("th"), table.locator("tbody tr")

    def read_column(index):
        return [
            text.split()[0] for text in rows.locator(f"td:nth-child({index})").all_inner_texts()
        ]

    headings.nth(2).click()
    descending_scores = sorted(read_column(3), key=float, reverse=True)
    assert read_column(3) == descending_scores
    headings.nth(2).click()
    assert read_column(3) == descending_scores[::-1]
    headings.first.locator("button").press("Enter")
    assert read_column(1) == [
        "majority/english",
        "majority/mixed",
        "minilm/english",
        "minilm/mixed",
    ]


def test_the_grid_switches_run_subtracts_unrounded_values_and_regroups(open_page, report_path):
    page = open_page(report_path)
    cells = page.locator(".cells td")
    assert cells.all_inner_texts() == ["80.0", "70.0", "60.0", "50.0"]
    color = cells.nth(2).get_attribute("style")
    page.select_option("[name=run]", label=MARKUP)
    assert cells.all_inner_texts() == ["75.1", "72.0", "60.0", ""]
    assert cells.nth(2).get_attribute("style") == color
    page.select_option("[name=subtract]", label="first")
    assert cells.all_inner_texts() == ["−5.0", "+2.0", "0.0", ""]
    cells.first.hover()
    assert f"−5.0 points (not tested)\n{MARKUP}: 75.1%" in page.inner_text(".readout")
    page.select_option("[name=by]", "script")
    assert page.locator(".cells th").all_inner_texts() == ["", "Latin", "Latin"]


def test_keyboard_focus_shows_cell_interval_and_size(open_page, report_path):
    page = open_page(report_path)
    page.focus(".cells td")
    for key in ("ArrowUp", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text(".readout").splitlines() == [
        "English premise, Arabic hypothesis",
        "first: 70.0% (65.0 to 75.0), n = 5,010",
    ]


def test_user_text_is_not_markup_and_has_its_own_direction(open_page, report_path):
    page = open_page(report_path)
    page.locator("#errors summary").first.click()
    texts = page.locator(".sentence span:visible").all()
    assert [text.inner_text() for text in texts] == [ARABIC, MARKUP]
    assert page.inner_text("h1").startswith(MARKUP) and page.inner_text(".note") == MARKUP
    assert page.evaluate("window.injected") is None
    direction_script = "element => getComputedStyle(element).direction"
    assert [text.evaluate(direction_script) for text in texts] == ["rtl", "ltr"]


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", A4_TEXT_WIDTH)])
def test_no_table_overflows(open_page, report_path, media, width):
    page = open_page(report_path)
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    expand_details(page)
    overflowing_tables = page.eval_on_selector_all(
        ".table", "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.ariaLabel)"
    )
    assert overflowing_tables == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_grid_of_93_languages_fits_the_viewport_and_readout_overlaps_no_cell(open_page, tmp_path):
    tables = build_study("nli", encoder_count=1, corpus_count=1, language_count=93)
    render_page(tables, tmp_path)
    page = open_page(tmp_path / "report.html")
    assert page.locator(".cells td").count() == 93 * 93
    page.locator(".cells td").last.focus()
    readout, cells = (page.locator(name).bounding_box() for name in (".readout", ".cells"))
    assert readout["y"] + readout["height"] <= cells["y"]
    assert page.eval_on_selector(".cells", "element => element.scrollWidth <= element.clientWidth")
