"""The baseline: the same work with Transformers alone, with its fastest options."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    logging,
)

from crosslingo.diagnostics.synthetic import LABELS, MAX_TOKENS
from crosslingo.diagnostics.timing import EPOCHS, TrainingJob, TrainingTimes, read_clock
from crosslingo.models.examples import Examples

HAS_CUDA = torch.cuda.is_available()
HAS_BF16 = (
    torch.cuda.is_bf16_supported(False) if HAS_CUDA else torch.cpu._is_avx512_bf16_supported()
)
PREDICTION_BATCH_SIZES = (128, 256, 512, 1024, 2048)
TUNING_ROWS = 16384

Columns = Mapping[str, Sequence[list[int]]]


@dataclass(frozen=True)
class PredictionTimes:
    batch_size: int
    tokenizing_seconds: float
    loop_seconds: float


def time_training(job: TrainingJob, compile_mode: str | None) -> TrainingTimes:
    epoch_seconds = []

    class EpochTimer(TrainerCallback):
        def on_epoch_begin(self, *_: Any, **__: Any) -> None:
            self.start = read_clock()

        def on_epoch_end(self, *_: Any, **__: Any) -> None:
            epoch_seconds.append(read_clock() - self.start)

    start_time = read_clock()
    with tempfile.TemporaryDirectory() as directory:
        trainer = create_trainer(
            job.encoder,
            job.examples,
            job.batch_size,
            directory,
            num_train_epochs=EPOCHS,
            learning_rate=2e-5,
            weight_decay=job.weight_decay,
            train_sampling_strategy="group_by_length",
            torch_compile_mode=compile_mode,
        )
        trainer.add_callback(EpochTimer())
        trainer.train()
        trainer.save_model()
        return TrainingTimes(epoch_seconds, read_clock() - start_time)


def time_prediction(encoder: Path, examples: Examples) -> PredictionTimes:
    """Choose the batch size on a sample, which is not timed, and then predict every row."""
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = load_model(encoder, torch.bfloat16 if HAS_BF16 else torch.float32)
    sample = tokenize(tokenizer, examples[:: max(1, len(examples) // TUNING_ROWS)])

    def time_loop(columns: Columns, batch_size: int) -> float:
        start_time = read_clock()
        predict_sorted(model, columns, batch_size)
        return read_clock() - start_time

    batch_size = min(
        PREDICTION_BATCH_SIZES, key=lambda size: min(time_loop(sample, size) for _ in range(2))
    )
    start_time = read_clock()
    columns = tokenize(tokenizer, examples)
    return PredictionTimes(batch_size, read_clock() - start_time, time_loop(columns, batch_size))


def load_model(encoder: Path, dtype: torch.dtype = torch.float32, attention: str = "sdpa") -> Any:
    logging.set_verbosity_error()
    return AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=len(LABELS), dtype=dtype, attn_implementation=attention
    ).to("cuda" if HAS_CUDA else "cpu")


def tokenize(tokenizer: Any, examples: Examples) -> Columns:
    """Tokenize in blocks, as `datasets.map` does."""
    columns: dict[str, list[list[int]]] = {}
    for start in range(0, len(examples), TUNING_ROWS):
        block = examples[start : start + TUNING_ROWS]
        encoded = tokenizer(
            block.text,
            block.text_pair,
            truncation=True,
            max_length=MAX_TOKENS,
            return_attention_mask=False,
        )
        for name, rows in encoded.items():
            columns.setdefault(name, []).extend(rows)
    return columns


def list_rows(tokenizer: Any, examples: Examples) -> list[dict[str, Any]]:
    columns = {**tokenize(tokenizer, examples), "labels": np.array(examples.label).tolist()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def pad_columns(columns: Columns, pad_token_id: int, multiple: int) -> dict[str, torch.Tensor]:
    """Pad `columns` like `tokenizer.pad`, which would be the bottleneck on a GPU."""
    lengths = np.fromiter(map(len, columns["input_ids"]), np.int64)
    mask = np.arange(-(-lengths.max() // multiple) * multiple) < lengths[:, None]
    # Given a mask in four dimensions, Transformers does not wait for the GPU to inspect it.
    arrays = {"attention_mask": mask[:, None, None] if HAS_CUDA else mask}
    for name, rows in columns.items():
        arrays[name] = np.full(mask.shape, pad_token_id if name == "input_ids" else 0)
        arrays[name][mask] = np.fromiter(chain.from_iterable(rows), np.int64)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


@torch.inference_mode()
def predict_sorted(model: Any, columns: Columns, batch_size: int, multiple: int = 1) -> np.ndarray:
    order = np.argsort(np.fromiter(map(len, columns["input_ids"]), np.int64))
    logits = []
    for rows in np.split(order, range(batch_size, len(order), batch_size)):
        batch_columns = {
            name: [column[row] for row in rows.tolist()] for name, column in columns.items()
        }
        inputs = pad_columns(batch_columns, model.config.pad_token_id, multiple)
        if HAS_CUDA:
            inputs = {
                name: tensor.pin_memory().cuda(non_blocking=True) for name, tensor in inputs.items()
            }
        logits.append(model(**inputs).logits)
    return torch.cat(logits).float().softmax(-1).cpu().numpy()[np.argsort(order)]


def create_trainer(
    encoder: Path,
    examples: Examples,
    batch_size: int,
    output_directory: str,
    tuned: bool = True,
    **options: Any,
) -> Trainer:
    """If `tuned` is false, use the Transformers XNLI example's settings: fp32, fixed padding."""
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    arguments = TrainingArguments(
        output_directory,
        per_device_train_batch_size=batch_size,
        bf16=tuned and HAS_BF16,
        optim="adamw_torch_fused",
        use_cpu=not HAS_CUDA,
        save_strategy="no",
        logging_strategy="no",
        logging_nan_inf_filter=False,  # It reads the loss at every step.
        accelerator_config={"non_blocking": HAS_CUDA},
        report_to=[],
        disable_tqdm=True,
        **options,
    )
    # A GPU's attention kernels are faster on multiples of 8, and fewer shapes need fewer graphs.
    multiple = MAX_TOKENS if not tuned else 8 if HAS_CUDA else 1

    def collate_rows(rows: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        labels = torch.tensor(columns.pop("labels"))
        return pad_columns(columns, tokenizer.pad_token_id, multiple) | {"labels": labels}

    # With dropout on a CPU, eager attention is faster than the default.
    model = load_model(encoder, attention="eager" if tuned and not HAS_CUDA else "sdpa")
    return Trainer(
        model, arguments, collate_rows, list_rows(tokenizer, examples), processing_class=tokenizer
    )
