from collections import Counter

import pytest

from crosslingo.language_models.prompts import (
    Example,
    Prompt,
    flatten_conversation,
    sample_examples,
)

LABEL_WORDS = {"good": "Yes", "bad": "No", "unsure": "No answer", "news": "science/technology"}


def test_prompt_has_instruction_examples_and_literal_row_text():
    prompt = Prompt(
        "{text} / {text_pair} {other}:",
        {"good": "Yes", "bad": "No"},
        instruction="Say {labels}.",
        examples=[Example(("a", "b"), "bad")],
    )
    conversation = prompt.build_conversation(("{text_pair} \\1", "d"))
    assert [message["role"] for message in conversation] == ["user", "assistant", "user"]
    expected = "Say Yes, No.\n\na / b {other}: No\n\n{text_pair} \\1 / d {other}:"
    assert flatten_conversation(conversation) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Yes", "good"),
        (" **no**.\nBecause yes.", "bad"),
        ("Yes, the sentence is fine.", "good"),
        ("Yes, no errors.", "good"),
        ('The answer is: "No"', "bad"),
        ("(Yes)", "good"),
        ("<think>Yes or no? Yes.</think>\nNo", "bad"),
        ("No answer.", "unsure"),
        ("Science/Technology", "news"),
        ("", None),
        ("<think>Yes, because", None),
        ("No idea", None),
        ("No-one knows", None),
        ("Not sure", None),
        ("Yes/No", None),
        ("Yes or No?", None),
        ("Yes, No, No answer", None),
        ("I would not say yes.", None),
    ],
)
def test_parse_label(reply, expected):
    assert Prompt("{text}", LABEL_WORDS).parse_label(reply) == expected


def test_sample_examples_is_balanced_seeded_and_order_independent():
    candidates = [Example((str(index),), "rare" if index < 3 else "common") for index in range(60)]
    sample = sample_examples(candidates, 4, seed=1)
    assert Counter(example.label for example in sample) == {"rare": 2, "common": 2}
    assert sample == sample_examples(reversed(candidates), 4, seed=1)
    assert sample != sample_examples(candidates, 4, seed=2)
    assert set(sample) < set(sample_examples(candidates, 10, seed=1))
