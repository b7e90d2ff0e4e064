"""Macro definitions: the built-in ones, and those that a document declares."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pylatexenc.latex2text import get_default_latex_context_db

from crosslingo.curation.readers.latex.parser import (
    Command,
    Group,
    Node,
    Parameter,
    get_literal_text,
    parse_latex,
)
from crosslingo.curation.readers.latex.stream import NodeStream

SMALL_CAPS_START, SMALL_CAPS_END = "\ue000", "\ue001"
DEFINITION_COMMANDS = frozenset(
    {"newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "def", "gdef", "let"}
)
ACCENTS = frozendict(
    zip("`'^~=u.\"rHvdckb", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308"
        "\u030a\u030b\u030c\u0323\u0327\u0328\u0331", strict=True)
)  # fmt: skip
# (signature, replacement): command names. `\@name` commands are handled by `ExampleCollector`.
BUILTIN_MACROS = frozendict(
    {
        ("", ""): "- / ! @ relax protect noindent indent centering raggedright raggedleft sloppy "
        "leavevmode nobreak allowbreak newpage clearpage footnotesize scriptsize tiny small large "
        "Large normalsize normalfont em it bf sc rm sf tt sl itshape bfseries scshape upshape "
        "slshape rmfamily sffamily ttfamily mdseries smallskip medskip bigskip strut unskip "
        "ignorespaces left right nogloss endgl hline toprule midrule bottomrule samepage "
        # These take one argument, which is printed as an ordinary group.
        "emph textit textbf textsl textup textrm textsf texttt textnormal textmd text mbox hbox "
        "fbox underline uline uuline ul hl mathrm mathit mathbf mathsf mathnormal ensuremath "
        "ili isi iai llap rlap smash",
        ("", " "): ", ; : @tie quad qquad enspace thinspace space xspace",
        ("", "…"): "ldots dots textellipsis",
        ("", "/"): "slash",
        ("", "*"): "ast textasteriskcentered",
        ("", "✓"): "checkmark",
        ("", "Ø"): "emptyset varnothing",
        ("", r"\_"): "textunderscore trace gap",
        ("", r"\@verbatim"): "url",
        ("o", ""): "footnotemark pagebreak nopagebreak largerpage",
        ("o", " "): "linebreak",
        ("om", ""): "label index is il ia ist ilt color phantom hphantom vphantom todo marginpar "
        "judgewidth exewidth lingset selectlanguage deftagex deftaglabel",
        ("som", " "): "hspace vspace enlargethispage",
        ("mm", ""): "setlength addtolength settowidth setcounter addtocounter",
        ("smoomm", ""): "newenvironment renewenvironment",
        ("mmm", ""): "NewDocumentCommand RenewDocumentCommand",
        ("omm", "#3"): "textcolor colorbox foreignlanguage",
        ("moom", "#4"): "raisebox scalebox",
        ("oom", "#3"): "makebox framebox",
        ("ooomm", "#5"): "parbox",
        ("omm", r"\_"): "rule",
        ("m", f"{SMALL_CAPS_START}#1{SMALL_CAPS_END}"): "textsc",
        ("m", "“#1”"): "enquote",
        ("_", r"\_\{#1\}"): "@subscript textsubscript",
        ("_", r"\@caret\{#1\}"): "@superscript textsuperscript",
        ("m", "#1 "): "ljudge judge",
        ("m", r"\@strikeout #1"): "sout st xout cancel",
        ("m", r"\@phonetic #1"): "textipa",
        ("m", "#1"): "ref",
        ("m", "→"): "ding",
        ("m", "(#1)"): "REF eqref",
        ("soom", r"\@remark{(#4)}"): "cite citep citet citew citealt citealp citeauthor citeyear "
        "parencite textcite autocite",
        ("som", r"\@remark{#3}"): "jambox rightcomment trailingcitation",
        ("mmm", r"\@remark{#1}\@remark{(#3)}"): "langinfo",
        ("som", r"\@diagram"): "includegraphics avm",
        ("", r"\@diagram"): "Tree tikz @cell item",
    }
)


@dataclass(frozen=True)
class Macro:
    signature: str
    body: list[Node]
    default_argument: list[Node] = field(default_factory=list)

    def expand(self, stream: NodeStream) -> list[Node]:
        """Read the arguments from `stream`, and return the body with them substituted."""
        arguments = [
            self.default_argument if argument is None else argument
            for argument in stream.read_arguments(self.signature)
        ]
        return _substitute_arguments(self.body, arguments)


def _substitute_arguments(body: list[Node], arguments: list[list[Node]]) -> list[Node]:
    nodes: list[Node] = []
    for node in body:
        match node:
            case Parameter(index) if index < len(arguments):
                nodes.extend(arguments[index])
            case Group(children):
                nodes.append(Group(_substitute_arguments(children, arguments)))
            case _:
                nodes.append(node)
    return nodes


@cache
def get_builtin_macros() -> frozendict[str, Macro]:
    """Return the macros that take precedence over a document's own definitions."""
    macros = {name: Macro("m", [Parameter(0), accent]) for name, accent in ACCENTS.items()}
    for (signature, replacement), names in BUILTIN_MACROS.items():
        macros |= dict.fromkeys(names.split(), Macro(signature, _parse_replacement(replacement)))
    literals = {character: character for character in "_{}%#&$"}
    literals |= {"@caret": "^", " ": " ", "\n": " "}
    return frozendict(macros | {name: Macro("", [text]) for name, text in literals.items()})


def _parse_replacement(replacement: str) -> list[Node]:
    """Parse a replacement in which `@` is a letter, as after `\\makeatletter`."""
    nodes = parse_latex(replacement.replace(r"\@", r"\AT"), Path()) or [replacement]
    return [
        Command(re.sub("^AT", "@", node.name), node.location) if isinstance(node, Command) else node
        for node in nodes
    ]


@cache
def get_symbols() -> frozendict[str, str]:
    """Map commands such as `ss` and `rightarrow` to their characters."""
    return frozendict(
        (spec.macroname, spec.simplify_repl)
        for spec in get_default_latex_context_db().iter_macro_specs()
        if isinstance(spec.simplify_repl, str) and len(spec.simplify_repl.strip()) == 1
    )


def read_definition(command_name: str, stream: NodeStream) -> tuple[str, Macro] | None:
    """Consume a definition. Return None for one that needs TeX, such as a delimited `\\def`."""
    stream.read_pattern(r"\*")
    name_nodes = stream.read_argument()
    is_supported = not stream.read_pattern(r"[a-zA-Z]*@[a-zA-Z@]*")
    if command_name == "let":
        stream.read_pattern(r"\s*=")
        macro = Macro("", stream.read_argument())
    elif command_name in ("def", "gdef"):
        parameters = []
        while stream and not isinstance(stream.peek_node(), Group):
            parameters.append(stream.pop_node())
        is_supported &= all(isinstance(node, Parameter) for node in parameters)
        macro = Macro("m" * len(parameters), stream.read_argument())
    else:
        count_nodes, default_argument, body = stream.read_arguments("oom")
        count_text = get_literal_text(count_nodes or [])
        signature = "m" * (int(count_text) if re.fullmatch("[0-9]", count_text) else 0)
        if default_argument is not None:
            signature = "o" + signature[1:]
        macro = Macro(signature, body or [], default_argument or [])
    match name_nodes:
        case [Command(name)] if is_supported:
            return name, macro
    return None
