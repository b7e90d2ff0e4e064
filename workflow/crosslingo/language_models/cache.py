"""The cache of a language model's responses, so that none is computed or paid for twice."""

import hashlib
import json
import threading
import uuid
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def compute_key(request: object) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:32]


def _compute_checksum(payload: bytes) -> bytes:
    return b"%08x" % zlib.crc32(payload)


class ResponseCache:
    """Maps keys to JSON values. Each instance appends to its own file, which needs no file lock.

    A line is a checksum and a JSON pair. A torn or corrupt line is skipped, and is a cache miss.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._path = directory / f"{uuid.uuid4().hex}.log"
        self._write_lock = threading.Lock()
        self._entries = self._read_entries()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def add_entries(self, entries: Mapping[str, Any]) -> None:
        payloads = [json.dumps(entry).encode() for entry in entries.items()]
        with self._write_lock:
            self._entries.update(entries)
            self.directory.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.writelines(b"%s %s\n" % (_compute_checksum(line), line) for line in payloads)

    def _read_entries(self) -> dict[str, Any]:
        entries = {}
        for path in sorted(self.directory.glob("*.log")):
            with path.open("rb") as file:
                for line in file:
                    checksum, _, payload = line.rstrip(b"\n").partition(b" ")
                    if payload and checksum == _compute_checksum(payload):
                        key, value = json.loads(payload)
                        entries[key] = value
        return entries
