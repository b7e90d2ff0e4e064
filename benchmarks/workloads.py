"""Benchmark workloads: the data, its size, and each implementation's entry point."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import (
    MINILM,
    XLM_R,
    create_batch_job,
    download_encoder,
    load_escola,
    load_mnli,
    sample_xnli_cells,
)
from benchmarks.jobs import BatchJob, EpochJob
from benchmarks.measurement import Measurements, measure, measure_command
from crosslingo.diagnostics.synthetic import LABELS

TIMED_BATCHES = 5


@dataclass(frozen=True)
class Comparison:
    title: str
    candidate: Callable[[], Measurements]
    tuned: Callable[[], Measurements]
    stock: Callable[[], Measurements] | None = None
    rounds: int = 3


def create_accuracy_job(data_directory: Path, seed: int) -> EpochJob:
    train_examples, dev_examples = (
        load_mnli(data_directory, "train", 12_000),
        load_mnli(data_directory, "validation_matched", 3_000),
    )
    return EpochJob(download_encoder(MINILM), train_examples, dev_examples, seed)


def _create_batch_comparison(title: str, operation: str, job: BatchJob) -> Comparison:
    # Padded to a fixed length, every batch costs the same.
    one_batch = replace(job, examples=job.examples[: 2 * job.batch_size], warmup_batches=1)
    return Comparison(
        title,
        candidate=partial(measure, f"candidate.measure_{operation}", job),
        tuned=partial(measure, f"baseline.measure_{operation}", job, True),
        stock=partial(measure, f"baseline.measure_{operation}", one_batch, False),
    )


def _create_mnli_comparison(data_directory: Path) -> Comparison:
    job = create_batch_job(
        download_encoder(XLM_R), load_mnli(data_directory, "train"), 32, TIMED_BATCHES
    )
    return _create_batch_comparison("Training XLM-R base on MNLI, batch 32", "training", job)


def _create_escola_comparison(data_directory: Path) -> Comparison:
    job = create_batch_job(download_encoder(XLM_R), load_escola(data_directory), 64, TIMED_BATCHES)
    return _create_batch_comparison("Training XLM-R base on EsCoLA, batch 64", "training", job)


def _create_vocabulary_comparison(data_directory: Path) -> Comparison:
    job = create_batch_job(
        download_encoder(XLM_R), sample_xnli_cells(data_directory, "test", 1600), 32, TIMED_BATCHES
    )
    vocabulary_size = json.loads((job.encoder / "config.json").read_bytes())["vocab_size"]
    job = replace(job, vocabulary=np.arange(int(0.95 * vocabulary_size)))
    title = "Training XLM-R base on mixed-language pairs, with 95% of the vocabulary in use"
    return replace(_create_batch_comparison(title, "training", job), stock=None)


def _create_grid_comparison(data_directory: Path) -> Comparison:
    job = create_batch_job(
        download_encoder(XLM_R),
        sample_xnli_cells(data_directory, "test", 1600),
        32,
        2 * TIMED_BATCHES,
    )
    return _create_batch_comparison(
        "Predicting cells of the gold grid with XLM-R base", "prediction", job
    )


def _create_process_comparison(data_directory: Path) -> Comparison:
    job = EpochJob(
        download_encoder(XLM_R),
        sample_xnli_cells(data_directory, "test", 4000),
        sample_xnli_cells(data_directory, "validation", 300),
    )
    return Comparison(
        "The whole process, one epoch of XLM-R base on 4,000 mixed-language pairs",
        candidate=partial(_time_snakemake_models, job),
        # The study selects its epoch on 70% of the matched rows.
        tuned=partial(measure, "baseline.measure_epoch", replace(job, dev=job.dev[:210]), True),
        rounds=1,
    )


def _time_snakemake_models(job: EpochJob) -> Measurements:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        source = {split: str(directory / f"{split}.jsonl") for split in ("train", "matched")}
        for path, rows in zip(source.values(), (job.train, job.dev), strict=True):
            labels = [LABELS[label] for label in rows.label]
            table = {"premise": rows.text, "hypothesis": rows.text_pair, "label": labels}
            pl.DataFrame(table).write_ndjson(path)
        settings = {"epochs": 1, "batch_size": job.batch_size, "learning_rate": job.learning_rate}
        nli = {
            "source": source,
            "corpora": {"mixed": {"languages": ["en"]}},
            "runs": [{"encoder": str(job.encoder), "train_on": ["mixed"], **settings}],
        }
        study_path = directory / "study.json"
        study_path.write_text(json.dumps({"name": "benchmark", "nli": nli}))
        cores = os.environ.get("OMP_NUM_THREADS", "all")
        options = ["--cores", cores, "--configfile", study_path, "--directory", directory]
        measurements = measure_command([sys.executable, "-m", "snakemake", "models", *options])
    return measurements | {"examples": len(job.train)}


COMPARISONS: dict[str, Callable[[Path], Comparison]] = {
    "mnli": _create_mnli_comparison,
    "escola": _create_escola_comparison,
    "vocabulary": _create_vocabulary_comparison,
    "process": _create_process_comparison,
    "grid": _create_grid_comparison,
}
