"""Building one result: lock it, run its stage, and write the manifest last."""

import platform
import sys
import time
from contextlib import nullcontext
from datetime import UTC, datetime
from importlib.metadata import version
from pkgutil import resolve_name

from crosslingo.errors import UserError
from crosslingo.hardware import acquire_gpu
from crosslingo.jobs.job import Job
from crosslingo.store import FORMAT, Store, integrity
from crosslingo.store.attempts import record_attempt
from crosslingo.store.manifest import Manifest, list_outputs
from crosslingo.store.stages import STAGES, uses_gpu
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.metadata import DownloadMetadata, StageMetadata, TrainMetadata
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import TrainSpec
lazy from crosslingo.jobs.disk import check_free_space
lazy from crosslingo.jobs.reuse import link_equivalent_model, prepare_training

# Distribution names by module. The manifest records the versions of those that a job imported.
LIBRARIES = frozendict(
    {name: name for name in ("crosslingo", "polars", "numpy", "datasets", "torch", "peft")}
    | {name: name for name in ("transformers", "tokenizers", "ctranslate2", "sacrebleu")},
    sklearn="scikit-learn",
)


def make_result(store: Store, spec: Spec, threads: int, cache_only: bool = False) -> None:
    """Finish `spec`'s result, unless it is finished. A corrupt result is rebuilt.

    With `cache_only`, no model is trained and no text is translated: a model is linked or left
    unfinished, and a translation raises `CacheMissError` at its first uncached text.
    """
    result_id = spec.result_id
    job = Job(store, store.root / result_id, threads, cache_only)
    with store.lock_result(result_id):
        manifest = store.find_manifest(result_id)
        pinned_spec = _pin_revision(spec, manifest)
        if integrity_error := store.find_integrity_error(result_id):
            _discard_result(store, result_id, integrity_error)
            manifest = None
        if not manifest and isinstance(spec, TrainSpec):
            manifest = link_equivalent_model(spec, job)
            if not manifest and cache_only:
                return
        store.commit_manifest(result_id, manifest or _run_stage_with_retry(spec, pinned_spec, job))


def _pin_revision(spec: Spec, manifest: Manifest | None) -> Spec:
    """Pin a download to the commit in `manifest`, on which its trained models depend."""
    if isinstance(spec, DownloadSpec) and manifest:
        commit = DownloadMetadata.model_validate(manifest.metadata).commit
        return spec.model_copy(update={"revision": commit or spec.revision})
    return spec


def _discard_result(store: Store, result_id: str, integrity_error: str) -> None:
    print(f"{integrity_error}. Making {result_id} again.", flush=True)
    store.delete_result(result_id)


def _run_stage_with_retry(spec: Spec, pinned_spec: Spec, job: Job) -> Manifest:
    """Run the stage again if an output left by an interrupted attempt is corrupt."""
    manifest = _run_stage(spec, pinned_spec, job)
    if integrity_error := _find_malformed_output(manifest, job):
        _discard_result(job.store, spec.result_id, integrity_error)
        manifest = _run_stage(spec, pinned_spec, job)
        if integrity_error := _find_malformed_output(manifest, job):
            raise UserError(
                f"{integrity_error} just after it was written. Check the store's file system."
            )
    return manifest


def _find_malformed_output(manifest: Manifest, job: Job) -> str | None:
    file_names = [*manifest.files]
    if manifest.stage == TrainSpec.stage:
        file_names += TrainMetadata.model_validate(manifest.metadata).list_files()
    paths = (job.output_directory / name for name in file_names)
    path = next((path for path in paths if not integrity.is_well_formed(path)), None)
    return integrity.describe_integrity_error(path) if path else None


def _run_stage(spec: Spec, pinned_spec: Spec, job: Job) -> Manifest:
    store, directory = job.store, job.output_directory
    directory.mkdir(parents=True, exist_ok=True)
    if isinstance(spec, TrainSpec):
        check_free_space(store, spec)
        prepare_training(spec, job)
    attempt = record_attempt(store.get_attempts_directory(spec.result_id))
    with (
        acquire_gpu() if uses_gpu(spec) and not job.cache_only else nullcontext(),
        nullcontext() if job.cache_only else attempt,
    ):
        start_time = time.monotonic()
        function = resolve_name(f"crosslingo.jobs.{STAGES[spec.stage].function}")
        metadata: StageMetadata = function(pinned_spec, job)
    versions = {name: version(name) for module, name in LIBRARIES.items() if module in sys.modules}
    return Manifest(
        format=FORMAT,
        stage=spec.stage,
        version=spec.version,
        spec=spec.model_dump(mode="json"),
        libraries={"python": platform.python_version(), **versions},
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - start_time, 2),
        threads=job.threads,
        metadata=metadata.model_dump(mode="json"),
        files=integrity.hash_files(directory, list_outputs(directory), store.hash_cache),
    )
