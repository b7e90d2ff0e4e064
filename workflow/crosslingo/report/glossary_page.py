"""`python -m crosslingo.report.glossary_page` writes the manual's glossary and references.

The report explains its terms, and cites its sources, from the same two lists.
"""

from collections.abc import Iterator
from importlib.resources import files

import yaml

from crosslingo.bundle import get_bundle_directory
from crosslingo.catalog.entries import read_entries
from crosslingo.files import write_text
from crosslingo.study.reference import END_MARKER, START_MARKER

PAGE_PATH = get_bundle_directory() / "docs/glossary.md"


def _format_reference(entry: dict[str, str]) -> str:
    *first_authors, last_author = entry["author"].split(" and ")
    authors = f"{', '.join(first_authors)} and {last_author}" if first_authors else last_author
    venue = entry.get("booktitle") or entry.get("journal") or entry["howpublished"]
    text = f"- {authors}. {entry['year']}. {entry['title']}. *{venue}*."
    return text.translate(str.maketrans("", "", "{}")).replace(" -- ", " – ")


def _iterate_lines() -> Iterator[str]:
    terms = yaml.safe_load((files("crosslingo.report.page") / "glossary.yaml").read_bytes())
    yield "\n## Terms in reports and tables\n\n| Term | Meaning |\n|---|---|"
    for term in sorted(terms, key=str.lower):
        yield f"| {term} | {terms[term]['definition']} |"
    yield "\n## References for data sets, models and methods\n"
    references = read_entries("references").values()
    for entry in sorted(
        references, key=lambda entry: entry["author"].split(" and ")[0].split()[-1]
    ):
        yield _format_reference(entry)


def generate_page() -> str:
    introduction = PAGE_PATH.read_text(encoding="utf-8").partition(START_MARKER)[0]
    return f"{introduction}{START_MARKER}\n{'\n'.join(_iterate_lines())}\n\n{END_MARKER}\n"


if __name__ == "__main__":
    write_text(PAGE_PATH, generate_page())
