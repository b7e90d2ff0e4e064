"""A trained model's fingerprint: a hash of its settings, and one of the content of its rows.

A model's id changes with any edit to a file upstream. Its fingerprint changes only if the training
would differ.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel
lazy import polars as pl

from crosslingo.study.base import hash_json
from crosslingo.study.specs.systems import TrainSpec

FINGERPRINT_FILE = "fingerprint.json"  # In the model's directory, from the start of training.
ROWS_PER_SLICE = 100_000


class Fingerprint(BaseModel, frozen=True, defer_build=True):
    settings: str
    rows: str


def hash_settings(spec: TrainSpec) -> str:
    """Hash the encoder and the hyperparameters, which are known without reading a row."""
    fields = spec.dump_hashed_fields()
    del fields["training_rows"], fields["validation_sets"]
    return hash_json([spec.version, fields])


def hash_rows(rows: pl.DataFrame) -> str:
    """Hash the values of `rows` in order, ignoring column names."""
    sha256 = hashlib.sha256()
    for rows_slice in rows.iter_slices(ROWS_PER_SLICE):
        sha256.update(json.dumps(rows_slice.rows()).encode())
    return sha256.hexdigest()


def create_fingerprint(
    spec: TrainSpec,
    classes: Sequence[str],
    training_hash: str,
    validation_hashes: Mapping[str, str],
) -> Fingerprint:
    """Each hash is `hash_rows` of a table's input columns and labels."""
    rows_hash = hash_json([list(classes), training_hash, dict(validation_hashes)])
    return Fingerprint(settings=hash_settings(spec), rows=rows_hash)


def read_fingerprint(model_directory: Path) -> Fingerprint | None:
    """Return None if the file is missing or damaged."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        return Fingerprint.model_validate_json((model_directory / FINGERPRINT_FILE).read_bytes())
    return None
