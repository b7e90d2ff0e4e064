"""The store: each result in a directory named by its spec's hash, with a manifest written last."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock
from pydantic import BaseModel
lazy import polars as pl

from crosslingo.errors import UserError
from crosslingo.files import write_text
from crosslingo.store import integrity
from crosslingo.store.attempts import Attempt, read_attempts
from crosslingo.store.locks import create_lock, is_held
from crosslingo.store.manifest import MANIFEST, MANIFEST_BACKUP, Manifest, parse_manifest
from crosslingo.store.plans import CURRENT_PLAN_FILENAME
from crosslingo.store.stages import STAGES
from crosslingo.study.base import hash_json
from crosslingo.study.hashing import hash_content
from crosslingo.study.plan import Plan
from crosslingo.study.specs.base import ArtifactRef, FileRef, Spec
lazy from crosslingo.store.migration import migrate_store

FORMAT = 2
JOURNAL = "migration.json"  # Exists while a migration is unfinished.
MIGRATED_MODELS = "migrated-models.txt"


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser()
        self.hash_cache = self.root / "hashes"
        format_path = self.root / "FORMAT"
        version = format_path.read_text(errors="replace").strip() if format_path.exists() else ""
        if version and not version.isdigit():
            raise UserError(
                f"{format_path} does not hold a store's format number. Delete it if it is damaged; "
                "if another program owns it, name another `store`."
            )
        if version and int(version) > FORMAT:
            raise UserError(
                f"{self.root} has store format {version}, and this crosslingo reads format "
                f"{FORMAT}. Upgrade crosslingo, or name another `store`."
            )
        is_outdated = version != str(FORMAT) and (version or (self.root / "specs").exists())
        if is_outdated or (self.root / JOURNAL).exists():
            migrate_store(self)

    def get_path(self, artifact: ArtifactRef) -> Path:
        return self.root / artifact.result_id / (artifact.file_name or "")

    def scan_table(self, artifact: ArtifactRef) -> pl.LazyFrame:
        return pl.scan_parquet(self.get_path(artifact), glob=False)

    def locate_file(self, file: FileRef) -> Path:
        """Return the path of a user's file, provided that its content is still the planned one."""
        path = Path(file.path)
        if not path.exists() or hash_content(path, self.hash_cache) != file.sha256:
            raise UserError(f"{path} has changed since this run was planned. Run snakemake again.")
        return path

    def find_manifest(self, result_id: str) -> Manifest | None:
        directory = self.root / result_id
        return parse_manifest(directory / MANIFEST_BACKUP) or parse_manifest(directory / MANIFEST)

    def read_manifest(self, result_id: str) -> Manifest:
        if (manifest := self.find_manifest(result_id)) is None:
            raise UserError(
                f"{self.root / result_id} has no readable manifest. Run snakemake again."
            )
        return manifest

    def read_metadata[M: BaseModel](self, artifact: ArtifactRef, metadata_type: type[M]) -> M:
        return metadata_type.model_validate(self.read_manifest(artifact.result_id).metadata)

    def is_finished(self, result_id: str) -> bool:
        """Whether the result has a manifest, and every file that it lists is unchanged."""
        manifest = self.find_manifest(result_id)
        return manifest is not None and not self._find_changed_file(result_id, manifest)

    def find_integrity_error(self, result_id: str) -> str | None:
        """Describe a missing or damaged file. A result that was never finished has none."""
        if manifest := self.find_manifest(result_id):
            path = self._find_changed_file(result_id, manifest)
        else:
            manifest_paths = (self.root / result_id / name for name in (MANIFEST, MANIFEST_BACKUP))
            path = next(filter(Path.exists, manifest_paths), None)
        return integrity.describe_integrity_error(path) if path else None

    def _find_changed_file(self, result_id: str, manifest: Manifest) -> Path | None:
        return integrity.find_changed_file(
            self.root / result_id, manifest.kept_files, self.hash_cache
        )

    def commit_manifest(self, result_id: str, manifest: Manifest) -> None:
        """Mark `result_id` as finished. The caller holds its lock."""
        directory, text = self.root / result_id, manifest.model_dump_json(indent=1)
        for name in manifest.kept_files:  # fsync the outputs before writing the manifest.
            with (directory / name).open("rb") as output:
                os.fsync(output.fileno())
        _write_if_changed(directory / MANIFEST_BACKUP, text)
        write_text(directory / MANIFEST, text)

    def invalidate_manifest(self, result_id: str) -> None:
        """Delete `MANIFEST`, and require every file again. The caller holds the result's lock."""
        directory = self.root / result_id
        if manifest := self.find_manifest(result_id):
            manifest = manifest.model_copy(update={"removed_files": ()})
        # An invalid backup marks the result as damaged, so that its job rebuilds it.
        _write_if_changed(
            directory / MANIFEST_BACKUP, manifest.model_dump_json() if manifest else ""
        )
        (directory / MANIFEST).unlink(missing_ok=True)

    def delete_result(self, name: str) -> None:
        """Delete a result or a cache, manifest first. The caller holds its lock."""
        for manifest_name in (MANIFEST, MANIFEST_BACKUP):
            (self.root / name / manifest_name).unlink(missing_ok=True)
        shutil.rmtree(self.root / name)

    def freeze_specs(self, specs: Iterable[Spec]) -> None:
        """Write the specs that jobs read, so that a later edit of the study cannot affect them."""
        _write_if_changed(self.root / "FORMAT", f"{FORMAT}\n")
        for spec in specs:
            _write_if_changed(self.get_spec_path(spec.result_id), spec.model_dump_json())

    def get_spec_path(self, result_id: str) -> Path:
        return self.root / "specs" / f"{result_id}.json"

    def read_spec(self, result_id: str) -> Spec:
        spec_type = STAGES[result_id.partition("/")[0]].spec_type
        path = self.get_spec_path(result_id)
        with suppress(FileNotFoundError, ValueError):
            return spec_type.model_validate_json(path.read_bytes())
        if manifest := self.find_manifest(result_id):
            with suppress(ValueError):
                return spec_type.model_validate(manifest.spec)
        raise UserError(f"{path} is missing or damaged. Run the study that uses it again.")

    def get_cache_directory(self, spec: Spec) -> Path:
        """Return the cache of a spec whose stage has one, and whose dependencies are finished."""
        cache_id = STAGES[spec.stage].get_cache_id(self, spec)
        assert cache_id
        return self.root / cache_id

    def get_log_path(self, result_id: str) -> Path:
        return self.root / "logs" / f"{result_id}.log"

    def get_attempts_directory(self, result_id: str) -> Path:
        return self.root / "attempts" / result_id

    def read_attempts(self, result_id: str) -> list[Attempt]:
        """List the attempts at `result_id`, oldest first. It need not be finished."""
        if attempts := read_attempts(self.get_attempts_directory(result_id)):
            return attempts
        manifest = self.find_manifest(result_id)
        return [Attempt(seconds=manifest.seconds)] if manifest else []

    def get_plans_directory(self, study_name: str) -> Path:
        """Return the directory of the plans that this project has run under `study_name`."""
        project = os.path.relpath(Path.cwd(), self.root.resolve())
        return self.root / "studies" / f"{study_name}-{hash_json(project)[:8]}"

    def record_plan(self, plan: Plan) -> Path:
        """Save `plan` as its study's current one."""
        path = self.get_plans_directory(plan.study.name) / f"{plan.id}.json"
        _write_if_changed(path, plan.json_text)
        _write_if_changed(path.with_name(CURRENT_PLAN_FILENAME), plan.id)
        return path

    def get_lock(self, name: str) -> BaseFileLock:
        return create_lock(self.root / "locks", name)

    @contextmanager
    def lock_result(self, name: str) -> Iterator[None]:
        """Exclude other jobs, also those of other studies, from a result or a cache."""
        if self.is_locked(name):
            print(f"Waiting for another job that is making {name}", flush=True)
        with self.get_lock(name):
            yield

    def is_locked(self, name: str) -> bool:
        return (self.root / "locks").exists() and is_held(self.get_lock(name))


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)
