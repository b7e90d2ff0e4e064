"""Reusing a stored model whose fingerprint equals a planned model's."""

import shutil
from pathlib import Path

import polars as pl

from crosslingo.corpora.rows import list_input_columns
from crosslingo.files import write_atomically, write_text
from crosslingo.jobs.job import Job
from crosslingo.store import Store
from crosslingo.store.fingerprints import (
    FINGERPRINT_FILE,
    Fingerprint,
    create_fingerprint,
    hash_rows,
    read_fingerprint,
)
from crosslingo.store.manifest import Manifest, list_outputs
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import RowsMetadata
from crosslingo.study.specs.systems import PredictSpec, TrainSpec


def compute_fingerprint(store: Store, spec: TrainSpec) -> Fingerprint:
    def hash_tables(*artifacts: ArtifactRef) -> str:
        tables = [
            rows.select(*list_input_columns(rows, spec.second_text_only), "label")
            for rows in map(store.scan_table, artifacts)
        ]
        return hash_rows(pl.concat(tables).collect())

    return create_fingerprint(
        spec,
        store.read_metadata(spec.training_rows[0], RowsMetadata).labels,
        hash_tables(*spec.training_rows),
        {name: hash_tables(rows) for name, rows in spec.validation_sets.items()},
    )


def link_equivalent_model(spec: TrainSpec, job: Job) -> Manifest | None:
    """Link the files of a model with the same fingerprint, and return their manifest.

    Returns None if training is still needed. It then resumes from any checkpoint that was linked.
    """
    store, directory = job.store, job.output_directory
    for result_id in _list_equivalents(store, spec):
        if not store.find_manifest(result_id) and store.is_locked(result_id):
            continue  # Waiting could deadlock: its job may be waiting for this one's lock.
        with store.lock_result(result_id):
            source_manifest = store.find_manifest(result_id)
            if source_manifest and (
                source_manifest.removed_files or store.find_integrity_error(result_id)
            ):
                continue
            if not source_manifest and (
                _has_weights(directory) or not _has_weights(store.root / result_id)
            ):
                continue
            print(f"Reusing {result_id}, whose rows and settings are the same.", flush=True)
            _delete_predictions(store, spec)
            _replace_with_links(store.root / result_id, directory)
            return source_manifest and source_manifest.model_copy(
                update={"spec": spec.model_dump(mode="json")}
            )
    return None


def prepare_training(spec: TrainSpec, job: Job) -> None:
    _delete_predictions(job.store, spec)
    fingerprint = compute_fingerprint(job.store, spec)
    write_text(job.output_directory / FINGERPRINT_FILE, fingerprint.model_dump_json())


def _list_equivalents(store: Store, spec: TrainSpec) -> list[str]:
    """List the other models with the fingerprint of `spec`, finished ones first."""
    fingerprint = compute_fingerprint(store, spec)
    # Equal settings imply an equal label.
    directories = sorted(store.root.glob(f"{spec.result_id.rpartition('-')[0]}-*/"))
    result_ids = [
        f"{spec.stage}/{directory.name}"
        for directory in directories
        if read_fingerprint(directory) == fingerprint
    ]
    return sorted(
        set(result_ids) - {spec.result_id},
        key=lambda result_id: (store.find_manifest(result_id) is None, result_id),
    )


def _delete_predictions(store: Store, spec: TrainSpec) -> None:
    """Delete the predictions stored for `spec.result_id`, since the new weights may differ."""
    label = ArtifactRef(result_id=spec.result_id).label
    for directory in store.root.glob(f"{PredictSpec.stage}/{label}-*/"):
        result_id = f"{PredictSpec.stage}/{directory.name}"
        manifest = store.find_manifest(result_id)
        if manifest and manifest.spec["model"]["result"] == spec.result_id:
            with store.lock_result(result_id):
                store.delete_result(result_id)


def _has_weights(directory: Path) -> bool:
    return any(directory.glob("*.safetensors"))


def _replace_with_links(source: Path, destination: Path) -> None:
    """Stored files are replaced and never modified, so two results can share them."""
    for path in list_outputs(destination):
        path.unlink()
    for path in list_outputs(source):
        link = destination / path.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        try:
            link.hardlink_to(path)
        except OSError:  # The file system has no hard links, or the file is another user's.
            with write_atomically(link) as temporary_path:
                shutil.copyfile(path, temporary_path)
