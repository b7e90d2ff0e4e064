"""The files of a trained model.

`model.json` is written last. It holds the format, the labels, `max_tokens`, `separator`,
`lora_rank` and the `TrainOutput`. `epoch-N.safetensors` holds an epoch's trainable fp32 weights
under their Transformers names: with LoRA, the adapters and the head. Its embedding table has only
the trained rows, whose token ids are in the tensor `tokens`.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from crosslingo.errors import UserError
from crosslingo.files import write_atomically, write_text

FORMAT = 1
RECORD = "model.json"
TOKEN_IDS = "tokens"


def get_epoch_path(directory: Path, epoch: int) -> Path:
    return directory / f"epoch-{epoch}.safetensors"


def remove_epochs(directory: Path, keep: set[int]) -> None:
    for path in set(directory.glob("epoch-*.safetensors")) - {
        get_epoch_path(directory, epoch) for epoch in keep
    }:
        path.unlink()


def remove_partial_files(directory: Path) -> None:
    """Remove the temporary files of a killed job: `write_atomically`'s and safetensors'."""
    for path in [*directory.glob(".*.partial"), *directory.glob(".tmp??????")]:
        path.unlink()


def write_record(directory: Path, record: dict[str, Any]) -> None:
    write_text(directory / RECORD, json.dumps({"format": FORMAT} | record, indent=2) + "\n")


def read_record(directory: Path) -> dict[str, Any]:
    path = directory / RECORD
    if not path.is_file():
        raise UserError(f"{directory} holds no finished model. Run `snakemake models` first.")
    record = json.loads(path.read_bytes())
    if record["format"] != FORMAT:
        raise UserError(
            f"{path} has format {record['format']}, and this crosslingo reads format {FORMAT}. "
            "Use the version that wrote it, or delete its directory to train again."
        )
    return record


def write_tensors(
    path: Path, tensors: dict[str, torch.Tensor], metadata: dict[str, str] | None = None
) -> None:
    with write_atomically(path) as partial_path, raise_as_os_error(path):
        partial_path.touch()
        mode = partial_path.stat().st_mode
        save_file(
            {name: tensor.contiguous() for name, tensor in tensors.items()}, partial_path, metadata
        )
        partial_path.chmod(mode)  # safetensors ignores the umask, which a shared store relies on.


@contextmanager
def raise_as_os_error(path: Path) -> Iterator[None]:
    """Convert safetensors' I/O errors, whose errno is only in the message, to OSError."""
    try:
        yield
    except SafetensorError as error:
        if errno_match := re.search(r"os error (\d+)", str(error)):
            raise OSError(
                int(errno_match[1]), os.strerror(int(errno_match[1])), str(path)
            ) from error
        raise
