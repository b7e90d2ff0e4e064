"""Scores the same rows with crosslingo and lm-evaluation-harness, as whole processes in fp32."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
lazy from huggingface_hub import snapshot_download

from benchmarks.measurement import Measurements, measure, measure_command
from crosslingo.hardware import count_cores
from crosslingo.language_models.inference import score_labels, score_sentences
from crosslingo.language_models.local import LocalModel
from crosslingo.language_models.prompts import Example, Prompt

TEMPLATE = "{text}\nQuestion: {text_pair} True, False or Neither?\nAnswer:"
LABEL_WORDS = ("True", "Neither", "False")
FEWSHOT_COUNT = 4
MAX_LOG_LIKELIHOOD_DIFFERENCE = 2e-3
SPEEDUP_GOAL = 2


class Workload(NamedTuple):
    model: str
    rows: pl.DataFrame  # With `label`, the index of the correct choice.
    examples: pl.DataFrame | None
    harness_task: dict[str, Any]
    batch_sizes: tuple[int, ...]


def load_minimal_pairs(data_directory: Path, scale: float) -> Workload:
    paradigms = [pl.read_ndjson(path) for path in sorted(data_directory.glob("blimp/*.jsonl"))]
    columns = ["sentence_good", "sentence_bad"]
    rows = pl.concat(table.select(columns).sample(int(200 * scale), seed=0) for table in paradigms)
    # The harness's own BLiMP task, on a local file.
    task = {"doc_to_text": "", "doc_to_choice": "{{[sentence_good, sentence_bad]}}"}
    return Workload("openai-community/gpt2", rows.with_columns(label=0), None, task, (16, 64))


def load_fewshot_xnli(data_directory: Path, scale: float) -> Workload:
    def sample_split(split: str, row_count: int) -> pl.DataFrame:
        table = pl.read_parquet(
            data_directory / f"hub/facebook/xnli/all_languages/{split}-*.parquet"
        )
        english_index = table["hypothesis"][0]["language"].index("en")
        return table.sample(row_count, seed=0).select(
            "label",
            text=pl.col("premise").struct.field("en"),
            text_pair=pl.col("hypothesis").struct.field("translation").list.get(english_index),
        )

    task = {
        "doc_to_text": TEMPLATE.replace("{", "{{").replace("}", "}}"),
        "doc_to_choice": list(LABEL_WORDS),
        "num_fewshot": FEWSHOT_COUNT,
        "fewshot_split": "train",
        "fewshot_config": {"sampler": "first_n"},
    }
    rows, examples = (
        sample_split("test", int(24 * scale)),
        sample_split("validation", FEWSHOT_COUNT),
    )
    return Workload("HuggingFaceTB/SmolLM2-135M-Instruct", rows, examples, task, (1, 4))


WORKLOADS = frozendict(pairs=load_minimal_pairs, fewshot=load_fewshot_xnli)


def score_with_crosslingo(model_directory: Path, directory: Path, threads: int) -> dict[str, Any]:
    model, rows = LocalModel(model_directory, threads), pl.read_ndjson(directory / "test.jsonl")
    if "sentence_good" in rows.columns:
        sentences = [*rows["sentence_good"], *rows["sentence_bad"]]
        scores = score_sentences(model, sentences, directory / "cache")[:, 0].reshape(2, -1).T
    else:
        train_rows = pl.read_ndjson(directory / "train.jsonl").select("label", "text", "text_pair")
        examples = [Example(tuple(texts), str(label)) for label, *texts in train_rows.rows()]
        label_words = {str(label): word for label, word in enumerate(LABEL_WORDS)}
        prompt, texts = Prompt(TEMPLATE, label_words, examples=examples), rows.drop("label").rows()
        scores = score_labels(model, prompt, texts, directory / "cache").log_likelihoods
    return {"scores": scores.tolist()}


def score_with_harness(
    workload: Workload, model_directory: Path, directory: Path, harness: Path, batch_size: int
) -> tuple[Measurements, np.ndarray, float]:
    """Return the process's measurements, each row's log-likelihoods, and the reported accuracy."""
    task = workload.harness_task | {
        "task": "benchmark",
        "dataset_path": "json",
        "dataset_kwargs": {
            "data_files": {path.stem: str(path) for path in directory.glob("*.jsonl")}
        },
        "output_type": "multiple_choice",
        "test_split": "test",
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}],
    }
    (directory / "benchmark.yaml").write_text(json.dumps(task))
    output_directory = directory / f"output-{batch_size}"
    environment = [f"PYTHONPATH={harness}", "HF_HUB_OFFLINE=1", f"HF_DATASETS_CACHE={directory}"]
    options = {
        "model_args": f"pretrained={model_directory},dtype=float32",
        "device": "cpu",
        "batch_size": batch_size,
        "tasks": directory / "benchmark.yaml",
        "output_path": output_directory,
    }
    flags = [f"--{name}={value}" for name, value in options.items()] + ["--log_samples"]
    if workload.examples is not None:
        flags += ["--apply_chat_template", "--fewshot_as_multiturn"]
    measurements = measure_command(["env", *environment, sys.executable, "-m", "lm_eval", *flags])
    lines = next(output_directory.rglob("samples_*.jsonl")).read_text().splitlines()
    samples = sorted(map(json.loads, lines), key=lambda sample: sample["doc_id"])
    scores = [[float(score) for score, _ in sample["filtered_resps"]] for sample in samples]
    results = json.loads(next(output_directory.rglob("results_*.json")).read_text())
    return measurements, np.array(scores), results["results"]["benchmark"]["acc,none"]


def compare_workload(workload: Workload, directory: Path, options: argparse.Namespace) -> None:
    patterns = ["*.json", "*.txt", "*.jinja", "model.safetensors"]
    model_directory = Path(
        snapshot_download(workload.model, allow_patterns=patterns, ignore_patterns="*/*")
    )
    workload.rows.write_ndjson(directory / "test.jsonl")
    if workload.examples is not None:
        workload.examples.write_ndjson(directory / "train.jsonl")
    clock = "cpu_seconds" if options.cpu_time else "seconds"

    def print_row(name: str, measurements: Measurements, accuracy: float) -> None:
        cost = f"{measurements[clock]:6.1f} s {measurements['memory'] / 1e9:5.2f} GB"
        print(f"  {name:24}{cost}  accuracy {accuracy:.4f}", flush=True)

    measurements = measure(
        "language_models.score_with_crosslingo", model_directory, directory, options.threads
    )
    actual = np.array(measurements["scores"])
    print_row(
        "crosslingo", measurements, np.mean(actual.argmax(1) == workload.rows["label"].to_numpy())
    )
    harness_seconds, differences = [], []
    for batch_size in options.batch_sizes or workload.batch_sizes:
        harness_measurements, expected, accuracy = score_with_harness(
            workload, model_directory, directory, options.harness.resolve(), batch_size
        )
        print_row(f"harness, batch size {batch_size}", harness_measurements, accuracy)
        harness_seconds.append(harness_measurements[clock])
        differences.append(np.abs(actual - expected).max())
    print(f"  speedup {min(harness_seconds) / measurements[clock]:.2f}x (goal {SPEEDUP_GOAL}x)")
    print(f"  largest difference in a log-likelihood {max(differences):.1e}")
    if not max(differences) < MAX_LOG_LIKELIHOOD_DIFFERENCE:
        sys.exit(f"The log-likelihoods differ by more than {MAX_LOG_LIKELIHOOD_DIFFERENCE}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", choices=list(WORKLOADS))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--harness", type=Path, default=Path(".venv/lm-eval"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts")
    parser.add_argument("--batch-sizes", type=int, nargs="+", help="the harness's; the best counts")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, on one thread")
    options = parser.parse_args()
    if not (options.harness / "lm_eval").is_dir():
        parser.error(f"{options.harness} has no lm_eval package. Run `make .venv/lm-eval`.")
    options.threads = 1 if options.cpu_time else count_cores()
    os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS=str(options.threads))
    for name in options.workloads or WORKLOADS:
        workload = WORKLOADS[name](options.data, options.scale)
        print(f"{name}: {workload.model}, {len(workload.rows)} rows, {options.threads} threads")
        with tempfile.TemporaryDirectory() as directory:
            compare_workload(workload, Path(directory), options)


if __name__ == "__main__":
    main()
