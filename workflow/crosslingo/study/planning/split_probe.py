"""Detecting whether a file has predefined splits, which determines the DAG."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from crosslingo.errors import UserError
from crosslingo.files import write_text
from crosslingo.study.specs.sources import ReadSpec


def probe_splits(config_key: str, spec: ReadSpec, hash_cache: Path) -> set[str | None]:
    """Return the split marks of the labelled rows. They are cached by the files' content."""
    cache_path = hash_cache / f"splits-{spec.result_id.rpartition('-')[2]}"
    with suppress(FileNotFoundError, ValueError):
        return set(json.loads(cache_path.read_bytes()))
    # In a subprocess, so that parsing the workflow imports no numerical library.
    process = subprocess.run(
        [sys.executable, "-Pm", "crosslingo.corpora.reading.probe"],
        input=spec.model_dump_json(),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if process.returncode:
        raise UserError(f"{config_key}: {process.stderr.strip().removeprefix('Error: ')}")
    with suppress(OSError):  # A dry run works in a read-only directory too.
        write_text(cache_path, process.stdout)
    return set(json.loads(process.stdout))
