"""Random encoders of the real shapes, and random text with the real corpora's statistics."""

import string
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from crosslingo.models.examples import Examples

LABELS = ["entailment", "neutral", "contradiction"]
MAX_TOKENS = 128
SPECIAL_TOKENS = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}
# The mean and standard deviation of the logarithm of a sentence's count of XLM-R tokens, measured
# on XNLI's test set in its 15 languages and on EsCoLA.
PREMISE_LOG_LENGTH, HYPOTHESIS_LOG_LENGTH, SENTENCE_LOG_LENGTH = (
    (3.21, 0.51),
    (2.55, 0.41),
    (2.30, 0.40),
)
ESCOLA_VOCABULARY_SIZE = 6333
HYPOTHESES_PER_PREMISE = 3

ARCHITECTURES: dict[str, dict[str, Any]] = {
    "XLM-R base": {
        "model_type": "xlm-roberta",
        "max_position_embeddings": 514,
        "type_vocab_size": 1,
    },
    "MiniLM": {"model_type": "bert", "hidden_size": 384, "intermediate_size": 1536},
    "mDeBERTa": {
        "model_type": "deberta-v2",
        "hidden_size": 768,
        "intermediate_size": 3072,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "relative_attention": True,
        "position_biased_input": False,
        "position_buckets": 256,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
    },
}
SMALL_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


@dataclass(frozen=True)
class SyntheticData:
    """`is_small` shrinks the models and the vocabulary, for a CPU."""

    is_small: bool

    @cached_property
    def words(self) -> np.ndarray:
        """Each word is one token."""
        spellings = map("".join, product(string.ascii_lowercase, repeat=4))
        return np.array(list(islice(spellings, 1000 if self.is_small else 249_998)), object)

    def save_encoder(self, name: str, directory: Path, device_type: str) -> Path:
        tokenizer = self._tokenizer
        shape = ARCHITECTURES[name] | (SMALL_SHAPE if self.is_small else {})
        config = AutoConfig.for_model(**shape, vocab_size=len(tokenizer), pad_token_id=1)
        torch.manual_seed(0)
        with torch.device(device_type):
            AutoModel.from_config(config).save_pretrained(directory)
        tokenizer.save_pretrained(directory)
        return directory

    def create_pairs(self, row_count: int) -> Examples:
        """Return pairs like mixed-language XNLI's."""
        premises, hypotheses = (
            self._sample_sentences(row_count, log_length)
            for log_length in (PREMISE_LOG_LENGTH, HYPOTHESIS_LOG_LENGTH)
        )
        return Examples(premises, hypotheses, np.arange(row_count) % len(LABELS))

    def create_sentences(self, row_count: int) -> Examples:
        """Return sentences like EsCoLA's."""
        text = self._sample_sentences(row_count, SENTENCE_LOG_LENGTH, ESCOLA_VOCABULARY_SIZE)
        return Examples(text, None, np.arange(row_count) % 2)

    def create_grid(self, item_count: int, language_count: int) -> Examples:
        """Return every item with each side in each language, in the gold grid's order."""
        sentence_count = item_count * language_count
        premises = self._sample_sentences(
            sentence_count // HYPOTHESES_PER_PREMISE, PREMISE_LOG_LENGTH
        )
        hypotheses = self._sample_sentences(sentence_count, HYPOTHESIS_LOG_LENGTH)
        cells = list(product(range(0, sentence_count, item_count), repeat=2))
        items = range(item_count)
        return Examples(
            [
                premises[(start + item_index) // HYPOTHESES_PER_PREMISE]
                for start, _ in cells
                for item_index in items
            ],
            [hypotheses[start + item_index] for _, start in cells for item_index in items],
        )

    def _sample_sentences(
        self, count: int, log_length: tuple[float, float], vocabulary_size: int | None = None
    ) -> list[str]:
        """Return sentences whose words follow Zipf's law."""
        random, words = np.random.default_rng(0), self.words[:vocabulary_size]
        ends = np.cumsum(random.lognormal(*log_length, count).round().clip(1).astype(int))
        ranks = (len(words) ** random.random(ends[-1])).astype(int)
        return [" ".join(sentence) for sentence in np.split(words[ranks], ends[:-1])]

    @cached_property
    def _tokenizer(self) -> Any:
        pieces = [*SPECIAL_TOKENS.values(), *(f"▁{word}" for word in self.words)]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)]
        )
        return PreTrainedTokenizerFast(
            tokenizer_object=tokenizer,
            model_input_names=["input_ids", "attention_mask"],
            **{f"{role}_token": token for role, token in SPECIAL_TOKENS.items()},
        )
