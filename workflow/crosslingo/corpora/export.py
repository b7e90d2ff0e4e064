"""Export a corpus as a data set for the Hugging Face hub."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import datasets
import polars as pl
from pyarrow import parquet

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.source import TableSource, locate_source
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError, suggest_name
from crosslingo.files import write_atomically, write_text
from crosslingo.store import Store
from crosslingo.study.plan import Plan, PlannedCorpus
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.sources import ReadSpec
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import ROW_NUMBER
from crosslingo.tables.read import collect_table, scan_table

DEFAULT_CONFIG = "default"
HUB_SPLITS = frozendict(train="train", dev="validation", test="test", mismatched="mismatched")
INTERNAL_COLUMNS = ("id", "item", "split")
# Columns that `crosslingo curate` writes. A study does not use them, so they come from the file.
DOCUMENTATION_COLUMNS = ("gloss", "translation", "citation", "licence")
PROVENANCE_METADATA_KEYS = ("commit", "checks")


@dataclass(frozen=True)
class HubDataset:
    task: Task
    corpus: PlannedCorpus
    configs: dict[str, dict[str, pl.DataFrame]]
    """Rows by configuration and split, under the column names of `corpora.rows`."""
    labels: list[str]
    specs: list[Spec]
    """The spec of every result that the corpus depends on."""
    provenance: dict[str, dict[str, object]]

    @property
    def rows(self) -> pl.DataFrame:
        return pl.concat(self.configs[DEFAULT_CONFIG].values())


def find_corpus(plan: Plan, name: str) -> tuple[str, str]:
    """Return the task and the corpus's name, given `NAME` or `TASK.NAME`."""
    corpora = [(task, key) for task, section in plan.sections.items() for key in section.corpora]
    matches = [corpus for corpus in corpora if name in (corpus[1], ".".join(corpus))]
    if not matches:
        suggestion = suggest_name(name, (key for _, key in corpora))
        raise UserError(f"The study has no corpus `{name}`. {suggestion}")
    if len(matches) > 1:
        names = " or ".join(".".join(match) for match in matches)
        raise UserError(f"Several tasks have a corpus `{name}`. Give {names}.")
    return matches[0]


def get_data_path(config: str, split: str) -> str:
    return f"{'data' if config == DEFAULT_CONFIG else config}/{split}.parquet"


def build_dataset(task: Task, corpus: PlannedCorpus, store: Store) -> HubDataset:
    specs = _list_ancestors(store, [rows.result_id for rows in corpus.splits.values()])
    configs = _read_configs(corpus, store)
    all_rows = pl.concat(
        (rows for splits in configs.values() for rows in splits.values()), how="diagonal"
    )
    documentation = _read_documentation(task, specs, store)
    all_rows = _add_documentation(all_rows, documentation)
    columns = _list_exported_columns(all_rows, task)
    empty_rows = all_rows.clear()
    configs = {
        config: {
            split: pl.concat(
                [empty_rows, _add_documentation(rows, documentation)], how="diagonal"
            ).select(columns)
            for split, rows in splits.items()
            if rows.height
        }
        for config, splits in configs.items()
    }
    present_labels = set(all_rows["label"])
    labels = [label for label in task.labels if label in present_labels]
    labels += sorted(present_labels.difference(labels))
    # MultiNLI's class numbers follow the task's order, and CoLA's 1 is the acceptable sentence.
    labels.sort(key=lambda label: label == task.preferred_label)
    provenance = {spec.result_id: _describe_result(spec, store) for spec in specs}
    return HubDataset(task, corpus, configs, labels, specs, provenance)


def write_dataset(dataset: HubDataset, directory: Path) -> None:
    column_names = {"source_id": "id"} | dataset.task.column_names
    for config, splits in dataset.configs.items():
        for split, rows in splits.items():
            rows = rows.with_columns(
                pl.col("label").cast(pl.Enum(dataset.labels)).to_physical().cast(pl.Int64),
                pl.col("group").cast(pl.String),  # JSON cannot represent every 64-bit integer.
            ).rename(column_names, strict=False)
            # The schema's metadata carries the class names.
            table = rows.to_arrow().cast(_get_features(rows.schema, dataset.labels).arrow_schema)
            with write_atomically(directory / get_data_path(config, split)) as temporary_path:
                parquet.write_table(table, temporary_path)
    provenance = json.dumps(dataset.provenance, indent=1, ensure_ascii=False)
    write_text(directory / "provenance.json", provenance)


