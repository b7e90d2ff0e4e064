from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from huggingface_hub import snapshot_download
from keyword_task import WORDS
from tiny_models import create_tiny_tokenizer

from crosslingo.errors import UserError
from crosslingo.models.encode import encode
from crosslingo.models.examples import Examples
from crosslingo.models.pretrained import load_tokenizer


def assert_encoding_matches_tokenizer(tokenizer, examples, max_tokens):
    columns = examples.text, examples.text_pair
    expected = tokenizer(*columns, truncation=True, max_length=max_tokens)
    encoded = encode(tokenizer, examples, max_tokens)
    batch = encoded.get_batch(np.arange(len(examples)))

    def split_rows(values):
        return (
            values
            if values is None
            else [row.tolist() for row in np.split(values, batch.starts[1:])]
        )

    assert split_rows(batch.ids) == expected["input_ids"]
    assert split_rows(batch.types) == expected.get("token_type_ids")
    full_ids = tokenizer(*columns)["input_ids"]
    assert encoded.is_truncated.tolist() == [len(ids) > max_tokens for ids in full_ids]


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "t5"])
@pytest.mark.parametrize("max_tokens", [8, 9, 12, 13])
@pytest.mark.parametrize("side", ["right", "left"])
def test_every_pair_of_lengths_is_truncated_like_the_tokenizer(architecture, max_tokens, side):
    tokenizer = create_tiny_tokenizer(architecture, WORDS)
    tokenizer.truncation_side = side
    sentences = [" ".join((WORDS * 2)[:length]) for length in range(20)] + ["</s> 你好 <pad>"]
    texts, text_pairs = map(list, zip(*product(sentences, repeat=2), strict=True))
    assert_encoding_matches_tokenizer(tokenizer, Examples(texts, text_pairs), max_tokens)
    assert_encoding_matches_tokenizer(tokenizer, Examples(sentences), max_tokens)


def test_each_distinct_sentence_is_stored_once():
    examples = Examples(["the cat", "one old dog"] * 50, ["one old dog"] * 100)
    assert len(encode(create_tiny_tokenizer("bert", WORDS), examples, 128).token_pool) == 3 + 2 + 3


def test_max_tokens_below_the_minimum_is_rejected():
    with pytest.raises(UserError, match="max_tokens: 4"):
        encode(create_tiny_tokenizer("bert", WORDS), Examples(["a"], ["b"]), 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "FacebookAI/xlm-roberta-base",
        "FacebookAI/roberta-base",
        "google-bert/bert-base-multilingual-cased",
        "google-t5/t5-small",
    ],
)
def test_real_tokenizers_on_fifteen_languages(real_data, name):
    directory = snapshot_download(name, allow_patterns=["config.json", "token*.json", "*.model"])
    items = pl.read_parquet(real_data / "hub/facebook/xnli/all_languages/test-*.parquet", n_rows=60)
    texts = [text for premise in items["premise"] for text in premise.values()]
    text_pairs = [text for hypothesis in items["hypothesis"] for text in hypothesis["translation"]]
    tokenizer = load_tokenizer(Path(directory))
    for max_tokens in (21, 32, 128):
        assert_encoding_matches_tokenizer(tokenizer, Examples(texts, text_pairs[::-1]), max_tokens)
