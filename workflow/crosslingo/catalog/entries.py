"""The catalogue's YAML files."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

CATALOG_DIRECTORY = Path(__file__).parent


@cache
def read_entries(kind: str) -> dict[str, Any]:
    return dict(yaml.safe_load((CATALOG_DIRECTORY / f"{kind}.yaml").read_text(encoding="utf-8")))


def get_dataset_entry(hub_id: str) -> dict[str, Any]:
    """Return an empty entry if `hub_id` is not in the catalogue."""
    return dict(read_entries("datasets").get(hub_id, {}))
