"""Downloading models and data sets into the store, so that no later job needs the network."""

import contextlib
import os
import shutil
import zipfile
from pathlib import Path

from crosslingo.errors import UserError
from crosslingo.jobs.job import Job
from crosslingo.store.integrity import is_well_formed
from crosslingo.study.hashing import WEIGHT_GLOBS, list_model_files, list_weight_files
from crosslingo.study.specs.base import FileRef
from crosslingo.study.specs.metadata import DownloadMetadata
from crosslingo.study.specs.sources import DownloadSpec
lazy from crosslingo.jobs.hub import fetch_dataset, fetch_model
lazy from crosslingo.tables.datasets import convert_dataset

LFS_POINTER = b"version https://git-lfs"
PICKLE_MAGIC = b"\x80"  # First byte of weights from torch < 1.6. Later versions write ZIP.


def download_resource(spec: DownloadSpec, job: Job) -> DownloadMetadata:
    origin = job.store.locate_file(spec.origin) if isinstance(spec.origin, FileRef) else spec.origin
    directory, splits = job.output_directory, [spec.split] if spec.split else None
    split_sizes: dict[str, int] = {}
    commit = None
    match spec.kind, origin:
        case "dataset", Path():
            split_sizes = convert_dataset(origin, directory, spec.config, splits)
        case "dataset", str():
            split_sizes, commit = fetch_dataset(
                origin, directory, spec.config, splits, spec.revision
            )
        case "model", Path():
            _copy_model(origin, directory / "model", str(origin), can_link=False)
        case "model", str():
            snapshot = fetch_model(origin, spec.revision)
            _copy_model(snapshot, directory / "model", origin, can_link=True)
            commit = snapshot.name
    if isinstance(spec.origin, FileRef):
        job.store.locate_file(spec.origin)  # Raises if it was edited during the copy.
    return DownloadMetadata(origin=str(origin), commit=commit, split_sizes=split_sizes)


def _copy_model(source: Path, destination: Path, name: str, can_link: bool) -> None:
    """Copy the model files of `source`. Set `can_link` to hard-link immutable cache files."""
    if not list_weight_files(source):
        raise UserError(f"The model {name} has no weights: expected {' or '.join(WEIGHT_GLOBS)}.")
    shutil.rmtree(destination, ignore_errors=True)
    destination.mkdir()
    for path in list_model_files(source):
        _check_model_file(path, name)
        if can_link:
            with contextlib.suppress(OSError):
                os.link(path.resolve(), destination / path.name)
                continue
        shutil.copyfile(path, destination / path.name)


def _check_model_file(path: Path, name: str) -> None:
    with path.open("rb") as file:
        head = file.read(len(LFS_POINTER))
    if head == LFS_POINTER:
        raise UserError(
            f"{name}/{path.name} is a Git LFS pointer, and not the weights or other content that "
            f"it stands for. Run `git lfs pull` in {name}."
        )
    if not is_well_formed(path) or (
        path.suffix == ".bin" and not head.startswith(PICKLE_MAGIC) and not zipfile.is_zipfile(path)
    ):
        raise UserError(f"{name}/{path.name} is truncated or damaged. Get the model again.")
