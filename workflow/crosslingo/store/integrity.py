"""Checks that files are present and undamaged, with no numerical library."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from crosslingo.study.hashing import hash_file

PARQUET_MAGIC = b"PAR1"


def hash_files(directory: Path, paths: Iterable[Path], hash_cache: Path) -> dict[str, str]:
    """Return the SHA-256 of each of `paths`, by its path relative to `directory`."""
    return {str(path.relative_to(directory)): hash_file(path, hash_cache) for path in paths}


def find_changed_file(directory: Path, hashes: Mapping[str, str], hash_cache: Path) -> Path | None:
    """Return the first file of `hashes` that is missing or has other content."""
    for name, sha256 in hashes.items():
        if not (path := directory / name).is_file() or hash_file(path, hash_cache) != sha256:
            return path
    return None


def describe_integrity_error(path: Path) -> str:
    return f"{path} is {'damaged' if path.exists() else 'missing'}"


def is_well_formed(path: Path) -> bool:
    """Whether the file exists, and is as long as its format's header or footer implies."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if path.suffix == ".parquet":
                head = file.read(len(PARQUET_MAGIC))
                file.seek(max(len(head), size - len(PARQUET_MAGIC)))
                return head == file.read() == PARQUET_MAGIC
            if path.suffix == ".safetensors":
                header_size = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(header_size)) if header_size < size else {}
                header.pop("__metadata__", None)
                end_offsets = [tensor["data_offsets"][1] for tensor in header.values()]
                return size == 8 + header_size + max(end_offsets, default=0)
            if path.name == "model.json":
                json.load(file)
    except FileNotFoundError, ValueError, KeyError:
        return False
    return True
