"""Collect the examples of gb4e, langsci-gb4e, linguex and expex."""

import re
from dataclasses import dataclass
from pathlib import Path

from crosslingo.curation.example import Chapter, Example
from crosslingo.curation.marks import split_mark
from crosslingo.curation.readers.latex.document import Document
from crosslingo.curation.readers.latex.item import Field, Item, convert_text
from crosslingo.curation.readers.latex.macros import ACCENTS, get_symbols
from crosslingo.curation.readers.latex.parser import Command, Node, get_literal_text
from crosslingo.curation.readers.latex.stream import NodeStream
from crosslingo.curation.readers.numbering import format_letter, format_roman
from crosslingo.errors import UserError

# gb4e shorthands, with the number of lists that each opens or closes.
OPEN_COMMANDS = frozendict(ea=1, eas=1, eafirst=1, eanoraggedright=1, eal=2, ealnoraggedright=2)
CLOSE_COMMANDS = frozendict(z=1, zs=1, zlast=1, zl=2, zllast=2, xe=2)
ITEM_COMMANDS = frozendict(ex="", sn="", exi="m", exr="m", exp="m")
LINGUEX_COMMAND = re.compile(r"(ex|[a-f])(?:i?g?|gi)|z")
GLOSS_COMMANDS = frozendict(
    gll=(Field.SENTENCE, Field.GLOSS, Field.BODY),
    glll=(Field.SENTENCE, Field.IGNORED, Field.GLOSS, Field.BODY),
    gllll=(Field.SENTENCE, Field.IGNORED, Field.IGNORED, Field.GLOSS, Field.BODY),
    gla=(Field.SENTENCE, Field.BODY),
    glb=(Field.GLOSS, Field.BODY),
    glc=(Field.GLOSS, Field.BODY),
    glpreamble=(Field.REMARK, Field.BODY),
    glft=(Field.TRANSLATION, Field.BODY),
    glt=(Field.TRANSLATION,),
    trans=(Field.TRANSLATION,),
)
LIST_ENVIRONMENT = re.compile(r"exe|xlist\w*|qlist")
# Environments that only affect layout, with their signatures.
LAYOUT_ENVIRONMENTS = frozendict(
    minipage="ooom", multicols="m", otherlanguage="m", flushleft="", sloppypar="", samepage=""
)
DIAGRAM_MESSAGE = "is a table, tree or formula"
UNREADABLE_COMMANDS = frozendict(
    {
        "@strikeout": "has struck-out text",
        "@phonetic": "has a phonetic transcription",
        "@verbatim": "has verbatim text",
    }
)
RESERVED_NAMES = frozenset(
    {*OPEN_COMMANDS, *CLOSE_COMMANDS, *ITEM_COMMANDS, *GLOSS_COMMANDS}
    | {"b", "c", "d", "pex", "begingl", "begin", "end", "par", "\\", "newline", "hfill"}
    | {"footnote", "footnotetext", "chapter", "addchap", "appendix"}
)


@dataclass
class ExampleList:
    opening: Command
    package: str
    item_count: int = 0
    item: Item | None = None


def read_latex(path: Path) -> list[Example]:
    document = Document(path, RESERVED_NAMES)
    collector = ExampleCollector(document, Chapter(title=path.stem), [])
    try:
        collector.collect_examples(document.open_file(path))
    except RecursionError:
        raise UserError(f"{path}: a macro nests groups or footnotes without end.") from None
    return [item.build_example() for item in collector.items if not item.is_heading()]


