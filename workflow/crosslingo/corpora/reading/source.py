"""One file of a corpus, with its settings from the study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from crosslingo.store import Store
from crosslingo.study.planning.path_templates import SPLIT_SPELLINGS
from crosslingo.study.specs.base import FileRef
from crosslingo.study.specs.metadata import DownloadMetadata
from crosslingo.study.specs.sources import Source
from crosslingo.tables.columns import ColumnMapping
lazy from crosslingo.tables.datasets import convert_dataset


@dataclass(frozen=True)
class TableSource:
    path: Path
    columns: ColumnMapping = frozendict()
    labels: Mapping[str, str] = frozendict()
    language: str | None = None  # The default for rows without a language value.
    split: str | None = None  # Overrides the file's split column.
    name: str | None = None  # The default for rows without a split value.


def expand_source(source: Source, paths: Path | Mapping[str, Path]) -> list[TableSource]:
    """The files of a spec's `source`: its one path, or a data set's path for each split."""
    if isinstance(paths, Path):
        names = {paths: source.name}
    else:
        names = {path: split if len(paths) > 1 else source.name for split, path in paths.items()}
    return [
        TableSource(path, source.columns, source.labels, source.language, source.split, name)
        for path, name in names.items()
    ]


def expand_local_source(source: Source, scratch_directory: Path) -> list[TableSource]:
    """Like `expand_source` with no store: a data set is converted in `scratch_directory`."""
    assert isinstance(source.file, FileRef)
    path = Path(source.file.path)
    if not path.is_dir():
        return expand_source(source, path)
    directory = Path(mkdtemp(dir=scratch_directory))
    splits = convert_dataset(path, directory)
    return expand_source(source, {split: directory / f"{split}.parquet" for split in splits})


def locate_source(source: Source, store: Store) -> list[TableSource]:
    if isinstance(source.file, FileRef):
        return expand_source(source, store.locate_file(source.file))
    splits = store.read_metadata(source.file, DownloadMetadata).split_sizes
    paths = {split: store.get_path(source.file / f"{split}.parquet") for split in splits}
    return expand_source(source, paths)


def normalize_split(mark: str) -> str:
    """`train`, `dev` or `test` for their usual spellings. Any other mark is unchanged."""
    return SPLIT_SPELLINGS.get(mark.casefold().removesuffix("."), mark)
