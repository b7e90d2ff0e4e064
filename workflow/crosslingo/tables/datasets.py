"""Converting a directory laid out as a hub data set to a Parquet file for each split."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
lazy import datasets

from crosslingo.errors import UserError, suggest_name
from crosslingo.files import write_atomically
from crosslingo.tables.cells import ROW_NUMBER
from crosslingo.tables.read import collect_table, scan_table

DATA_SUFFIXES = (".parquet", ".arrow", ".csv", ".tsv", ".jsonl", ".gz")
# The hub's own Parquet export has no card, so the library would merge its configurations.
EXPORT_GLOB = "*/*/[0-9][0-9][0-9][0-9].parquet"


def convert_dataset(
    directory: Path,
    destination: Path,
    config: str | None = None,
    splits: Sequence[str] | None = None,
    name: str | None = None,
) -> dict[str, int]:
    """Write `destination/<split>.parquet`, and return the row count of each split.

    `name` identifies the data set in error messages.
    """
    destination.mkdir(parents=True, exist_ok=True)
    with _open_builder(directory, config, splits, name or str(directory), destination) as builder:
        if builder.name == "csv":
            return _convert_delimited(builder, destination)
        builder.download_and_prepare(verification_mode="no_checks")
        return write_splits(builder, list(builder.config.data_files), destination)


def list_data_files(
    directory: Path, config: str | None, splits: Sequence[str] | None, name: str
) -> list[str]:
    """Return the relative paths that `convert_dataset` would read. The files may be empty."""
    with _open_builder(directory, config, splits, name, None) as builder:
        paths = [path for paths in builder.config.data_files.values() for path in paths]
    return [Path(path).relative_to(directory.resolve()).as_posix() for path in paths]


def write_splits(builder: Any, splits: Sequence[str], destination: Path) -> dict[str, int]:
    """Write the splits of a prepared `datasets` builder, with their class names."""
    row_counts = {}
    for split in splits:
        rows = builder.as_dataset(split)
        with write_atomically(destination / f"{split}.parquet") as partial_path:
            rows.to_parquet(partial_path)
        row_counts[str(split)] = len(rows)
    return row_counts


def select_splits(
    available: Sequence[str], requested: Sequence[str] | None, name: str
) -> list[str]:
    for split in requested or ():
        if split not in available:
            raise UserError(
                f"The data set {name} has no split `{split}`. {suggest_name(split, available)}"
            )
    return list(requested or available)


@contextmanager
def _open_builder(
    directory: Path,
    config: str | None,
    splits: Sequence[str] | None,
    name: str,
    scratch_directory: Path | None,
) -> Iterator[Any]:
    """Yield the `datasets` builder for `directory`, restricted to `splits`."""
    if not directory.is_dir():
        raise UserError(f"{directory} is not a directory. Check `hub_mirror`.")
    if (directory / f"{directory.name}.py").exists():
        raise UserError(describe_script_dataset(name))
    export_files = _find_export_files(directory, config, name)
    datasets.disable_progress_bars()
    # The library's own cache keys a local file by its mtime, so use an empty cache.
    with TemporaryDirectory(dir=scratch_directory, prefix=".cache") as cache_directory:
        try:
            builder = datasets.load_dataset_builder(
                str(directory.resolve()),
                None if export_files else config,
                data_files=export_files,
                cache_dir=cache_directory,
            )
            files = {str(split): paths for split, paths in builder.config.data_files.items()}
            selected_files = {
                split: files[split] for split in select_splits([*files], splits, name)
            }
            builder.config.data_files = type(builder.config.data_files)(selected_files)
            yield builder
        except UserError:
            raise
        except Exception as error:  # The library has no common exception type.
            if getattr(error, "errno", None):  # A system error, such as a full disk.
                raise
            hint = " Choose one with `config`." if "config" in str(error).lower() else ""
            message = " ".join(str(error).partition("Example of usage")[0].split()).rstrip(".")
            raise UserError(f"The data set {name} cannot be read: {message}.{hint}") from None


def describe_script_dataset(name: str) -> str:
    return (
        f"The data set {name} is a loading script, which the `datasets` library no longer runs, "
        "and has no Parquet export. Download its files from the address in its card or script, "
        "and name them in the study in place of the hub id."
    )


def _find_export_files(directory: Path, config: str | None, name: str) -> dict[str, str] | None:
    """Return each split's glob pattern for `config`, if `directory` is a Parquet export."""
    split_directories = sorted({path.parent for path in directory.glob(EXPORT_GLOB)})
    if not split_directories or (directory / "README.md").exists():
        return None
    configs = list(dict.fromkeys(path.parent.name for path in split_directories))
    config = config or (configs[0] if len(configs) == 1 else "default")
    if config not in configs:
        raise UserError(
            f"The data set {name} has no configuration `{config}`. Name one with `config`. "
            f"{suggest_name(config, configs)}"
        )
    splits = [path.name for path in split_directories if path.parent.name == config]
    if any(split.startswith("partial-") for split in splits):
        raise UserError(
            f"The hub's Parquet export of {name} is incomplete. Download the data set's own files, "
            "and name them in the study in place of the hub id."
        )
    return {split: f"{config}/{split}/*.parquet" for split in splits}


def _convert_delimited(builder: Any, destination: Path) -> dict[str, int]:
    """Convert with `scan_table`: `datasets` parses `n/a` as null and merges rows at a quote."""
    features: Mapping[str, Any] = builder.info.features.to_dict() if builder.info.features else {}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    extractor = datasets.DownloadManager(
        download_config=datasets.DownloadConfig(cache_dir=builder.cache_dir)
    )
    column_names = builder.config.names or builder.config.column_names
    has_header = builder.config.header == 0 or not column_names
    row_counts = {}
    for split, files in builder.config.data_files.items():
        paths = map(Path, extractor.download_and_extract(list(files)))
        tables = [collect_table(scan_table(path, features, has_header), path) for path in paths]
        table = pl.concat(tables, how="diagonal").drop(ROW_NUMBER)
        table.columns = column_names or table.columns
        with write_atomically(destination / f"{split}.parquet") as partial_path:
            table.write_parquet(partial_path, metadata=metadata)
        row_counts[split] = table.height
    return row_counts
