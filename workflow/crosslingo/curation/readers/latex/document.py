"""Expand a document's includes, conditionals and macros into a flat sequence."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from crosslingo.curation.readers.latex.macros import (
    DEFINITION_COMMANDS,
    Macro,
    get_builtin_macros,
    read_definition,
)
from crosslingo.curation.readers.latex.parser import (
    Command,
    Group,
    Location,
    Node,
    get_literal_text,
    parse_latex,
)
from crosslingo.curation.readers.latex.stream import NodeStream
from crosslingo.errors import UserError
from crosslingo.tables.text import read_text

INCLUDE_COMMANDS = frozenset({"input", "include", "subfile", "includepaper"})
DOCUMENT_CLASS = re.compile(r"^[^%\n]*\\documentclass", re.MULTILINE)
# Limits for one macro call in the source, with all the calls that it expands to.
MAX_EXPANSIONS = 20_000
MAX_EXPANSION_NODES = 200_000


class Document:
    """`reserved_names` are the commands that the caller interprets, which are never expanded."""

    def __init__(self, path: Path, reserved_names: Container[str]) -> None:
        self.root_directory = path.parent
        self.reserved_names = reserved_names
        self.macros: dict[str, Macro] = {}
        self.include_stack: list[Path] = []
        self.expansion_count = self.expansion_node_count = 0
        self.call_sites: set[Command] = set()
        self.is_main_file = bool(DOCUMENT_CLASS.search(read_text(path)))
        if not self.is_main_file:
            self._load_main_file(path)

    def open_file(self, path: Path) -> list[Node]:
        self.include_stack.append(path.resolve())
        nodes = parse_latex(read_text(path), path)
        return [*nodes, " ", Command("@endinput", Location(path, 0))]

    def expand_nodes(self, stream: NodeStream) -> Iterator[str | Command]:
        """Yield text and unexpandable commands. The caller reads their arguments from `stream`."""
        while stream:
            match node := stream.pop_node():
                case str():
                    yield node
                case Group(children):
                    # The empty string keeps a command from reading past the end of its group.
                    stream.push_nodes([*children, ""])
                case Command() if node.name in self.reserved_names:
                    yield node
                case Command() if not self._execute_command(node, stream):
                    yield node

    def _execute_command(self, command: Command, stream: NodeStream) -> bool:
        name = command.name
        if name in DEFINITION_COMMANDS:
            self._define_macro(name, stream)
        elif name in INCLUDE_COMMANDS:
            stream.push_nodes(self._include_file(command, stream))
        elif name == "usepackage":
            self._load_packages(stream)
        elif name == "@endinput":
            self.include_stack.pop()
        elif name == "endinput":
            while stream and getattr(stream.peek_node(), "name", "") != "@endinput":
                stream.pop_node()
        elif name == "iffalse":
            _skip_false_branch(command, stream)
        elif macro := get_builtin_macros().get(name):
            stream.push_nodes(macro.expand(stream))
        elif macro := self.macros.get(name):
            stream.push_nodes(self._expand_user_macro(command, macro, stream))
        else:
            return False
        return True

    def _expand_user_macro(self, command: Command, macro: Macro, stream: NodeStream) -> list[Node]:
        # Only recursion revisits a call site, so a new call site resets the expansion counters.
        if command not in self.call_sites:
            self.call_sites.add(command)
            self.expansion_count = self.expansion_node_count = 0
        nodes = macro.expand(stream)
        self.expansion_count += 1
        self.expansion_node_count += _count_nodes(nodes)
        if self.expansion_count > MAX_EXPANSIONS or self.expansion_node_count > MAX_EXPANSION_NODES:
            raise UserError(
                f"{command.location}: the expansion of `\\{command.name}` does not terminate. "
                "Remove the recursion from its definition."
            )
        return nodes

    def _define_macro(self, command_name: str, stream: NodeStream) -> None:
        if not (definition := read_definition(command_name, stream)):
            return
        name, macro = definition
        match macro.body:
            case [Command(target)] if command_name == "let" and target in self.macros:
                macro = self.macros[target]
            case _ if _needs_tex(macro.body):
                self.macros.pop(name, None)
                return
        self.macros[name] = macro

    def _find_included_file(self, command: Command, stream: NodeStream) -> tuple[str, Path | None]:
        name = stream.read_pattern(r"\s*\S+").strip() or get_literal_text(stream.read_argument())
        candidates = (
            directory / (name + suffix)
            for directory in (self.root_directory, command.location.path.parent)
            for suffix in (".tex", "")
        )
        return name, next(filter(Path.is_file, candidates), None)

    def _include_file(self, command: Command, stream: NodeStream) -> list[Node]:
        name, path = self._find_included_file(command, stream)
        if path is None:
            return [Command("@missing", command.location), Group([name])]
        if path.resolve() in self.include_stack:
            raise UserError(
                f"{command.location}: `\\{command.name}{{{name}}}` includes a file that is already "
                "being read. Remove the circular include."
            )
        return self.open_file(path)

    def _load_packages(self, stream: NodeStream) -> None:
        """Load the definitions of the packages that are stored with the document."""
        stream.read_optional_argument()
        for name in get_literal_text(stream.read_argument()).split(","):
            if (path := self.root_directory / f"{name.strip()}.sty").is_file():
                self._load_definitions(path, set())

    def _load_definitions(self, path: Path, included_paths: set[Path]) -> None:
        """Load the top-level definitions of `path`, and add its includes to `included_paths`."""
        # A package may change category codes, and so be unparsable. Its macros then stay unknown.
        with suppress(UserError):
            stream = NodeStream(parse_latex(read_text(path), path))
            while stream:
                match node := stream.pop_node():
                    case Command(name) if name in DEFINITION_COMMANDS:
                        self._define_macro(name, stream)
                    case Command("usepackage") if path.suffix != ".sty":
                        self._load_packages(stream)
                    case Command(name) if name in INCLUDE_COMMANDS:
                        _, included_path = self._find_included_file(node, stream)
                        if included_path and included_path.resolve() not in included_paths:
                            included_paths.add(included_path.resolve())
                            if name == "input":
                                self._load_definitions(included_path, included_paths)

    def _load_main_file(self, chapter_path: Path) -> None:
        """Load the definitions of the main file that includes `chapter_path`, if one is nearby."""
        chapter_path = chapter_path.resolve()
        for directory in chapter_path.parents[:2]:
            for path in sorted(directory.glob("*.tex"), key=lambda path: path.stem != "main"):
                if not DOCUMENT_CLASS.search(path.read_text("latin-1")):
                    continue
                self.root_directory = directory
                included_paths: set[Path] = set()
                self._load_definitions(path, included_paths)
                if chapter_path in included_paths:
                    return
                self.macros.clear()
        self.root_directory = chapter_path.parent


def _count_nodes(nodes: list[Node]) -> int:
    return sum(1 + _count_nodes(node.children) if isinstance(node, Group) else 1 for node in nodes)


def _needs_tex(body: list[Node]) -> bool:
    """Return whether a macro body has conditionals or internals, which are not interpreted."""
    return any(
        _needs_tex(node.children)
        if isinstance(node, Group)
        else isinstance(node, Command) and re.fullmatch(r"@|if.*|csname|expandafter", node.name)
        for node in body
    )


def _skip_false_branch(command: Command, stream: NodeStream) -> None:
    depth = 1
    while stream:
        node = stream.pop_node()
        if not isinstance(node, Command):
            continue
        # `\ifthenelse` and similar commands take groups, and have no `\fi`.
        if re.fullmatch("if(?!f$).*", node.name) and not isinstance(stream.peek_node(), Group):
            depth += 1
        elif node.name == "fi" or (node.name == "else" and depth == 1):
            depth -= 1
        if depth == 0:
            return
    raise UserError(f"{command.location}: `\\iffalse` has no matching `\\fi`.")
