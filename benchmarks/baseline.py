"""Transformers baselines: with the settings of its XNLI example, and with tuned settings."""

import tempfile
from typing import Any

import torch
from transformers import AutoTokenizer, TrainerCallback, set_seed

from benchmarks.jobs import BatchJob, EpochJob
from benchmarks.measurement import Measurements, Stopwatch
from crosslingo.diagnostics import baseline
from crosslingo.diagnostics.synthetic import MAX_TOKENS
from crosslingo.models.examples import Examples


def measure_training(job: BatchJob, tuned: bool) -> Measurements:
    class Timer(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            if state.global_step == job.warmup_batches:
                self.stopwatch = Stopwatch()
            elif control.should_training_stop:
                self.measurements = self.stopwatch.read()

    timer = Timer()
    with tempfile.TemporaryDirectory() as directory:
        # The rows are already grouped, more tightly than the Trainer could group so few.
        options = {"train_sampling_strategy": "sequential", "num_train_epochs": 1}
        trainer = baseline.create_trainer(
            job.encoder, job.examples, job.batch_size, directory, tuned, **options
        )
        trainer.add_callback(timer)
        trainer.train()
    return timer.measurements | {"examples": len(job.timed_examples)}


def measure_prediction(job: BatchJob, tuned: bool) -> Measurements:
    tokenizer = AutoTokenizer.from_pretrained(job.encoder)
    model = baseline.load_model(
        job.encoder, torch.bfloat16 if tuned and baseline.HAS_BF16 else torch.float32
    )

    def predict_examples(examples: Examples) -> None:
        columns = baseline.tokenize(tokenizer, examples)
        baseline.predict_sorted(model, columns, job.batch_size, 1 if tuned else MAX_TOKENS)

    predict_examples(job.examples[: job.batch_size])
    stopwatch = Stopwatch()
    predict_examples(job.timed_examples)
    return stopwatch.read() | {"examples": len(job.timed_examples)}


def measure_epoch(job: EpochJob, grouped: bool) -> Measurements:
    """Run end to end: load, tokenize, train for one epoch, evaluate and save."""
    set_seed(job.seed)
    with tempfile.TemporaryDirectory() as directory:
        trainer = baseline.create_trainer(
            job.encoder,
            job.train,
            job.batch_size,
            directory,
            num_train_epochs=1,
            per_device_eval_batch_size=job.batch_size,
            train_sampling_strategy="group_by_length" if grouped else "random",
            learning_rate=job.learning_rate,
            seed=job.seed,
        )
        trainer.train()
        rows = baseline.list_rows(trainer.processing_class, job.dev)
        output = trainer.predict(sorted(rows, key=lambda row: len(row["input_ids"])))
        trainer.save_model()
    accuracy = float((output.predictions.argmax(axis=1) == output.label_ids).mean())
    return {"accuracy": accuracy, "examples": len(job.train)}
