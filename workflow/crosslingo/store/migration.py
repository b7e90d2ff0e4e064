"""The migration from store format 1. No other module knows that format.

It first writes every rename and every new file's content to a journal, and then applies the
journal. Applying is idempotent, so the next process completes a migration that was killed.

Downloads, conversions and caches move to their new ids. Trained models get a fingerprint, by which
their study finds them. Every other result keeps its path, with a manifest of the new format.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
lazy import polars as pl

from crosslingo.errors import UserError
from crosslingo.files import write_text
from crosslingo.store import FORMAT, JOURNAL, MIGRATED_MODELS, Store, caches, integrity, plans
from crosslingo.store.fingerprints import FINGERPRINT_FILE, create_fingerprint, hash_rows
from crosslingo.store.manifest import MANIFEST, MANIFEST_BACKUP, Manifest, list_outputs
from crosslingo.study.base import hash_json
from crosslingo.study.hashing import hash_content, hash_file, list_files, list_weight_files
from crosslingo.study.specs.base import ArtifactRef, FileRef, Spec
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import Hyperparameters, ImportModelSpec, TrainSpec
from crosslingo.study.specs.translation import ConvertSpec, TranslatorSpec

type Json = dict[str, Any]

# The keys of a translator's settings that its cache's name hashed.
HASHED_SETTINGS = ("engine", "codes", "beam", "compute_type")
KEPT_CORPUS_DIRECTORY = "data-0.1"


class Journal(BaseModel, defer_build=True):
    """Paths are relative to the store. The renames come first."""

    renames: list[tuple[str, str]] = []
    files: dict[str, str] = {}


def migrate_store(store: Store) -> None:
    journal_path = store.root / JOURNAL
    try:
        with store.lock_result("migration"):
            if not journal_path.exists():
                format_path = store.root / "FORMAT"
                if format_path.exists() and format_path.read_text().strip() == str(FORMAT):
                    return  # Another process has migrated it.
                _check_idle(store)
                print(
                    f"Migrating {store.root} to store format {FORMAT}. This reads each file once.",
                    file=sys.stderr,
                )
                write_text(journal_path, _JournalBuilder(store).build_journal().model_dump_json())
            _apply_journal(store.root, Journal.model_validate_json(journal_path.read_bytes()))
            journal_path.unlink()
    except PermissionError as error:
        raise UserError(
            f"{store.root} has an older format, and migrating it needs write access to "
            f"{error.filename}. Have its owner run `crosslingo status`, or copy the store."
        ) from None


def keep_corpus_files(store: Store, results_directory: Path) -> None:
    """Keep the corpora that a release of format 1 wrote, whose rows identify its models."""
    source, destination = results_directory / "data", results_directory / KEPT_CORPUS_DIRECTORY
    if not any(source.glob("*/*.parquet")) or destination.exists():
        return
    plan = next(plans.read_plans(store.get_plans_directory(results_directory.name)), None)
    if not (plan.is_migrated if plan else (results_directory / ".made").exists()):
        return
    temporary_directory = results_directory / f".{KEPT_CORPUS_DIRECTORY}"
    shutil.copytree(source, temporary_directory, dirs_exist_ok=True)
    temporary_directory.rename(destination)
    print(f"Copied the corpora of release 0.1 to {destination}.", file=sys.stderr)


def _check_idle(store: Store) -> None:
    directory = store.root / "locks"
    for path in directory.glob("*/**/*.lock"):
        if store.is_locked(name := str(path.relative_to(directory).with_suffix(""))):
            raise UserError(
                f"{store.root} has an older format, and a run of an older crosslingo is still "
                f"using {name}. Let it finish or stop it, and run this command again."
            )


def _apply_journal(root: Path, journal: Journal) -> None:
    write_text(root / "FORMAT", f"{FORMAT}\n")  # From here on, older releases refuse the store.
    for source, destination in journal.renames:
        _move_path(root / source, root / destination)
    for name, text in journal.files.items():
        write_text(root / name, text)
    for name in ("memo/translations", "memo/predictions", "memo"):
        with suppress(OSError):
            (root / name).rmdir()


def _move_path(source: Path, destination: Path) -> None:
    """Rename `source`, or merge it into an existing `destination` without overwriting files."""
    if not source.exists():
        return
    if not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
    elif source.is_dir():
        for path in source.iterdir():
            _move_path(path, destination / path.name)
        source.rmdir()
    else:
        source.unlink()


def _read_json(*paths: Path) -> Json | None:
    """Return the first of `paths` that holds a JSON object."""
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            if isinstance(content := json.loads(path.read_bytes()), dict):
                return content
    return None


class _JournalBuilder:
    """Builds the `Journal` without modifying the store."""

    def __init__(self, store: Store) -> None:
        self.store, self.root, self.journal = store, store.root, Journal()
        self.new_ids: dict[str, str] = {}  # By old id, of the results and caches that move.
        self.cache_ids: dict[str, str] = {}  # By the old id of a result that uses the cache.
        self.manifests: dict[str, Manifest] = {}  # By new id.
        self.model_ids: list[str] = []
        self._hash_table = cache(self._hash_table_uncached)

    def build_journal(self) -> Journal:
        converters = {
            "download": self._convert_download,
            "convert": self._convert_conversion,
            "translate": self._convert_translation,
            "train": self._convert_model,
            "adopt": self._convert_imported_model,
        }
        other_stages = {path.name for path in self.root.glob("specs/*/")} - converters.keys()
        for stage in [*converters, *sorted(other_stages)]:
            for result_id, spec in self._list_specs(stage):
                converters.get(stage, self._convert_manifest)(result_id, spec)
        for path in sorted(self.root.glob(f"studies/*/{plans.ID_GLOB}.json"), key=os.path.getmtime):
            self._convert_plan(path)
        if self.model_ids:
            self.journal.files[MIGRATED_MODELS] = "\n".join(self.model_ids)
        return self.journal

    def _read_manifest(self, result_id: str) -> Json | None:
        return _read_json(*(self.root / result_id / name for name in (MANIFEST_BACKUP, MANIFEST)))

    def _list_specs(self, stage: str) -> list[tuple[str, Json]]:
        """List a stage's results, finished ones first: the first to claim a new id gets it."""
        paths = [*self.root.glob(f"specs/{stage}/*.json"), *self.root.glob(f"{stage}/*/")]
        specs = []
        for name in sorted({path.name.removesuffix(".json") for path in paths}):
            result_id = f"{stage}/{name}"
            manifest = self._read_manifest(result_id) or {}
            spec = manifest.get("spec") or _read_json(self.store.get_spec_path(result_id))
            if spec and manifest.get("format", 1) == 1 and re.search("-[0-9a-f]{16}$", name):
                specs.append((not manifest, result_id, spec))
        return [(result_id, spec) for _, result_id, spec in sorted(specs, key=lambda row: row[:2])]

    def _get_ref(self, old_ref: Json) -> ArtifactRef:
        old_id: str = old_ref["result"]
        return ArtifactRef(result_id=self.new_ids.get(old_id, old_id), file_name=old_ref["file"])

    def _convert_manifest(
        self, old_id: str, spec: Json, new_id: str | None = None, required_files: Sequence[str] = ()
    ) -> None:
        """Release 0.1 recorded no hashes. A malformed file gets an empty, invalid hash."""
        new_id, directory = new_id or old_id, self.root / old_id
        self.journal.files[f"specs/{new_id}.json"] = json.dumps(spec)
        if not (old_manifest := self._read_manifest(old_id)) or "facts" not in old_manifest:
            return
        files = old_manifest.get("files")
        if files is None:
            paths = [*list_outputs(directory), *(directory / name for name in required_files)]
            files = {
                str(path.relative_to(directory)): (
                    hash_file(path, self.store.hash_cache) if integrity.is_well_formed(path) else ""
                )
                for path in paths
            }
        if fingerprint := self.journal.files.get(f"{new_id}/{FINGERPRINT_FILE}"):
            files[FINGERPRINT_FILE] = hashlib.sha256(fingerprint.encode()).hexdigest()
        fields = {"format": FORMAT, "spec": spec, "metadata": old_manifest["facts"], "files": files}
        self.manifests[new_id] = Manifest.model_validate(old_manifest | fields)
        for name in (MANIFEST_BACKUP, MANIFEST):
            self.journal.files[f"{new_id}/{name}"] = self.manifests[new_id].model_dump_json(
                indent=1
            )

    def _move_result(self, old_id: str, old_spec: Json, spec: Spec, *required_files: str) -> None:
        is_duplicate = spec.result_id in self.new_ids.values()
        self.new_ids[old_id] = spec.result_id
        if is_duplicate:  # Release 0.1 copied a local model again after an edit to its README.
            self._convert_manifest(old_id, old_spec)
            return
        self.journal.renames += [
            (pattern.format(old_id), pattern.format(spec.result_id))
            for pattern in ("{}", "logs/{}.log", "specs/{}.json")
        ]
        self._convert_manifest(old_id, spec.model_dump(mode="json"), spec.result_id, required_files)

    def _move_cache(self, old_id: str, new_id: str) -> None:
        if old_id not in self.new_ids and (self.root / old_id).exists():
            self.new_ids[old_id] = new_id
            self.journal.renames.append((old_id, new_id))

    def _convert_download(self, result_id: str, old_spec: Json) -> None:
        spec = DownloadSpec.model_validate(old_spec)
        old_metadata = (self._read_manifest(result_id) or {}).get("facts", {})
        required_files = [f"{split}.parquet" for split in old_metadata.get("splits", ())]
        if spec.kind == "model":
            required_files = ["model/config.json"]
            if isinstance(spec.origin, FileRef):
                spec = spec.model_copy(
                    update={"origin": self._rehash_model(result_id, spec.origin)}
                )
        self._move_result(result_id, old_spec, spec, *required_files)

    def _rehash_model(self, result_id: str, origin: FileRef) -> FileRef:
        """Release 0.1 hashed every file of a local model. Today only `list_model_files` count."""
        directory, hash_cache = Path(origin.path), self.store.hash_cache
        stored_directory = self.root / result_id / "model"
        is_intact = all(
            map(
                integrity.is_well_formed,
                [stored_directory / "config.json", *list_files(stored_directory)],
            )
        )
        if self._read_manifest(result_id) and is_intact and list_weight_files(stored_directory):
            directory = stored_directory
        elif origin.sha256 != hash_json(
            integrity.hash_files(directory, list_files(directory), hash_cache)
        ):
            return origin
        return FileRef(sha256=hash_content(directory, hash_cache), path=origin.path)

    def _convert_conversion(self, result_id: str, old_spec: Json) -> None:
        spec = ConvertSpec(model=self._get_ref(old_spec["model"]))
        self._move_result(result_id, old_spec, spec, "model/model.bin")

    def _convert_translation(self, result_id: str, old_spec: Json) -> None:
        self._convert_manifest(result_id, old_spec)
        engine = {key: value for key, value in old_spec["engine"].items() if value is not None}
        settings = {key: value for key, value in engine["settings"].items() if value is not None}
        hashed_fields = {key: engine[key] for key in ("source", "output_version") if key in engine}
        hashed_fields["settings"] = {
            key: settings[key] for key in HASHED_SETTINGS if key in settings
        }
        for key in {"model", "table"} & engine.keys():
            hashed_fields[key] = {"result": engine[key]["result"]}
            engine[key] = self._get_ref(engine[key])
        old_id = f"memo/translations/{settings['engine']}-{hash_json(hashed_fields)}"
        new_id = TranslatorSpec.model_validate(engine | {"settings": settings}).cache_id
        self.cache_ids[result_id] = new_id
        if old_id not in self.new_ids:
            self._add_checksums(old_id)
        self._move_cache(old_id, new_id)

    def _add_checksums(self, cache_id: str) -> None:
        """Release 0.1 named a cache's files at random. Unreadable files are not renamed."""
        for path in sorted((self.root / cache_id).glob(f"*/{'[0-9]' * 8}-{'?' * 8}.parquet")):
            with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
                pl.read_parquet(content := path.read_bytes())
                name = f"{path.name[:8]}-{hashlib.sha256(content).hexdigest()[:16]}.parquet"
                source = path.relative_to(self.root)
                self.journal.renames.append((str(source), str(source.with_name(name))))

    def _hash_table_uncached(self, rows: ArtifactRef, columns: tuple[str, ...]) -> str:
        return hash_rows(self.store.scan_table(rows).select(*columns, "label").collect())

    def _read_classes(self, old_spec: Json) -> list[str] | None:
        manifest = self._read_manifest(old_spec["classes"]["result"]) or {}
        return manifest.get("facts", {}).get("labels")

    def _lacks_prediction_head(self, result_id: str, old_spec: Json) -> bool:
        """Release 0.1, whose manifests list no files, discarded ModernBERT's pretrained head."""
        config = _read_json(self.root / old_spec["encoder"]["result"] / "model/config.json") or {}
        is_modernbert = config.get("model_type") == "modernbert"
        return is_modernbert and "files" not in (self._read_manifest(result_id) or {})

    def _convert_model(self, result_id: str, old_spec: Json) -> None:
        if "selections" not in old_spec or not (self.root / result_id).exists():
            return
        spec = TrainSpec(
            encoder=self._get_ref(old_spec["encoder"]),
            training_rows=(self._get_ref(old_spec["examples"]),),
            validation_sets={
                name: self._get_ref(ref) for name, ref in old_spec["selections"].items()
            },
            second_text_only=old_spec["inputs"] == ["hypothesis"],
            hyperparameters=Hyperparameters(preset="transformers", **old_spec["settings"]),
        )
        columns, classes = tuple(old_spec["inputs"]), self._read_classes(old_spec)
        try:
            fingerprint = classes and create_fingerprint(
                spec,
                classes,
                self._hash_table(spec.training_rows[0], columns),
                {
                    name: self._hash_table(ref, columns)
                    for name, ref in spec.validation_sets.items()
                },
            )
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            fingerprint = None
        if self._lacks_prediction_head(result_id, old_spec):
            print(f"{result_id} lacks ModernBERT's head, so it is not reused.", file=sys.stderr)
        elif fingerprint:
            self.journal.files[f"{result_id}/{FINGERPRINT_FILE}"] = fingerprint.model_dump_json()
            self.model_ids.append(result_id)
        else:
            print(
                f"The rows of {result_id} are missing, so no study can reuse it.", file=sys.stderr
            )
        epochs = (self._read_manifest(result_id) or {}).get("facts", {}).get("best", {}).values()
        required_files = ("model.json", *(f"epoch-{epoch}.safetensors" for epoch in epochs))
        self._convert_manifest(result_id, spec.model_dump(mode="json"), None, required_files)
        if manifest := self.manifests.get(result_id):
            model = ArtifactRef(result_id=result_id)
            self._move_prediction_cache(
                result_id, caches.get_trained_cache_id(model, manifest.files)
            )

    def _convert_imported_model(self, result_id: str, old_spec: Json) -> None:
        self._convert_manifest(result_id, old_spec)
        spec = ImportModelSpec(
            model=self._get_ref(old_spec["model"]),
            classes=self._get_ref(old_spec["classes"]),
            label_mapping=old_spec["mapping"],
            max_tokens=old_spec["max_tokens"],
        )
        download, classes = self.manifests.get(spec.model.result_id), self._read_classes(old_spec)
        if download and classes:
            cache_id = caches.get_imported_cache_id(spec, download.files, classes)
            self._move_prediction_cache(result_id, cache_id)

    def _move_prediction_cache(self, model_id: str, cache_id: str) -> None:
        self.cache_ids[model_id] = cache_id
        self._move_cache(f"memo/predictions/{model_id.partition('/')[2]}", cache_id)

    def _convert_plan(self, path: Path) -> None:
        if not (plan := _read_json(path)) or "sections" in plan or "results" not in plan:
            return
        old_ids = plan["results"]
        results = {name: self.new_ids.get(old_id, old_id) for name, old_id in old_ids.items()}
        for name, old_id in old_ids.items():
            if old_id in self.cache_ids:
                results[f"cache of {name}"] = self.cache_ids[old_id]
        text = json.dumps(plan | {"results": results, "migrated": True})
        self.journal.files[str(path.relative_to(self.root))] = text
