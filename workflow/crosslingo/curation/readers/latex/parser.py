"""Parse LaTeX into text, commands and brace groups, with pylatexenc's tokenizer.

Environments stay flat: `\\ea` and user macros open and close them without matching pairs.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pylatexenc.latexwalker import LatexToken, LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from crosslingo.errors import UserError

# Characters that act as commands. Their names cannot collide with those of `\_` and `\&`.
ACTIVE_CHARACTERS = frozendict(
    {"_": "@subscript", "^": "@superscript", "&": "@cell", "~": "@tie", "\n\n": "par"}
)
# In these, `%` and braces have no special meaning.
VERBATIM = re.compile(
    r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment)\}.*?\\end\{\1\}"
    r"|\\verb\*?([^\sa-zA-Z])[^\n]*?\2"
    r"|\\(?:url|href)\{[^{}\n]*\}",
    re.DOTALL,
)
SINGLE_CHARACTER_NODES = ("[", "]", "#")
MAX_GROUP_DEPTH = 200
MAX_TEXT_NODE_LENGTH = 2000  # Appending to a string copies it.


@dataclass(frozen=True, slots=True)
class Location:
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    location: Location


@dataclass(frozen=True, slots=True)
class Parameter:
    index: int


type Node = str | Command | Parameter | Group


@dataclass(frozen=True, slots=True)
class Group:
    children: list[Node]


def parse_latex(source: str, path: Path) -> list[Node]:
    """Parse `source`. Each square bracket is a node, so that optional arguments can be found."""
    source = re.sub(r"(?m)^[ \t]+$", "", source)
    line_offsets = [0, *(match.end() for match in re.finditer("\n", source))]
    open_groups: list[tuple[int, list[Node]]] = []
    nodes: list[Node] = []

    def get_location(offset: int) -> Location:
        return Location(path, bisect_right(line_offsets, offset))

    for token in _tokenize(source):
        if token.pre_space:
            _append_text(nodes, " ")
        match token.tok:
            case "macro":
                nodes.append(Command(token.arg, get_location(token.pos)))
            case "brace_open":
                open_groups.append((token.pos, nodes))
                nodes = []
                if len(open_groups) > MAX_GROUP_DEPTH:
                    raise UserError(
                        f"{get_location(token.pos)}: braces are nested over {MAX_GROUP_DEPTH} deep."
                    )
            case "brace_close":
                if not open_groups:
                    raise UserError(f"{get_location(token.pos)}: `}}` has no matching `{{`.")
                group, nodes = Group(nodes), open_groups.pop()[1]
                nodes.append(group)
            case "char" if token.arg in ACTIVE_CHARACTERS:
                nodes.append(Command(ACTIVE_CHARACTERS[token.arg], get_location(token.pos)))
            case "char" if token.arg in "123456789" and nodes[-1:] == ["#"]:
                nodes[-1] = Parameter(int(token.arg) - 1)
            case "char":
                _append_text(nodes, token.arg)
    if open_groups:
        raise UserError(f"{get_location(open_groups[-1][0])}: `{{` has no matching `}}`.")
    return nodes


def _tokenize(source: str) -> Iterator[LatexToken]:
    walker = LatexWalker(source, latex_context=LatexContextDb())
    state, offset = walker.make_parsing_state(), 0
    while True:
        try:
            token = walker.get_token(offset, environments=False, parsing_state=state)
        except LatexWalkerEndOfStream:
            return
        offset = token.pos + token.len
        if token.tok == "macro" and (verbatim := VERBATIM.match(source, token.pos)):
            token.arg, offset = "@verbatim", verbatim.end()
        yield token


def _append_text(nodes: list[Node], character: str) -> None:
    previous = nodes[-1] if nodes else None
    is_mergeable = isinstance(previous, str) and len(previous) < MAX_TEXT_NODE_LENGTH
    if (
        is_mergeable
        and previous not in SINGLE_CHARACTER_NODES
        and character not in SINGLE_CHARACTER_NODES
    ):
        nodes[-1] = f"{previous}{character}"
    else:
        nodes.append(character)


def get_literal_text(nodes: list[Node]) -> str:
    """Concatenate the text in `nodes` without expanding commands, as for a file name."""
    parts = []
    for node in nodes:
        match node:
            case str():
                parts.append(node)
            case Group(children):
                parts.append(get_literal_text(children))
            case Command("@subscript" | "_"):
                parts.append("_")
    return "".join(parts).strip()
