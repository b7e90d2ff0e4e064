"""Loading and exporting classifiers: those trained here, and published checkpoints."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from shutil import copymode, rmtree
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file

from crosslingo.errors import UserError, suggest_name
from crosslingo.models import storage
from crosslingo.models.classes import match_classes, read_class_names
from crosslingo.models.devices import Device
from crosslingo.models.lora import add_adapters, merge_adapters
from crosslingo.models.network.forward import Network
from crosslingo.models.network.verification import create_network
from crosslingo.models.pretrained import (
    add_separator,
    load_encoder,
    load_fine_tuned,
    load_tokenizer,
    resolve_max_tokens,
)


@dataclass(frozen=True)
class Classifier:
    network: Network
    tokenizer: Any
    max_tokens: int
    labels: list[str]
    label_indices: Sequence[int]  # The label of each of the model's classes.

    @property
    def has_text_pair(self) -> bool | None:
        """Whether the input is a pair of texts. Only `export_model` records it."""
        return getattr(self.network.model.config, "has_text_pair", None)

    def merge_classes(self, class_probabilities: np.ndarray) -> np.ndarray:
        """Return each label's probability: the sum over the classes that map to it."""
        probabilities = np.zeros((len(class_probabilities), len(self.labels)), np.float32)
        for class_index, label_index in enumerate(self.label_indices):
            probabilities[:, label_index] += class_probabilities[:, class_index]
        return probabilities


def load_trained(
    encoder_directory: Path, model_directory: Path, validation_set: str, device: Device
) -> Classifier:
    """Load the epoch that `train` stored under the name `validation_set`."""
    record = storage.read_record(model_directory)
    labels, best_epochs = record["labels"], record["outcome"]["best"]
    if not best_epochs:
        raise UserError(
            f"{model_directory}: training diverged in its first epoch. Lower `learning_rate`."
        )
    if validation_set not in best_epochs:
        raise UserError(
            f"{model_directory}: no epoch was chosen on `{validation_set}`. "
            + suggest_name(validation_set, best_epochs)
        )
    model, tokenizer = load_encoder(encoder_directory, labels), load_tokenizer(encoder_directory)
    add_separator(tokenizer, record.get("separator"))
    adapters = add_adapters(model, rank) if (rank := record.get("lora_rank")) else None
    _load_weights(model, storage.get_epoch_path(model_directory, best_epochs[validation_set]))
    if adapters:
        merge_adapters(model, adapters)
    network = create_network(model, tokenizer, device)
    return Classifier(network, tokenizer, record["max_tokens"], labels, range(len(labels)))


def load_checkpoint(
    directory: Path,
    labels: Sequence[str],
    mapping: Mapping[str, str],
    max_tokens: int | None,
    device: Device,
) -> Classifier:
    """Load a fine-tuned Transformers model, and match its classes to `labels` by name."""
    label_indices = match_classes(directory, labels, mapping)
    return _load_classifier(directory, labels, label_indices, max_tokens, device)


def load_exported(directory: Path, device: Device) -> Classifier:
    """Load a fine-tuned Transformers model with its own labels and token limit."""
    labels = read_class_names(directory)
    return _load_classifier(directory, labels, range(len(labels)), None, device)


def export_model(
    encoder_directory: Path,
    model_directory: Path,
    validation_set: str,
    destination: Path,
    has_text_pair: bool,
) -> None:
    """Atomically write a trained model as an ordinary Transformers directory."""
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise UserError(f"{destination} already exists. Remove it, or name a new directory.")
    classifier = load_trained(encoder_directory, model_directory, validation_set, Device())
    classifier.tokenizer.model_max_length = classifier.max_tokens
    classifier.network.model.config.has_text_pair = has_text_pair
    destination = destination.resolve()
    partial_directory = destination.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with storage.raise_as_os_error(destination):
            classifier.tokenizer.save_pretrained(partial_directory)
            classifier.network.model.save_pretrained(partial_directory)
        for path in partial_directory.glob("*.safetensors"):
            copymode(partial_directory / "config.json", path)
        partial_directory.replace(destination)
    finally:
        rmtree(partial_directory, ignore_errors=True)


def _load_classifier(
    directory: Path,
    labels: Sequence[str],
    label_indices: Sequence[int],
    max_tokens: int | None,
    device: Device,
) -> Classifier:
    tokenizer, model = load_tokenizer(directory), load_fine_tuned(directory)
    max_tokens = resolve_max_tokens(model, tokenizer, max_tokens)
    network = create_network(model, tokenizer, device)
    return Classifier(network, tokenizer, max_tokens, list(labels), label_indices)


def _load_weights(model: Any, path: Path) -> None:
    try:
        weights = load_file(path)
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"{path} cannot be read: {error}. Delete its directory to retrain."
        ) from error
    token_ids = weights.pop(storage.TOKEN_IDS)
    embedding_table = model.get_input_embeddings().weight
    parameters = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    expected_shapes = {
        name: (len(token_ids), embedding_table.shape[1])
        if parameter is embedding_table
        else parameter.shape
        for name, parameter in parameters.items()
    }
    if expected_shapes != {name: weight.shape for name, weight in weights.items()}:
        raise UserError(
            f"{path} was not trained from {model.name_or_path}. Delete its directory to retrain."
        )
    for name, parameter in parameters.items():
        if parameter is embedding_table:
            embedding_table.detach()[token_ids] = weights[name]
        else:
            parameter.data = weights[name]
