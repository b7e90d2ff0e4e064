"""`results/<name>/data/`: the study's corpora, with user-facing column names.

The Snakefile imports this module, so it imports polars lazily.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

lazy import polars as pl

from crosslingo.store import Store
from crosslingo.study.plan import IN_DOMAIN, Plan, PlannedCorpus
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.tasks import Task
lazy from crosslingo.tables.write import write_table

SPLITS = ("train", "dev", "test", "mismatched")
FOLDS_FILE = "folds.parquet"
FOLD_COLUMNS = ("source_id", "text", "text_pair", "label", "category", "fold", "role", "language")


def list_splits(corpus: PlannedCorpus) -> dict[str, ArtifactRef]:
    """Return the splits that together hold each row of `corpus` once."""
    names = ("all",) if "all" in corpus.splits else SPLITS
    return {name: corpus.splits[name] for name in names if name in corpus.splits}


def rename_columns(rows: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Rename columns to their user-facing names. `source_id` replaces the internal `id`."""
    column_names = {"source_id": "id"} | task.column_names
    return rows.drop("id", strict=False).rename(column_names, strict=False)


def _iterate_corpora(plan: Plan) -> Iterator[tuple[str, Task, PlannedCorpus]]:
    """Yield each corpus with its directory's name, which is `TASK.NAME` if tasks share `NAME`."""
    name_counts = Counter(name for section in plan.sections.values() for name in section.corpora)
    for task, section in plan.sections.items():
        for name, corpus in section.corpora.items():
            yield name if name_counts[name] == 1 else f"{task}.{name}", section.task, corpus


def _is_input(plan: Plan, relative_path: str) -> bool:
    """Return whether `relative_path`, such as an earlier run's output, is an input of `plan`."""
    path = Path("results", plan.study.name, relative_path).resolve()
    return not _resolve_paths(plan.input_paths).isdisjoint([path, *path.parents])


@cache
def _resolve_paths(paths: tuple[str, ...]) -> set[Path]:
    return {Path(path).resolve() for path in paths}


def list_corpus_files(plan: Plan) -> dict[str, tuple[Task, ArtifactRef]]:
    """Return the splits of the corpora that are not cross-validated, by relative path."""
    return {
        f"data/{name}/{split}.parquet": (task, rows)
        for name, task, corpus in _iterate_corpora(plan)
        if not corpus.fold_count
        for split, rows in corpus.splits.items()
        if split in SPLITS and not _is_input(plan, f"data/{name}/{split}.parquet")
    }


def list_fold_files(plan: Plan) -> dict[str, tuple[Task, PlannedCorpus]]:
    """Return the cross-validated corpora, by relative path."""
    return {
        f"data/{FOLDS_FILE}" if name == IN_DOMAIN else f"data/{name}/{FOLDS_FILE}": (task, corpus)
        for name, task, corpus in _iterate_corpora(plan)
        if corpus.fold_count
    }


def list_early_tables(plan: Plan) -> list[str]:
    """Name the tables that need no model, and so have a rule of their own for their TSV file."""
    has_qualities = any(section.qualities for section in plan.sections.values())
    is_needed_by_name = {
        "translation_quality": has_qualities,
        "human_agreement": bool(list_fold_files(plan)),
    }
    return [name for name, is_needed in is_needed_by_name.items() if is_needed]


def delete_stale_data(plan: Plan, results_directory: Path) -> None:
    """Delete the files of corpora that are no longer in the study."""
    current_paths = {*list_corpus_files(plan), *list_fold_files(plan)}
    file_names = {FOLDS_FILE, *(f"{split}.parquet" for split in SPLITS)}
    for path in list(results_directory.glob("data/**/*.parquet")):
        relative_path = path.relative_to(results_directory).as_posix()
        is_stale = path.name in file_names and relative_path not in current_paths
        if is_stale and not _is_input(plan, relative_path):
            path.unlink(missing_ok=True)


def _write_files(
    files: Iterable[tuple[str, Task, pl.LazyFrame]], plan: Plan, results_directory: Path
) -> list[Path]:
    delete_stale_data(plan, results_directory)
    paths = []
    for relative_path, task, rows in files:
        paths.append(results_directory / relative_path)
        write_table(rename_columns(rows.collect(), task), paths[-1])
    return paths


def _ensure_column(rows: pl.LazyFrame, name: str) -> pl.LazyFrame:
    """Add `name` as a null column if `rows` lacks it, to match the documented schema."""
    return (
        rows
        if name in rows.collect_schema()
        else rows.with_columns(pl.lit(None, pl.String).alias(name))
    )


def write_corpora(plan: Plan, store: Store, results_directory: Path) -> list[Path]:
    files = (
        (path, task, _ensure_column(store.scan_table(rows), "genre"))
        for path, (task, rows) in list_corpus_files(plan).items()
    )
    return _write_files(files, plan, results_directory)


def _scan_folds(corpus: PlannedCorpus, store: Store) -> pl.LazyFrame:
    rows = pl.concat(
        store.scan_table(corpus.get_split(role, fold)).with_columns(fold=fold, role=pl.lit(role))
        for fold in range(1, (corpus.fold_count or 0) + 1)
        for role in ("train", "dev", "test")
    )
    return _ensure_column(rows, "category").select(
        pl.selectors.by_name(FOLD_COLUMNS, require_all=False)
    )


def write_folds(plan: Plan, store: Store, results_directory: Path) -> list[Path]:
    files = (
        (path, task, _scan_folds(corpus, store))
        for path, (task, corpus) in list_fold_files(plan).items()
    )
    return _write_files(files, plan, results_directory)