class ExampleCollector:
    """Tracks the open example lists of the main text, or of one footnote."""

    def __init__(
        self, document: Document, chapter: Chapter, items: list[Item], is_footnote: bool = False
    ) -> None:
        self.document = document
        self.chapter = chapter
        self.items = items
        self.is_footnote = is_footnote
        self.lists: list[ExampleList] = []
        self.example_count = self.chapter_count = 0
        self.is_appendix = self.is_preamble = False
        self.is_main_matter = True
        self.stream = NodeStream([])

    @property
    def item(self) -> Item | None:
        return self.lists[-1].item if self.lists else None

    @property
    def package(self) -> str:
        return self.lists[0].package if self.lists else ""

    def collect_examples(self, nodes: list[Node]) -> None:
        self.stream = NodeStream(nodes)
        for node in self.document.expand_nodes(self.stream):
            if isinstance(node, Command):
                if not (self._handle_list_command(node) or self._handle_document_command(node)):
                    self._handle_text_command(node)
            elif self.item:
                self.item.append_text(node)
        self._check_lists_closed()

    def _check_lists_closed(self) -> None:
        if self.lists and self.package != "linguex":
            opening = self.lists[0].opening
            raise UserError(
                f"{opening.location}: the example opened by `\\{opening.name}` is never closed. "
                "Add its `\\z`, `\\end{exe}` or `\\xe`."
            )
        self.lists.clear()

    def _handle_list_command(self, command: Command) -> bool:
        name = command.name
        if LINGUEX_COMMAND.fullmatch(name) and self._accepts_linguex(name):
            self._handle_linguex_command(command)
        elif name == "par" and self.package == "linguex":
            self.lists.clear()
        elif name == "pex" or (name == "ex" and not self.lists):
            self._check_lists_closed()
            self.lists.append(ExampleList(command, "expex"))
            self._start_expex_item(command)
        elif name == "a" and self.package == "expex":
            if len(self.lists) == 1:
                self.lists.append(ExampleList(command, "expex"))
            self._start_expex_item(command)
        elif name in OPEN_COMMANDS:
            self.lists.append(ExampleList(command, "gb4e"))
            self._start_gb4e_item(command)
            if OPEN_COMMANDS[name] == 2:
                self.lists.append(ExampleList(command, "gb4e"))
        elif name in ITEM_COMMANDS and self.lists:
            if self.package == "expex":
                self._check_lists_closed()
            self.stream.read_arguments(ITEM_COMMANDS[name])
            self._start_gb4e_item(command)
        elif name in CLOSE_COMMANDS:
            self._close_lists(command, CLOSE_COMMANDS[name])
        elif name in ("begin", "end"):
            self._handle_environment(command, get_literal_text(self.stream.read_argument()))
        else:
            return False
        return True

    def _accepts_linguex(self, name: str) -> bool:
        is_in_scope = name.startswith("ex") or self.package == "linguex"
        return is_in_scope and bool(self.stream.read_pattern(r"\."))

    def _handle_linguex_command(self, command: Command) -> None:
        name = command.name
        if name == "z":
            self.lists.pop()
            return
        if name.startswith("ex"):
            self._check_lists_closed()
        if name.startswith(("ex", "a")) or len(self.lists) == 1:
            self.lists.append(ExampleList(command, "linguex"))
        item = self._start_item(command)
        if self.stream.peek_node() == "[":  # A custom label follows the dot without a space.
            self.stream.read_optional_argument()
        if "g" in name:
            item.start_fields(Field.SENTENCE, Field.GLOSS, Field.TRANSLATION)

    def _start_gb4e_item(self, command: Command) -> None:
        item = self._start_item(command)
        if (judgement := self.stream.read_optional_argument()) is None:
            return
        text = re.sub(r"^\^\{(.*)\}$", r"\1", self._render_text(judgement))
        if not split_mark(text)[1] or text.lower() == "ok":
            item.mark = text.upper()
        else:
            item.append_text(f"[{text}]")
            item.add_review_reason(f"has the unknown judgement `{text}`")

    def _start_expex_item(self, command: Command) -> None:
        self._start_item(command)
        if getattr(self.stream.peek_node(), "name", "") == "@tie":
            self.stream.pop_node()
        if (options := self.stream.read_optional_argument()) and "=" not in get_literal_text(
            options
        ):
            self.stream.push_nodes(["[", *options, "]"])
        self.stream.read_pattern(r"\s*<[^<>]*>")

    def _start_item(self, command: Command) -> Item:
        self.example_count += len(self.lists) == 1
        self.lists[-1].item_count += 1
        number = format_roman(self.example_count) if self.is_footnote else str(self.example_count)
        letter = ".".join(
            format_letter(sublist.item_count) if depth == 0 else format_roman(sublist.item_count)
            for depth, sublist in enumerate(self.lists[1:])
        )
        path, line = command.location.path, command.location.line
        item = Item(Example(number, letter, self.chapter, path.name, line, has_markup=True))
        for parent in (outer.item for outer in self.lists[:-1] if outer.item):
            parent.has_children = True
            item.example.remarks += parent.get_lines(Field.BODY) + parent.get_lines(Field.REMARK)
            if parent.mark or split_mark(" ".join(parent.get_lines(Field.BODY)))[0]:
                item.add_review_reason("its parent item has a mark, which may apply to it")
        self.lists[-1].item = item
        self.items.append(item)
        return item

    def _close_lists(self, command: Command, count: int) -> None:
        if not self.lists:
            raise UserError(f"{command.location}: `\\{command.name}` closes no open example.")
        del self.lists[-count:]

    def _handle_environment(self, command: Command, environment: str) -> None:
        is_begin = command.name == "begin"
        if LIST_ENVIRONMENT.fullmatch(environment):
            command = Command(f"{command.name}{{{environment}}}", command.location)
            if is_begin:
                self.stream.read_optional_argument()
                self.lists.append(ExampleList(command, "gb4e"))
            else:
                self._close_lists(command, 1)
        elif environment == "document":
            self.is_preamble = False
            while self.stream and not is_begin:
                if getattr(self.stream.peek_node(), "name", "") == "@endinput":
                    break
                self.stream.pop_node()
        elif is_begin and environment in LAYOUT_ENVIRONMENTS:
            self.stream.read_arguments(LAYOUT_ENVIRONMENTS[environment])
        elif is_begin and self.item:
            self.item.example.exclusion_reason = DIAGRAM_MESSAGE
            if environment == "tabular":
                self.stream.read_arguments("om")

    def _handle_document_command(self, command: Command) -> bool:
        match command.name:
            case "footnote" | "footnotetext":
                self.stream.read_optional_argument()
                footnote = ExampleCollector(self.document, self.chapter, self.items, True)
                footnote.collect_examples(self.stream.read_argument())
            case "chapter" | "addchap":
                self._start_chapter(command)
            case "appendix":
                self.is_appendix, self.chapter_count = True, 0
            case "frontmatter" | "mainmatter" | "backmatter":
                self.is_main_matter = command.name == "mainmatter"
            case "documentclass":
                self.is_preamble = True
            case "@missing":
                name = get_literal_text(self.stream.read_argument())
                if not self.is_preamble:  # There it may be a file of the TeX distribution.
                    raise UserError(
                        f"{command.location}: the included file `{name}` does not exist. "
                        "Restore it, or comment out the line."
                    )
            case _:
                return False
        return True

    def _start_chapter(self, command: Command) -> None:
        self._check_lists_closed()
        star, _, title = self.stream.read_arguments("som")
        number = ""
        if not star and self.is_main_matter and command.name == "chapter":
            self.chapter_count += 1
            self.example_count = 0
            if self.is_appendix:
                number = format_letter(self.chapter_count).upper()
            elif self.document.is_main_file:
                number = str(self.chapter_count)
        self.chapter = Chapter(number, self._render_text(title or []))

    def _handle_text_command(self, command: Command) -> None:
        name, item = command.name, self.item
        if item is None:
            return
        if name in GLOSS_COMMANDS:
            if name in ("gla", "glb", "glc") and self.stream.peek_node() == "[":
                self.stream.read_optional_argument()
            item.start_fields(*GLOSS_COMMANDS[name])
        elif name in ("\\", "newline", "par"):
            self.stream.read_pattern(r"\*$")
            if self.stream.peek_node() == "[":
                self.stream.read_optional_argument()
            item.break_line()
        elif name == "hfill":
            item.start_fields(Field.REMARK, *item.pending_fields)
        elif name == "@remark":
            item.example.remarks.append(self._render_text(self.stream.read_argument()))
        elif name == "@diagram":
            item.example.exclusion_reason = DIAGRAM_MESSAGE
            item.append_text(" ")
        elif name == "begingl":
            if "nlevel" in get_literal_text(self.stream.read_optional_argument() or []):
                item.add_review_reason("has glosses in expex's `nlevel` style")
        elif name in ACCENTS:
            self.stream.push_nodes([*self.stream.read_argument(), ACCENTS[name]])
        elif name in get_symbols():
            item.append_text(get_symbols()[name])
        elif item.current_field is Field.GLOSS:
            item.append_text(name.upper())  # An abbreviation, as in the leipzig package.
        elif item.current_field is Field.BODY and item.get_lines(Field.SENTENCE):
            item.example.remarks.append(
                f"({name.capitalize()})"
            )  # Often a language tag, such as `\danish`.
        elif item.current_field in (Field.BODY, Field.SENTENCE):
            item.add_review_reason(UNREADABLE_COMMANDS.get(name, f"has the unknown macro \\{name}"))
            item.append_text(" " if name in UNREADABLE_COMMANDS else f"\\{name} ")

    def _render_text(self, nodes: list[Node]) -> str:
        """Convert an argument to plain text. An unknown command is kept, so that it is noticed."""
        stream, parts = NodeStream(nodes), []
        for node in self.document.expand_nodes(stream):
            if isinstance(node, str):
                parts.append(node)
            elif node.name in ACCENTS:
                stream.push_nodes([*stream.read_argument(), ACCENTS[node.name]])
            elif node.name in ("footnote", "@remark"):
                stream.read_argument()
            else:
                parts.append(get_symbols().get(node.name, f"\\{node.name}"))
        return convert_text("".join(parts))
