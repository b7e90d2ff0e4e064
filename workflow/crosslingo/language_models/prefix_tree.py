"""Packs token sequences into prefix trees, so that a shared prefix is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class TokenRequest(NamedTuple):
    """A request for the log-probability of `tokens[context_length:]` given the prefix."""

    tokens: tuple[int, ...]
    context_length: int


def count_common_prefix(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next(
        (index for index, (first_token, second_token) in pairs if first_token != second_token),
        min(len(first), len(second)),
    )


@dataclass
class PrefixTree:
    """A node is an input token. Nodes are in depth-first order, so a subtree is a slice."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    subtree_ends: list[int] = field(default_factory=list)
    # For each scored token: its request's index, the node that predicts it, and its id.
    targets: list[tuple[int, int, int]] = field(default_factory=list)
    _last_path: list[int] = field(default_factory=list)

    def add_request(self, request_index: int, request: TokenRequest) -> None:
        """Insert `request`, in sorted order. Its last token is a target, but not an input node."""
        inputs, path = request.tokens[:-1], self._last_path
        del path[count_common_prefix(inputs, [self.tokens[node] for node in path]) :]
        for depth in range(len(path), len(inputs)):
            path.append(len(self.tokens))
            self.tokens.append(inputs[depth])
            self.depths.append(depth)
            self.subtree_ends.append(0)
        for node in path:
            self.subtree_ends[node] = len(self.tokens)
        self.targets += [
            (request_index, path[position - 1], request.tokens[position])
            for position in range(request.context_length, len(request.tokens))
        ]

    def build_attention_mask(self) -> np.ndarray:
        """Return a boolean matrix in which each node attends to itself and its ancestors."""
        nodes = np.arange(len(self.tokens))
        return (nodes <= nodes[:, None]) & (nodes[:, None] < np.array(self.subtree_ends))


def split_shared_prefix(
    requests: Sequence[TokenRequest],
) -> tuple[tuple[int, ...], list[TokenRequest]]:
    """Return the unscored prefix that all requests share, and the requests without it."""
    prefix_length = min(
        count_common_prefix(min(requests).tokens, max(requests).tokens),
        min(request.context_length for request in requests) - 1,
    )
    suffixes = [
        TokenRequest(tokens[prefix_length:], context_length - prefix_length)
        for tokens, context_length in requests
    ]
    return requests[0].tokens[:prefix_length], suffixes


def build_prefix_trees(requests: Sequence[TokenRequest], node_count: int) -> Iterator[PrefixTree]:
    """Yield trees of about `node_count` nodes. Requests with one context stay in one tree."""
    tree, last_context = PrefixTree(), None
    for index in sorted(range(len(requests)), key=lambda index: requests[index].tokens[:-1]):
        request = requests[index]
        context = request.tokens[: request.context_length]
        # Whole sentences all have the same context: the start token.
        shares_context = context == last_context and len(context) > 1
        if len(tree.tokens) >= node_count and not shares_context:
            yield tree
            tree = PrefixTree()
        tree.add_request(index, request)
        last_context = context
    yield tree
