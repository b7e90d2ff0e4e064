"""t5-small from English to French: crosslingo against `generate` and CTranslate2's defaults."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median

import polars as pl
lazy import ctranslate2
lazy import torch
lazy from huggingface_hub import snapshot_download
lazy from tokenizers import Tokenizer
lazy from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.measurement import Measurements, measure
from crosslingo.hardware import count_cores
from crosslingo.translation.quality import compute_quality_scores
lazy from crosslingo.study.config.translators import NeuralTranslator
lazy from crosslingo.translation.convert import convert_model
lazy from crosslingo.translation.factory import create_backend
lazy from crosslingo.translation.translate import translate_texts

PROMPT = "translate English to French: "
BASELINE_BATCH_SIZE = 32
GOALS = {"generate": 10, "ctranslate2_defaults": 3}
Translate = Callable[[list[str]], list[str]]


@dataclass(frozen=True)
class TranslationJob:
    original_directory: Path
    converted_directory: Path
    beam: int
    cores: int
    sentences: list[str]
    references: list[str]


def measure_crosslingo(job: TranslationJob) -> Measurements:
    """The whole stage: splitting, checks, retries and an empty cache."""
    settings = NeuralTranslator(engine="t5", model=str(job.original_directory), beam=job.beam)
    backend = create_backend(
        settings, "en", model_directory=job.converted_directory, threads=job.cores
    )

    def translate_all(sentences: list[str]) -> list[str]:
        with tempfile.TemporaryDirectory() as cache_directory:
            translation_table = translate_texts(backend, sentences, "fr", Path(cache_directory))
        return translation_table["translation"].fill_null(translation_table["source"]).to_list()

    return _time_translation(translate_all, job)


def measure_generate(job: TranslationJob) -> Measurements:
    """In float32, with batches sorted by length."""
    torch.set_num_threads(job.cores)
    tokenizer = AutoTokenizer.from_pretrained(job.original_directory)
    model = AutoModelForSeq2SeqLM.from_pretrained(job.original_directory)

    def translate_all(sentences: list[str]) -> list[str]:
        sorted_sentences, translation_by_text = sorted(sentences, key=len), {}
        for start in range(0, len(sorted_sentences), BASELINE_BATCH_SIZE):
            batch = sorted_sentences[start : start + BASELINE_BATCH_SIZE]
            inputs = tokenizer([PROMPT + text for text in batch], padding=True, return_tensors="pt")
            ids = model.generate(
                **inputs, num_beams=job.beam, early_stopping=True, max_new_tokens=256
            )
            translation_by_text |= zip(
                batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True
            )
        return [translation_by_text[text] for text in sentences]

    return _time_translation(translate_all, job)


def measure_ctranslate2_defaults(job: TranslationJob) -> Measurements:
    """Its defaults (float32, one replica on every core), in batches that it sorts by length."""
    tokenizer = Tokenizer.from_file(str(job.original_directory / "tokenizer.json"))
    model = ctranslate2.Translator(str(job.converted_directory), intra_threads=job.cores)

    def translate_all(sentences: list[str]) -> list[str]:
        tokens = [tokenizer.encode(PROMPT + text).tokens for text in sentences]
        results = model.translate_batch(
            tokens, beam_size=job.beam, max_batch_size=BASELINE_BATCH_SIZE
        )
        return [tokenizer.decoder.decode(result.hypotheses[0]) for result in results]

    return _time_translation(translate_all, job)


def _time_translation(translate: Translate, job: TranslationJob) -> Measurements:
    translate(["He lives in Jamaica."])  # Loads the model, and our word list for `Jamaïque`.
    start_time = time.perf_counter()
    translations = translate(job.sentences)
    seconds = time.perf_counter() - start_time
    return {
        "seconds": seconds,
        "bleu": compute_quality_scores(translations, job.references, "fr", "script")["bleu"],
    }


def convert_job_model(job: TranslationJob) -> Measurements:
    convert_model(job.original_directory, job.converted_directory)
    return {}


def sample_xnli(data_directory: Path, size: int) -> pl.DataFrame:
    """Distinct premises and hypotheses of XNLI's test split, in `en` and `fr`."""
    table = pl.read_parquet(data_directory / "hub/facebook/xnli/all_languages/test-*.parquet")
    language_codes = table["hypothesis"][0]["language"]
    texts = pl.col("hypothesis").struct.field("translation").list
    hypotheses = table.select(
        **{code: texts.get(language_codes.index(code)) for code in ("en", "fr")}
    )
    sentence_pairs = pl.concat([table["premise"].struct.unnest().select("en", "fr"), hypotheses])
    return sentence_pairs.unique("en", keep="first", maintain_order=True).sample(size, seed=0)


def print_comparison(rounds: dict[str, list[Measurements]], job: TranslationJob) -> None:
    print(f"{len(job.sentences)} sentences, beam {job.beam}, {job.cores} cores")
    print("| Side | Sentences/s | Peak memory | BLEU | Our speed, median (range) | Goal |")
    print("|---|---|---|---|---|---|")
    for implementation, runs in rounds.items():
        pairs = zip(cycle(runs), rounds["crosslingo"])
        ratios = [baseline["seconds"] / candidate["seconds"] for baseline, candidate in pairs]
        comparison = f"{median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"
        cells = [
            implementation,
            f"{len(job.sentences) / median(run['seconds'] for run in runs):.1f}",
            f"{max(run['memory'] for run in runs) / 1e9:.2f} GB",
            f"{median(run['bleu'] for run in runs):.1f}",
            *([comparison, f"{GOALS[implementation]}x"] if implementation in GOALS else ["", ""]),
        ]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--beam", type=int, default=NeuralTranslator.model_fields["beam"].default)
    options = parser.parse_args()
    if not (options.data / "hub/facebook/xnli").is_dir():
        parser.error(f"{options.data} has no hub/facebook/xnli; name its directory with --data")

    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    sample = sample_xnli(options.data, options.sentences)
    patterns = ["*config.json", "tokenizer.json", "model.safetensors"]
    original_directory = Path(snapshot_download("google-t5/t5-small", allow_patterns=patterns))
    with tempfile.TemporaryDirectory() as converted_directory:
        texts = sample["en"].to_list(), sample["fr"].to_list()
        job = TranslationJob(
            original_directory, Path(converted_directory), options.beam, count_cores(), *texts
        )
        measure("translation.convert_job_model", job)
        rounds: dict[str, list[Measurements]] = {
            implementation: [] for implementation in ("crosslingo", *GOALS)
        }
        for round_index in range(options.rounds):
            for implementation, runs in rounds.items():
                if implementation != "generate" or round_index == 0:  # It takes minutes.
                    runs.append(measure(f"translation.measure_{implementation}", job))
    print_comparison(rounds, job)


if __name__ == "__main__":
    # Under its own name, so that other processes can unpickle a TranslationJob.
    from benchmarks import translation

    translation.main()
