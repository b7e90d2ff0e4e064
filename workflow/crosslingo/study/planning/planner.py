"""The state of planning: the specs and systems so far, and look-ups of files and models."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crosslingo.catalog.entries import CATALOG_DIRECTORY, read_entries
from crosslingo.catalog.languages import load_languages, normalize_language
from crosslingo.errors import UserError, suggest_name, suggest_path
from crosslingo.study.config.study import Encoder, Study
from crosslingo.study.hashing import hash_content, list_files
from crosslingo.study.plan import System
from crosslingo.study.specs.base import ArtifactRef, FileRef, Spec
from crosslingo.study.specs.corpora import Splits
from crosslingo.study.specs.sources import DownloadSpec

HUB_ID_PATTERN = re.compile(r"\w[\w.-]*/\w[\w.-]*")
BYTES_PER_MILLION_PARAMETERS = 4_000_000


@dataclass(frozen=True)
class JobSize:
    """An estimate of a job's work. It sets resource requests and shards, and never a result."""

    row_count: int = 0
    million_parameters: int = 0


@dataclass
class Planner:
    study: Study
    specs: dict[str, Spec] = field(default_factory=dict)  # By result id, in dependency order.
    results: dict[str, str] = field(default_factory=dict)  # Result ids, by display name.
    job_sizes: dict[str, JobSize] = field(default_factory=dict)
    row_estimates: dict[ArtifactRef, int] = field(default_factory=dict)
    systems: list[System] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    # The URL of each served model, by its name and revision.
    endpoints: dict[tuple[str, str | None], str] = field(default_factory=dict)
    _files: dict[str, FileRef] = field(default_factory=dict)

    @property
    def hash_cache(self) -> Path:
        return Path(self.study.store).expanduser() / "hashes"

    def add_spec(
        self, display_name: str, spec: Spec, row_count: int = 0, million_parameters: int = 0
    ) -> ArtifactRef:
        self.specs.setdefault(spec.result_id, spec)
        self.job_sizes[spec.result_id] = JobSize(row_count, million_parameters)
        unique_name, occurrence = display_name, 1
        while self.results.setdefault(unique_name, spec.result_id) != spec.result_id:
            occurrence += 1
            unique_name = f"{display_name} ({occurrence})"
        return ArtifactRef(result_id=spec.result_id)

    def add_corpus_spec(
        self, display_name: str, spec: Spec, row_estimates: Mapping[str, int]
    ) -> Splits:
        """Add a spec that writes a file for each split in `row_estimates`."""
        result = self.add_spec(display_name, spec, sum(row_estimates.values()))
        splits = {split: result / f"{split}.parquet" for split in row_estimates}
        self.row_estimates |= {splits[split]: count for split, count in row_estimates.items()}
        return splits

    def estimate_rows(self, splits: Splits, max_rows: int | None = None) -> dict[str, int]:
        estimates = {split: self.row_estimates[artifact] for split, artifact in splits.items()}
        return {split: min(count, max_rows or count) for split, count in estimates.items()}

    def resolve_file(self, config_key: str, name: str) -> FileRef:
        if name not in self._files:
            path = expand_path(name)
            try:
                sha256 = hash_content(path, self.hash_cache)
            except OSError as error:
                raise UserError(
                    f"{config_key}: cannot read {name}: {error.strerror}.{_suggest_path_fix(name)}"
                ) from None
            self._files[name] = FileRef(sha256=sha256, path=str(path))
        return self._files[name]

    def list_input_paths(self) -> tuple[str, ...]:
        return tuple(sorted({file.path for file in self._files.values()}))

    def find_language(self, code: str) -> str | None:
        custom_codes = {
            custom_code.lower(): custom_code for custom_code in self.study.catalog.languages or ()
        }
        return custom_codes.get(code.lower()) or normalize_language(code)

    def resolve_language(self, config_key: str, code: str) -> str:
        if language := self.find_language(code):
            return language
        codes_by_name = {entry.name.lower(): entry.code for entry in load_languages().values()}
        hint = suggest_name(code, load_languages())
        if code.lower() in codes_by_name:
            hint = f"Write `{codes_by_name[code.lower()]}`."
        raise UserError(
            f"{config_key}: unknown language `{code}`. {hint} For a code that is not in ISO 639, "
            f"BCP 47 or FLORES, add `catalog: {{languages: [{code}]}}`."
        )

    def resolve_languages(self, config_key: str, codes: Iterable[str] | None) -> tuple[str, ...]:
        return tuple(sorted({self.resolve_language(config_key, code) for code in codes or ()}))

    def resolve_origin(self, config_key: str, name: str) -> str | FileRef:
        """Resolve `name` to a directory, else to the mirror's copy, else to a hub id."""
        mirror = expand_path(self.study.hub_mirror) if self.study.hub_mirror else None
        if mirror and not mirror.is_dir():
            raise UserError(f"hub_mirror: there is no directory {mirror} (from {Path.cwd()}).")
        if expand_path(name).exists() or not HUB_ID_PATTERN.fullmatch(name):
            return self.resolve_file(config_key, name)
        if mirror and (mirror / name).is_dir():
            return self.resolve_file(config_key, str(mirror / name))
        return name

    def resolve_encoder(self, config_key: str, name: str) -> Encoder:
        if name in self.study.catalog.encoders:
            return self.study.catalog.encoders[name]
        if name in read_entries("encoders"):
            return Encoder.model_validate(read_entries("encoders")[name])
        if (directory := expand_path(name)).is_dir():
            size = sum(path.stat().st_size for path in list_files(directory))
            return Encoder(model=name, million_parameters=1 + size // BYTES_PER_MILLION_PARAMETERS)
        if "/" not in name:
            known_names = [*read_entries("encoders"), *self.study.catalog.encoders]
            raise UserError(
                f"{config_key}: unknown encoder `{name}`. {suggest_name(name, known_names)} "
                "A hub id is written OWNER/NAME, and a directory must exist."
            )
        return Encoder(model=name)

    def plan_model_download(self, config_key: str, name: str, revision: str | None) -> ArtifactRef:
        origin = self.resolve_origin(config_key, name)
        if isinstance(origin, FileRef) and not Path(origin.path, "config.json").exists():
            raise UserError(
                f"{config_key}: {name} has no config.json. "
                "Name the directory that `save_pretrained` wrote."
            )
        spec = DownloadSpec(kind="model", origin=origin, revision=revision)
        return self.add_spec(f"model {name}", spec)


def _suggest_path_fix(name: str) -> str:
    if re.search(r"[*{]", name):
        return " A pattern takes only `{language}` and `{split}`. Otherwise list the files."
    hint = suggest_path(expand_path(name))
    if not hint and re.fullmatch(r"[\w-]+", name):
        hint = " A hub id is written OWNER/NAME."
    return f"{hint} A relative path starts from {Path.cwd()}."


def expand_path(name: str) -> Path:
    """Expand `~`, and `demo:`, which stands for the package's demo files."""
    if name.startswith("demo:"):
        return CATALOG_DIRECTORY / "demo" / name.removeprefix("demo:")
    return Path(name).expanduser()
