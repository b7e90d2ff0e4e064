"""Content hashes of files. Modification times are not trusted: a replaced file can be older."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from crosslingo.files import write_text
from crosslingo.study.base import hash_json

MIN_CACHED_BYTES = 1 << 20
METADATA_GLOBS = ("*.json", "*.model", "*.spm", "*.txt", "*.codes", "*.vocab", "*.jinja")
WEIGHT_GLOBS = ("model*.safetensors", "pytorch_model*.bin")  # In order of preference.
DOCUMENTATION = re.compile(r"readme|licen[cs]e|notice|notes|changelog", re.IGNORECASE)


def list_files(directory: Path) -> list[Path]:
    """List files recursively, except hidden ones such as .git, and spreadsheets' lock files."""
    return sorted(
        path
        for path in directory.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(directory).parts)
    )


def list_weight_files(directory: Path) -> list[Path]:
    return next(filter(None, (sorted(directory.glob(glob)) for glob in WEIGHT_GLOBS)), [])


def list_model_files(directory: Path) -> list[Path]:
    """List the weights, configuration and tokenizer: all that the store copies of a model."""
    metadata_files = [
        path
        for glob in METADATA_GLOBS
        for path in directory.glob(glob)
        if path.is_file() and not path.name.startswith(".") and not DOCUMENTATION.match(path.name)
    ]
    return sorted([*metadata_files, *list_weight_files(directory)])


def hash_file(path: Path, hash_cache: Path) -> str:
    stat = path.stat()
    if stat.st_size < MIN_CACHED_BYTES:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    cache_path = hash_cache / hash_json(
        [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
    )
    with suppress(FileNotFoundError):
        if re.fullmatch(b"[0-9a-f]{64}", cached_hash := cache_path.read_bytes()):
            return cached_hash.decode()
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):  # A dry run works in a read-only directory too.
        write_text(cache_path, sha256)
    return sha256


def hash_content(path: Path, hash_cache: Path) -> str:
    """Hash a file or a directory. Of a model's directory, only `list_model_files` count."""
    if not path.is_dir():
        return hash_file(path, hash_cache)
    is_model = (path / "config.json").exists() and list_weight_files(path)
    files = list_model_files(path) if is_model else list_files(path)
    return hash_json({str(file.relative_to(path)): hash_file(file, hash_cache) for file in files})
