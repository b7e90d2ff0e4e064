"""Planning the reading of files and hub data sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crosslingo.catalog.entries import get_dataset_entry
from crosslingo.errors import UserError
from crosslingo.study.config.data import Data
from crosslingo.study.planning.path_templates import expand_template
from crosslingo.study.planning.planner import HUB_ID_PATTERN, Planner, expand_path
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.sources import ROWS_FILE, DownloadSpec, ReadSpec, Source

FILE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".gz")
BYTES_PER_ROW = 120
UNKNOWN_ROW_COUNT = 400_000


@dataclass(frozen=True)
class PlannedSource:
    source: Source
    row_estimate: int
    download: DownloadSpec | None = None


def get_dataset_name(data: Data) -> str | None:
    """Return the path if it names a hub data set, or a directory that is laid out like one."""
    if isinstance(data.path, dict) or len(data.path) > 1:
        return None
    path = expand_path(name := data.path[0])
    if path.exists():
        return name if path.is_dir() else None
    is_hub_id = HUB_ID_PATTERN.fullmatch(name) and path.suffix.lower() not in FILE_SUFFIXES
    return name if is_hub_id else None


def plan_sources(
    planner: Planner,
    config_key: str,
    data: Data,
    *,
    split: str | None = None,
    hub_split: str | None = None,
    language: str | None = None,
    filter_languages: Sequence[str] | None = None,
) -> list[PlannedSource]:
    """List the files of `data`, without those in other languages than `filter_languages`.

    `split` is what their rows are used as, and `hub_split` the default for a hub data set.
    """
    if name := get_dataset_name(data):
        data = data.model_copy(update={"split": data.split or hub_split})
        configs = _list_configs(planner, config_key, data, language, filter_languages)
        return [
            _plan_dataset(planner, config_key, name, data, split, *config) for config in configs
        ]
    if data.split:
        raise UserError(f"{config_key}: `split` is for hub data sets, and this is a file.")
    requested_languages = planner.resolve_languages(config_key, filter_languages)
    has_several_files = isinstance(data.path, tuple) and len(data.path) > 1
    sources = []
    for path, code, path_split in _list_files(config_key, data):
        if code and requested_languages and planner.find_language(code) not in requested_languages:
            continue
        source = Source(
            file=(file := planner.resolve_file(config_key, path)),
            language=planner.resolve_language(f"{config_key}: {path}", code) if code else language,
            split=split or path_split,
            name=Path(path).stem if has_several_files else None,
            columns=data.columns,
            labels=data.labels,
        )
        sources.append(PlannedSource(source, 1 + Path(file.path).stat().st_size // BYTES_PER_ROW))
    if not sources:
        raise UserError(f"{config_key}: there is no file for {', '.join(requested_languages)}.")
    return sources


def _list_files(config_key: str, data: Data) -> Iterator[tuple[str, str | None, str | None]]:
    """Yield each file's path, language code and split."""
    paths = (
        data.path.items() if isinstance(data.path, dict) else ((None, path) for path in data.path)
    )
    for code, template in paths:
        for match in expand_template(config_key, template):
            yield match.path, code or match.language, match.split


def _list_configs(
    planner: Planner,
    config_key: str,
    data: Data,
    language: str | None,
    filter_languages: Sequence[str] | None,
) -> list[tuple[str | None, str | None]]:
    """List a hub data set's configurations, each with its language."""
    if not data.config or "{language}" not in data.config:
        return [(data.config, language)]
    if not filter_languages:
        raise UserError(
            f"{config_key}: with `{{language}}` in `config`, list the languages under "
            "`filter_languages`, spelt as the data set's configurations spell them."
        )
    return [
        (data.config.replace("{language}", code), planner.resolve_language(config_key, code))
        for code in sorted(filter_languages)
    ]


def _plan_dataset(
    planner: Planner,
    config_key: str,
    name: str,
    data: Data,
    split: str | None,
    config: str | None,
    language: str | None,
) -> PlannedSource:
    entry = get_dataset_entry(name)
    download = DownloadSpec(
        kind="dataset",
        origin=planner.resolve_origin(config_key, name),
        revision=data.revision,
        config=config or entry.get("config"),
        split=data.split,
    )
    source = Source(
        file=planner.add_spec(
            " ".join(filter(None, ["data set", name, config, data.split])), download
        ),
        language=language or entry.get("language"),
        split=split,
        columns=data.columns,
        labels=entry.get("labels", {}) | data.labels,
    )
    row_counts = entry.get("rows", {})
    row_estimate = row_counts.get(data.split) or sum(row_counts.values()) or UNKNOWN_ROW_COUNT
    return PlannedSource(source, row_estimate, download)


def plan_read(
    planner: Planner, config_key: str, spec: ReadSpec, sources: Sequence[PlannedSource]
) -> ArtifactRef:
    """Add `spec`, which reads `sources`, and return its file of rows."""
    row_count = sum(planned_source.row_estimate for planned_source in sources)
    rows = planner.add_spec(config_key, spec, row_count) / ROWS_FILE
    planner.row_estimates[rows] = row_count
    return rows


def plan_parallel_text(
    planner: Planner, config_key: str, data: Data, hub_split: str
) -> ArtifactRef:
    sources = plan_sources(planner, config_key, data, hub_split=hub_split)
    spec = ReadSpec(task=None, sources=tuple(planned_source.source for planned_source in sources))
    rows = plan_read(planner, config_key, spec, sources)
    planner.row_estimates[rows] = sources[0].row_estimate
    return rows
