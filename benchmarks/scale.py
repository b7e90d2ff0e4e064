"""Scalability of the corpus stages through `snakemake`, at 1x and 10x the size of MultiNLI."""

import json
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.measurement import Measurements, measure_command
from crosslingo.catalog.languages import load_languages
from crosslingo.corpora.language_assignment import assign_languages, list_requests

PAIRS = 392_702
LETTERS = "abcdefghijklmnopqrst"
# The first Unicode code point of a range of 20 consonants, by script.
SCRIPT_CODE_POINTS = {
    "Latin": 0x66,
    "Greek": 0x3B1,
    "Cyrillic": 0x430,
    "Armenian": 0x561,
    "Hebrew": 0x5D0,
}
SCRIPT_CODE_POINTS |= {
    "Arabic": 0x627,
    "Devanagari": 0x915,
    "Eastern-Nagari": 0x995,
    "Gurmukhi": 0xA15,
}
SCRIPT_CODE_POINTS |= {
    "Gujarati": 0xA95,
    "Odia": 0xB15,
    "Tamil": 0xBA3,
    "Telugu": 0xC15,
    "Kannada": 0xC95,
}
SCRIPT_CODE_POINTS |= {
    "Malayalam": 0xD15,
    "Sinhala": 0xD9A,
    "Thai": 0xE01,
    "Lao": 0xE94,
    "Burmese": 0x1000,
}
SCRIPT_CODE_POINTS |= {"Georgian": 0x10D0, "Ge'ez": 0x1200, "Khmer": 0x1780, "Kanji-Kana": 0x304B}
SCRIPT_CODE_POINTS |= {"Chinese": 0x4E00, "Hangul": 0xAC00}


def generate_texts(count: int, word_count: int, seed: int) -> pl.Series:
    letters = np.random.default_rng(seed).integers(97, 117, (count, word_count, 6), dtype=np.uint8)
    letters[:, :, -1] = ord(" ")
    return (
        pl.Series(letters.reshape(count, -1).view(f"S{word_count * 6}").ravel())
        .cast(str)
        .str.strip_chars()
    )


def write_pairs(directory: Path, size: int) -> None:
    """MultiNLI's shape: three hypotheses of 10 words for each premise of 19."""
    for seed, (name, count) in enumerate({"train": size, "matched": 9815}.items()):
        rows = np.arange(count)
        pairs = {
            "premise": generate_texts(count // 3 + 1, 19, seed).gather(rows // 3),
            "hypothesis": generate_texts(count, 10, seed + 2),
            "label": pl.Series(["entailment", "neutral", "contradiction"]).gather(rows % 3),
        }
        pl.DataFrame(pairs).write_parquet(directory / f"{name}.parquet")


def _write_translation_table(directory: Path) -> None:
    """Write a synthetic translation, in the right script, of each text that the study needs."""
    pairs = pl.read_parquet([directory / "train.parquet", directory / "matched.parquet"])
    rows = pairs.select(text="premise", text_pair="hypothesis", item="premise")
    requests = list_requests(assign_languages(rows, list(load_languages()), "mixed", seed=0))
    tables = []
    for (code,), group in requests.filter(pl.col("language") != "en").group_by("language"):
        script = [
            chr(SCRIPT_CODE_POINTS[load_languages()[code].script] + offset) for offset in range(20)
        ]
        text = pl.col("source").str.replace_many(list(LETTERS), script)
        tables.append(group.with_columns(text=text))
    table = pl.concat(tables).pivot("language", index="source", values="text")
    table.rename({"source": "en"}).write_parquet(directory / "table.parquet")


def _run_in_subprocess(function: Callable[..., None], *arguments: Any) -> None:
    """A child inherits its parent's peak memory, so `function` runs in a separate process."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(function, arguments)


def _run_snakemake(directory: Path, study: dict[str, Any], *targets: str) -> Measurements:
    (directory / "study.json").write_text(json.dumps({"name": "scale", **study}))
    options = ["--cores", "all", "--configfile", directory / "study.json", "--directory", directory]
    return measure_command([sys.executable, "-m", "snakemake", *targets, *options])


def _print_measurements(title: str, measurements: Measurements) -> None:
    print(
        f"  {title}: {measurements['seconds']:.1f} s, {measurements['memory'] / 1e9:.2f} GB",
        flush=True,
    )


def run_scale_benchmark() -> None:
    print("\nThe steps around the models", flush=True)
    source = {"train": "train.parquet", "matched": "matched.parquet"}
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        for size in (10 * PAIRS, PAIRS):
            _run_in_subprocess(write_pairs, directory, size)
            nli = {"source": source, "corpora": {"english": {"languages": "en"}}}
            _print_measurements(
                f"A corpus of {size:,} pairs", _run_snakemake(directory, {"nli": nli}, "corpora")
            )

        _run_in_subprocess(_write_translation_table, directory)
        table = {"engine": "table", "path": "table.parquet", "languages": "cli-93"}
        nli = {
            "source": source,
            "translators": "table",
            "corpora": {"cli": {"languages": "cli-93"}},
        }
        study = {"store": "new", "catalog": {"translators": {"table": table}}, "nli": nli}
        _print_measurements("CLI-93 through a table", _run_snakemake(directory, study, "corpora"))
