"""Builds prompts from templates, and parses the label in a generated reply."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

# Chat messages that alternate between `user` and `assistant`, and end with `user`.
type Conversation = list[dict[str, str]]
# One text, or a pair.
type Texts = tuple[str, ...]

_PLACEHOLDER = re.compile(r"\{(text|text_pair|labels)\}")
_ANSWER_PREFIX = r"(?:(?:the )?(?:correct |final )?(?:answer|label)(?: is)?\W+)?"


class Reply(NamedTuple):
    text: str
    is_truncated: bool = False  # Whether generation stopped at the token limit.


class Example(NamedTuple):
    texts: Texts
    label: str


@dataclass(frozen=True)
class Prompt:
    """`template` and `instruction` may contain `{text}`, `{text_pair}` and `{labels}`."""

    template: str
    label_words: Mapping[str, str]
    instruction: str = ""
    examples: Sequence[Example] = ()

    def build_conversation(self, texts: Texts) -> Conversation:
        turns = []
        for example in self.examples:
            turns.append(("user", self._fill_template(self.template, example.texts)))
            turns.append(("assistant", self.label_words[example.label]))
        turns.append(("user", self._fill_template(self.template, texts)))
        conversation = [{"role": role, "content": content} for role, content in turns]
        if self.instruction:
            # Some chat templates have no system role.
            instruction = self._fill_template(self.instruction, ())
            conversation[0]["content"] = f"{instruction}\n\n{conversation[0]['content']}"
        return conversation

    def parse_label(self, reply: str) -> str | None:
        """Return the label whose word is the reply's first clause, or None.

        A label word elsewhere does not count: `not acceptable` and `no idea` are not answers.
        """
        answer = re.sub(r"[*`#\"“”]", "", strip_reasoning(reply)).strip()
        words = sorted(self.label_words.values(), key=len, reverse=True)
        label_pattern = "|".join(map(re.escape, words))
        clause_end = r"(?=[ \t]*($|\n|[^\w\s/?'’-]|[-'’](?!\w)))"
        not_enumeration = rf"(?![ ,]+(or )?({label_pattern})(\s+or\b|\s*([,.]|$)))"
        pattern = rf"{_ANSWER_PREFIX}[\s(\['‘]*?({label_pattern}){clause_end}{not_enumeration}"
        if not (match := re.match(pattern, answer, re.IGNORECASE)):
            return None
        labels = {word.casefold(): label for label, word in self.label_words.items()}
        return labels.get(match[1].casefold())

    def _fill_template(self, template: str, texts: Texts) -> str:
        # One pass, so that braces in a row's text are not substituted.
        values = dict(zip(("text", "text_pair"), texts, strict=False))
        values["labels"] = ", ".join(self.label_words.values())
        return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def strip_reasoning(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip()


def flatten_conversation(conversation: Conversation) -> str:
    """Format for a model without a chat template, with lm-evaluation-harness's delimiters."""
    return "".join(
        f" {message['content']}\n\n" if message["role"] == "assistant" else message["content"]
        for message in conversation
    )


def sample_examples(candidates: Iterable[Example], count: int, seed: int) -> list[Example]:
    """Draw `count` examples, balanced over labels, independently of the order of `candidates`."""

    def hash_example(example: Example, salt: str) -> bytes:
        return hashlib.sha256(repr((salt, seed, *example)).encode()).digest()

    examples_by_label = defaultdict(list)
    for example in sorted(set(candidates), key=lambda example: hash_example(example, "sample")):
        examples_by_label[example.label].append(example)
    interleaved_examples = filter(
        None, chain.from_iterable(zip_longest(*examples_by_label.values()))
    )
    return sorted(
        list(interleaved_examples)[:count], key=lambda example: hash_example(example, "order")
    )
