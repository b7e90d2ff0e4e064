"""A stream of parsed nodes, from which commands read their arguments."""

import re
from collections.abc import Sequence

from crosslingo.curation.readers.latex.parser import Command, Group, Node

MAX_OPTIONAL_ARGUMENT_NODES = 200


class NodeStream:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._stack = list(reversed(nodes))

    def __bool__(self) -> bool:
        return bool(self._stack)

    def pop_node(self) -> Node:
        return self._stack.pop()

    def push_nodes(self, nodes: Sequence[Node]) -> None:
        self._stack.extend(reversed(nodes))

    def peek_node(self) -> Node | None:
        return self._stack[-1] if self._stack else None

    def read_pattern(self, pattern: str) -> str:
        """Consume and return the text that `pattern` matches at the start of the stream."""
        node = self.peek_node()
        if not isinstance(node, str) or not (match := re.match(pattern, node)):
            return ""
        self._stack.pop()
        if remainder := node[match.end() :]:
            self._stack.append(remainder)
        return match[0]

    def read_argument(self) -> list[Node]:
        """Consume a mandatory argument: a group, a command or one character."""
        while self.read_pattern(r"\s+"):
            pass
        if character := self.read_pattern("."):
            return [character]
        if not self._stack:
            return []
        node = self._stack.pop()
        return node.children if isinstance(node, Group) else [node]

    def read_script_argument(self) -> list[Node]:
        """Consume the argument of `_` or `^`, where `\\mathrm{NP}` needs no braces around it."""
        is_command = isinstance(self.peek_node(), Command)
        argument = self.read_argument()
        if is_command and isinstance(self.peek_node(), Group):
            argument.append(self._stack.pop())
        return argument

    def read_optional_argument(self) -> list[Node] | None:
        """Consume an argument in square brackets, if one follows and ends in this paragraph."""
        start = len(self._stack) - 1 - (self.peek_node() == " ")
        if start < 0 or self._stack[start] != "[":
            return None
        for index in range(start - 1, max(start - MAX_OPTIONAL_ARGUMENT_NODES, -1), -1):
            node = self._stack[index]
            if node == "]":
                argument = self._stack[start - 1 : index : -1]
                del self._stack[index:]
                return argument
            if isinstance(node, Command) and node.name == "par":
                break
        return None

    def read_arguments(self, signature: str) -> list[list[Node] | None]:
        """Consume arguments by xparse letters: `m` mandatory, `o` optional, `s` a star.

        `_` is the argument of a subscript or superscript.
        """
        arguments: list[list[Node] | None] = []
        for argument_type in signature:
            if argument_type == "s":
                arguments.append(["*"] if self.read_pattern(r"\*") else None)
            elif argument_type == "_":
                arguments.append(self.read_script_argument())
            elif argument_type == "o":
                arguments.append(self.read_optional_argument())
            else:
                arguments.append(self.read_argument())
        return arguments
