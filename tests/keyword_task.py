"""A task that a tiny encoder can learn: a keyword in the second sentence gives the class."""

from dataclasses import replace
from random import Random

import numpy as np

from crosslingo.models.examples import Examples
from crosslingo.models.train import TrainingArguments

LABELS = ["entailment", "neutral", "contradiction"]
KEYWORDS = ["yes", "maybe", "never"]
FILLERS = ["the", "cat", "sees", "one", "old", "dog", "señor", "über"]
UNSEEN = ["zebra", "quince"]
WORDS = KEYWORDS + FILLERS + UNSEEN


def create_examples(row_count, seed=0, fillers=FILLERS):
    """The classes are unbalanced, and the lengths vary widely."""
    random = Random(seed)
    class_indices = random.choices(range(3), weights=[4, 3, 2], k=row_count)
    return Examples(
        [
            " ".join(random.choices(fillers, k=random.choice([1, 3, 6, 9, 40])))
            for _ in class_indices
        ],
        [
            f"{' '.join(random.choices(fillers, k=random.randint(0, 4)))} {KEYWORDS[class_index]}"
            for class_index in class_indices
        ],
        np.array(class_indices),
    )


def create_arguments(**changes):
    return replace(TrainingArguments(2, 8, 1e-3, 128, 0.0, 0.0, False, "accuracy", 0), **changes)


def tokenize_padded(tokenizer, examples, rows=None, max_tokens=128):
    """Return the model's input as Transformers itself prepares it."""
    rows = range(len(examples)) if rows is None else rows
    return tokenizer(
        [examples.text[row] for row in rows],
        examples.text_pair and [examples.text_pair[row] for row in rows],
        padding=True,
        truncation=True,
        max_length=max_tokens,
        return_tensors="pt",
    )
