"""Seeded samples of the public corpora, shared by the candidate and the baselines."""

from pathlib import Path
from random import Random

import numpy as np
import polars as pl
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

from benchmarks.jobs import BatchJob
from crosslingo.models.examples import Examples

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
XLM_R = "FacebookAI/xlm-roberta-base"


def download_encoder(name: str) -> Path:
    patterns = ["config.json", "model.safetensors", "*token*.json", "*.model"]
    return Path(snapshot_download(name, allow_patterns=patterns))


def to_examples(table: pl.DataFrame) -> Examples:
    return Examples(
        table["premise"].to_list(), table["hypothesis"].to_list(), table["label"].to_numpy()
    )


def load_mnli(data_directory: Path, split: str, row_count: int | None = None) -> Examples:
    table = pl.read_parquet(data_directory / f"hub/nyu-mll/multi_nli/data/{split}-*.parquet")
    table = table.filter(pl.col("label") >= 0)
    return to_examples(table.sample(row_count or len(table), seed=0, shuffle=True))


def load_escola(data_directory: Path) -> Examples:
    path = data_directory / "hub/nbel/EsCoLA/EsCoLA_InDomainTrain.tsv"
    table = pl.read_csv(path, separator="\t", quote_char=None).sample(
        fraction=1, seed=0, shuffle=True
    )
    return Examples(table["Sentence"].to_list(), None, table["Label"].to_numpy())


def sample_xnli_cells(data_directory: Path, split: str, row_count: int) -> Examples:
    """Sample cells of the gold grid: an item, with a random language for each text."""
    items = pl.read_parquet(
        data_directory / f"hub/facebook/xnli/all_languages/{split}-*.parquet"
    ).to_dicts()
    random = Random(0)
    sample = random.choices(items, k=row_count)
    return Examples(
        [random.choice(list(item["premise"].values())) for item in sample],
        [random.choice(item["hypothesis"]["translation"]) for item in sample],
        np.array([item["label"] for item in sample]),
    )


def select_rows(examples: Examples, rows: np.ndarray) -> Examples:
    return Examples(
        [examples.text[row] for row in rows],
        examples.text_pair and [examples.text_pair[row] for row in rows],
        examples.label[rows],
    )


def create_batch_job(encoder: Path, corpus: Examples, batch_size: int, count: int) -> BatchJob:
    """Group 50 batches by length, as the Trainer does, and select `count` evenly spaced ones.

    Two warm-up batches precede them: the longest, as in the Trainer, and the median.
    """
    tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))
    sentences = list({*corpus.text, *(corpus.text_pair or [])})
    vocabulary = {
        token for encoding in tokenizer.encode_batch_fast(sentences) for token in encoding.ids
    }
    candidates = corpus[: 50 * batch_size]
    inputs = (
        list(zip(candidates.text, candidates.text_pair, strict=True))
        if candidates.text_pair
        else candidates.text
    )
    lengths = [len(encoding) for encoding in tokenizer.encode_batch_fast(inputs)]
    batch_rows = np.argsort(lengths, kind="stable").reshape(50, batch_size)
    batch_indices = [49, 25, *((np.arange(count) + 0.5) * 50 / count).astype(int)]
    examples = select_rows(candidates, batch_rows[batch_indices].ravel())
    return BatchJob(encoder, examples, batch_size, np.array(sorted(vocabulary)))