def _get_features(schema: pl.Schema, labels: list[str]) -> datasets.Features:
    string_feature = datasets.Value("string")
    features = {
        name: datasets.List(string_feature) if dtype == pl.List else string_feature
        for name, dtype in schema.items()
    }
    non_string_features = {
        "label": datasets.ClassLabel(names=labels),
        "fold": datasets.Value("int64"),
    }
    return datasets.Features(
        {name: non_string_features.get(name, feature) for name, feature in features.items()}
    )


def _read_configs(corpus: PlannedCorpus, store: Store) -> dict[str, dict[str, pl.DataFrame]]:
    """A cross-validated corpus has all rows in the default configuration, and one for each fold."""

    def read_splits(prefix: str) -> dict[str, pl.DataFrame]:
        return {
            hub_split: store.scan_table(rows).collect()
            for split, hub_split in HUB_SPLITS.items()
            if (rows := corpus.splits.get(prefix + split) or corpus.splits.get(split))
        }

    if not corpus.fold_count:
        return {DEFAULT_CONFIG: read_splits("")}
    folds = {fold: read_splits(f"{fold}-") for fold in range(1, corpus.fold_count + 1)}
    fold_by_id = {
        row_id: fold
        for fold, splits in folds.items()
        for split in ("validation", "test")
        for row_id in splits[split]["id"]
    }
    fold_column = pl.col("id").replace_strict(fold_by_id, default=None, return_dtype=pl.Int64)
    configs = {DEFAULT_CONFIG: {"train": store.scan_table(corpus.splits["all"]).collect()}}
    configs |= {f"fold-{fold}": splits for fold, splits in folds.items()}
    return {
        config: {split: rows.with_columns(fold=fold_column) for split, rows in splits.items()}
        for config, splits in configs.items()
    }


def _list_exported_columns(rows: pl.DataFrame, task: Task) -> list[str]:
    untranslated_columns = [
        side.source_text
        for side in list_text_columns(rows)
        if side.source_text not in task.column_names
        and rows[side.text].equals(rows[side.source_text])
    ]
    columns = rows.drop(*INTERNAL_COLUMNS, *untranslated_columns, strict=False)
    return [column.name for column in columns if column.count()]


def _list_ancestors(store: Store, result_ids: Sequence[str]) -> list[Spec]:
    specs: dict[str, Spec] = {}
    pending_ids = list(result_ids)
    while pending_ids:
        if (result_id := pending_ids.pop()) not in specs and store.find_manifest(result_id):
            specs[result_id] = store.read_spec(result_id)
            pending_ids += specs[result_id].dependencies
    return list(specs.values())


def _describe_result(spec: Spec, store: Store) -> dict[str, object]:
    """The hashed fields identify a file by its content, so they contain no local path."""
    manifest = store.read_manifest(spec.result_id)
    metadata = {
        key: manifest.metadata[key] for key in PROVENANCE_METADATA_KEYS if key in manifest.metadata
    }
    return {"spec": spec.dump_hashed_fields(), "libraries": manifest.libraries, **metadata}


def _read_documentation(task: Task, specs: Sequence[Spec], store: Store) -> pl.DataFrame | None:
    sources = [
        file
        for spec in specs
        if isinstance(spec, ReadSpec) and spec.task == task.name
        for source in spec.sources
        for file in locate_source(source, store)
    ]
    tables = [table for source in sources for table in _read_source_documentation(task, source)]
    return pl.concat(tables, how="diagonal") if tables else None


def _read_source_documentation(task: Task, source: TableSource) -> Iterator[pl.DataFrame]:
    resolver = ColumnResolver(task, source.columns)
    frame = scan_table(source.path, resolver.list_expected_names(), not resolver.is_headerless())
    header = [name for name, dtype in frame.collect_schema().items() if dtype == pl.String]
    documentation_columns = [name for name in DOCUMENTATION_COLUMNS if name in header]
    if documentation_columns and (text_column := resolver.find_column("text", header, source.path)):
        id_name = resolver.find_column("source_id", header, source.path) or pl.lit(None, pl.String)
        selection = frame.select(
            ROW_NUMBER, *documentation_columns, source_text=text_column, source_id=id_name
        )
        yield collect_table(selection, source.path).drop(ROW_NUMBER)


def _add_documentation(rows: pl.DataFrame, documentation: pl.DataFrame | None) -> pl.DataFrame:
    """Join by id and text, or by text alone where the file has no id."""
    if documentation is None:
        return rows
    rows = rows.with_row_index("row_index")
    matches = [
        rows.select("row_index", *key).join(documentation.unique(key, keep="first"), on=key)
        for key in (["source_id", "source_text"], ["source_text"])
    ]
    best_matches = pl.concat(matches, how="diagonal").unique("row_index", keep="first")
    columns = best_matches.drop("source_id", "source_text")
    return rows.join(columns, on="row_index", how="left", maintain_order="left").drop("row_index")
