"""Stopping a training job before it fills the disk, which would fail every other job too."""

import json
import shutil
from math import prod
from pathlib import Path

from rich.filesize import decimal

from crosslingo.errors import UserError
from crosslingo.store import Store
from crosslingo.study.hashing import list_weight_files
from crosslingo.study.specs.systems import TrainSpec

# Training holds two resumption checkpoints, each with the weights and AdamW's two moments.
CHECKPOINT_FACTOR = 6


def _count_trained_bytes(encoder_directory: Path) -> int:
    """Return a lower bound: the fp32 size without the largest tensor, the embedding table."""
    tensor_byte_counts = []
    for path in list_weight_files(encoder_directory):
        if path.suffix != ".safetensors":
            tensor_byte_counts += [path.stat().st_size // 3] * 2
            continue
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        tensor_byte_counts += [
            4 * prod(tensor["shape"]) for tensor in header.values() if "shape" in tensor
        ]
    return sum(tensor_byte_counts) - max(tensor_byte_counts, default=0)


def check_free_space(store: Store, spec: TrainSpec) -> None:
    if spec.hyperparameters.lora_rank:
        return
    directory = store.root / spec.result_id
    trained_bytes = _count_trained_bytes(store.get_path(spec.encoder / "model"))
    written_bytes = sum(path.stat().st_size for path in directory.glob("*.safetensors"))
    required_bytes = (1 + CHECKPOINT_FACTOR) * trained_bytes - written_bytes
    if (free_bytes := shutil.disk_usage(store.root).free) < required_bytes:
        raise UserError(
            f"Training needs {decimal(required_bytes)} for its checkpoints, and {store.root} has "
            f"{decimal(free_bytes)} free. Free some space (`crosslingo clean --unselected` lists "
            "what can go) or move `store`, then run again: finished work is kept."
        )
