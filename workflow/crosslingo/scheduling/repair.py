"""Reconciling the manifests, which Snakemake tracks, with the results' files."""

import sys
from collections.abc import Mapping
from contextlib import suppress

from crosslingo.store import Store
from crosslingo.store.manifest import MANIFEST, MANIFEST_BACKUP, parse_manifest
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.systems import PredictSpec


def reconcile_manifests(store: Store, specs: Mapping[str, Spec]) -> set[str]:
    """Leave a `MANIFEST` in the finished results only, and return the ids of the others."""
    unfinished_ids = {result_id for result_id in specs if not _reconcile_manifest(store, result_id)}
    for result_id, spec in specs.items():
        if isinstance(spec, PredictSpec) and result_id in unfinished_ids:
            model_id = spec.model.result_id
            if (manifest := store.find_manifest(model_id)) and manifest.removed_files:
                reason = "`crosslingo clean` removed weights that new predictions need"
                _invalidate_manifest(store, model_id, reason)
                unfinished_ids.add(model_id)
    return unfinished_ids


def _reconcile_manifest(store: Store, result_id: str) -> bool:
    """Return whether the result is finished."""
    directory = store.root / result_id
    if not directory.exists():
        return False
    if integrity_error := store.find_integrity_error(result_id):
        _invalidate_manifest(store, result_id, integrity_error)
        return False
    copies = {name: parse_manifest(directory / name) for name in (MANIFEST_BACKUP, MANIFEST)}
    manifest = next(filter(None, copies.values()), None)
    for name in [name for name, copy in copies.items() if manifest and not copy]:
        # A read-only store, or a result that a job has locked, is not modified.
        with suppress(OSError), store.get_lock(result_id).acquire(blocking=False):
            store.commit_manifest(result_id, store.read_manifest(result_id))
            print(f"Restored {directory / name} from its copy.", file=sys.stderr)
    return manifest is not None


def _invalidate_manifest(store: Store, result_id: str, reason: str) -> None:
    """Have Snakemake schedule the result's job. Only the job deletes outputs."""
    with suppress(OSError), store.get_lock(result_id).acquire(blocking=False):
        store.invalidate_manifest(result_id)
        print(f"{reason}, so {result_id} has to be made again.", file=sys.stderr)
