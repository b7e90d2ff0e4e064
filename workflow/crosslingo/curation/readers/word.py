"""Read a Word file as lines, with automatic list numbers rendered as text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn
from lxml import etree

from crosslingo.curation.example import Chapter, Example, normalize_characters
from crosslingo.curation.readers.chapters import find_headings, parse_heading
from crosslingo.curation.readers.lines import Line, merge_script_runs
from crosslingo.curation.readers.numbering import format_letter, format_roman
from crosslingo.curation.readers.scanner import BRACKETED_NUMBER, LETTER, scan_examples
from crosslingo.errors import UserError

# Tab stops are not resolved, so any indentation counts as alignment with the open example.
NOMINAL_INDENT = 40
NUMBER_FORMATS = frozendict(lowerLetter=format_letter, lowerRoman=format_roman)
RUN_CHARACTERS = frozendict(tab="\t", br="\n", cr="\n", noBreakHyphen="-", sym="\ufffd")
SCRIPT_PREFIXES = frozendict(subscript="_", superscript="^")
IS_ENABLED = "not(@w:val='0' or @w:val='false')"


def read_word(path: Path) -> list[Example]:
    try:
        document = docx.Document(str(path))
    except (OpcError, BadZipFile, KeyError, ValueError, etree.XMLSyntaxError) as error:
        raise UserError(f"{path} cannot be read as a Word file. Save it again as .docx.") from error
    parts = {
        relation.reltype.rpartition("/")[2]: relation.target_part
        for relation in document.part.rels.values()
        if not relation.is_external
    }
    numbering, footnotes = (
        parse_xml(parts[name].blob) if name in parts else etree.Element("empty")
        for name in ("numbering", "footnotes")
    )
    converter = LineConverter(path.name, document.styles.element, numbering)
    converter.convert_blocks(document.element.body)
    headings = converter.headings or find_headings(converter.lines)
    for footnote in footnotes:
        headings[converter.add_line("")] = Chapter(title=path.stem)
        converter.convert_blocks(footnote)
    return scan_examples(converter.lines, headings, Chapter(title=path.stem))


def _select_nodes(element: Any, expression: str, **variables: str) -> Any:
    return etree._Element.xpath(element, expression, namespaces=nsmap, **variables)


class LineConverter:
    def __init__(self, file_name: str, styles: Any, numbering: Any) -> None:
        self.file_name = file_name
        self.styles = {style.get(qn("w:styleId")): style for style in styles}
        self.numbering = numbering
        self.counters: dict[str, dict[int, int]] = {}
        self.used_list_ids: set[str] = set()
        self.lines: list[Line] = []
        self.headings: dict[int, Chapter] = {}

    def add_line(self, raw_line: str, is_indented: bool = False) -> int:
        """Append a line and return its index."""
        text = re.sub(r"\s*\t\s*", "  ", normalize_characters(raw_line).strip())
        starts_item = BRACKETED_NUMBER.match(text) or LETTER.match(text)
        index, indent = len(self.lines), NOMINAL_INDENT if is_indented and not starts_item else 0
        self.lines.append(Line(text, indent, self.file_name, number=index + 1, has_markup=True))
        return index

    def convert_blocks(self, container: Any) -> None:
        for block in container:
            if block.tag == qn("w:p"):
                self._convert_paragraph(block)
            elif block.tag == qn("w:tr"):
                self._convert_row(block)
            else:  # A table or a content control.
                self.convert_blocks(block)

    def _convert_paragraph(self, paragraph: Any) -> None:
        text = self._render_paragraph(paragraph)
        if self._get_property(paragraph, "w:outlineLvl/@w:val") == "0" and text.strip():
            self.headings[len(self.lines)] = parse_heading(" ".join(text.split()))
        left, hanging = (
            int(twips) if twips.isdigit() else 0
            for twips in (
                self._get_property(paragraph, f"w:ind/@w:{attribute}")
                for attribute in ("left", "hanging")
            )
        )
        for index, line in enumerate(text.split("\n")):
            self.add_line(line, is_indented=index > 0 or left > hanging or line[:1].isspace())

    def _convert_row(self, row: Any) -> None:
        """A table that aligns a gloss has a word in each cell, and a tier in each row or line."""
        cells = [
            "\n".join(map(self._render_paragraph, _select_nodes(cell, ".//w:p"))).split("\n")
            for cell in _select_nodes(row, "w:tc")
        ]
        for tier in range(max(map(len, cells), default=0)):
            words = (cell[tier].strip() for cell in cells if tier < len(cell))
            self.add_line(" ".join(filter(None, words)), is_indented=True)

    def _render_paragraph(self, paragraph: Any) -> str:
        runs = _select_nodes(paragraph, ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
        text = merge_script_runs("".join(part for run in runs for part in _render_run(run)))
        return self._render_number(paragraph) + text

    def _get_property(self, paragraph: Any, expression: str) -> str:
        """Return a paragraph property, from the paragraph itself or else from its styles."""
        element, visited_ids = paragraph, set()
        while element is not None:
            if value := _select_nodes(element, f"string(w:pPr/{expression})"):
                return value
            style_id = _select_nodes(element, "string(w:pPr/w:pStyle/@w:val | w:basedOn/@w:val)")
            element = self.styles.get(style_id) if style_id not in visited_ids else None
            visited_ids.add(style_id)
        return ""

    def _render_number(self, paragraph: Any) -> str:
        list_id = self._get_property(paragraph, "w:numPr/w:numId/@w:val")
        level = int(self._get_property(paragraph, "w:numPr/w:ilvl/@w:val") or 0)
        instance = "w:num[@w:numId=$list_id]"
        definition = f"w:abstractNum[@w:abstractNumId=../{instance}/w:abstractNumId/@w:val]"

        def get_value(expression: str) -> str:
            return _select_nodes(self.numbering, f"string({expression})", list_id=list_id)

        def get_level_value(index: int, name: str) -> str:
            return get_value(f"{definition}/w:lvl[@w:ilvl={index}]/w:{name}/@w:val")

        if not list_id or not (template := get_level_value(level, "lvlText")):
            return ""
        counters = self.counters.setdefault(get_value(f"{definition}/@w:abstractNumId"), {})
        restart = get_value(f"{instance}/w:lvlOverride[@w:ilvl={level}]/w:startOverride/@w:val")
        if restart and list_id not in self.used_list_ids:
            counters[level] = int(restart) - 1
        self.used_list_ids.add(list_id)
        counters[level] = counters.get(level, int(get_level_value(level, "start") or 1) - 1) + 1
        for deeper_level in [index for index in counters if index > level]:
            del counters[deeper_level]

        def format_counter(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            return NUMBER_FORMATS.get(get_level_value(index, "numFmt"), str)(counters.get(index, 1))

        return re.sub(r"%(\d)", format_counter, template) + "\t"


def _render_run(run: Any) -> Iterator[str]:
    if _select_nodes(run, f"w:rPr/w:vanish[{IS_ENABLED}]"):
        return
    prefix = SCRIPT_PREFIXES.get(_select_nodes(run, "string(w:rPr/w:vertAlign/@w:val)"))
    is_struck_out = _select_nodes(run, f"(w:rPr/w:strike | w:rPr/w:dstrike)[{IS_ENABLED}]")
    for child in run:
        if child.tag != qn("w:t"):
            yield RUN_CHARACTERS.get(etree.QName(child).localname, "")
        elif text := child.text:
            if is_struck_out:
                text = f"<{text}>"  # The usual notation for a deleted copy.
            yield f"{prefix}{{{text}}}" if prefix and text.strip() else text
