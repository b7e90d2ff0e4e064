"""Reading a corpus's files as one validated table. docs/your-data.md describes the layouts."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.extra_columns import ExtraColumns
from crosslingo.corpora.reading.items import assign_items
from crosslingo.corpora.reading.languages import LanguageFilter
from crosslingo.corpora.reading.minimal_pairs import finalize_minimal_pairs
from crosslingo.corpora.reading.rows import (
    DROP_REASON,
    FILE_INDEX,
    OTHER_LANGUAGE,
    ReadResult,
    drop_rows,
    format_paths,
    hash_texts,
    map_to_commonest_spelling,
)
from crosslingo.corpora.reading.source import TableSource, normalize_split
from crosslingo.corpora.reading.table import ReadOptions, read_source
from crosslingo.corpora.rows import list_text_columns, number_duplicates
from crosslingo.errors import UserError
from crosslingo.study.tasks import Task, load_tasks

COLUMN_ORDER = (
    *("source_id", "item", "text", "text_pair", "language", "pair_language"),
    *("source_text", "source_text_pair", "label", "split", "group_by"),
    *("category", "categories", "subtype", "source", "genre", "minimal_pair"),
)


def read_corpus(
    task: Task,
    sources: Sequence[TableSource],
    languages: Collection[str] | None = None,
    is_parallel: bool = False,
    group_by: str | None = None,
    extra_columns: TableSource | None = None,
) -> ReadResult:
    """Read and concatenate `sources`, as a row for each example and language.

    `source_id`, `item`, `text`, `language`, `label`, `split` and `group_by` always exist, and
    the rest of `COLUMN_ORDER` and `annotator_<N>` if a file has them. `item` numbers the examples.
    """
    options = build_options(task, sources, languages, group_by, extra_columns)
    table, filtered_count = read_sources(task, sources, options)
    if options.extra_columns:
        options.extra_columns.check_matches(table)
    if "minimal_pair" in table.columns:
        table = finalize_minimal_pairs(table)
    if not task.labels:
        table = _unify_labels(table)
    table = assign_items(table, sources, is_parallel)
    paths = [source.path for source in sources]
    result = drop_rows(table, paths, {OTHER_LANGUAGE: filtered_count})
    table = _unify_slices(_assign_source_ids(result.table, task))
    annotator_columns = [name for name in table.columns if name.startswith("annotator_")]
    columns = [name for name in COLUMN_ORDER if name in table.columns]
    return ReadResult(table.select(*columns, *annotator_columns), result.dropped)


def read_file(task_name: str, path: Path) -> pl.DataFrame:
    """The usable rows of one file that needs no settings."""
    return read_corpus(load_tasks()[task_name], [TableSource(path)]).table


def build_options(
    task: Task,
    sources: Sequence[TableSource],
    languages: Collection[str] | None,
    group_by: str | None,
    extra_columns: TableSource | None,
) -> ReadOptions:
    has_file_per_language = len({source.language for source in sources} - {None}) > 1
    return ReadOptions(
        language_filter=LanguageFilter(languages, has_file_per_language, len(sources) > 1),
        group_by=group_by,
        extra_columns=ExtraColumns.read(task, extra_columns) if extra_columns else None,
        allows_unlabelled=len(sources) > 1,
    )


def read_sources(
    task: Task, sources: Sequence[TableSource], options: ReadOptions
) -> tuple[pl.DataFrame, int]:
    """All files' rows with their `split`, and the count of rows in other languages."""
    tables: list[pl.DataFrame] = []
    filtered_count = 0
    for index, source in enumerate(sources):
        table, count = read_source(task, source, options)
        if tables and ("text_pair" in table.columns) != ("text_pair" in tables[0].columns):
            raise UserError(
                f"{format_paths([sources[0].path, source.path])}: one has pairs of texts and the "
                "other single texts. Name the second text with `columns: {text_pair: NAME}`, or "
                "ignore it with `columns: {text_pair: []}`."
            )
        file_split = pl.col("split") if "split" in table.columns else None
        split = pl.coalesce(pl.lit(source.split, pl.String), file_split, pl.lit(source.name))
        tables.append(table.with_columns(pl.lit(index, pl.Int64).alias(FILE_INDEX), split=split))
        filtered_count += count
    empty_table = pl.DataFrame(schema={"group_by": pl.String})
    table = pl.concat([*tables, empty_table], how="diagonal", rechunk=True)
    marks = map_to_commonest_spelling(table["split"])
    splits = {mark: normalize_split(spelling) for mark, spelling in marks.items()}
    return table.with_columns(pl.col("split").replace(splits)), filtered_count


def _unify_labels(table: pl.DataFrame) -> pl.DataFrame:
    """Map each label to one canonical spelling, preferring that of the non-test rows."""
    kept_rows = table.filter(pl.col(DROP_REASON).is_null())
    non_test_rows = kept_rows.filter(pl.col("split").ne_missing("test"))
    spellings = map_to_commonest_spelling(kept_rows["label"], non_test_rows["label"])
    return table.with_columns(pl.col("label", r"^annotator_\d+$").replace(spellings))


def _assign_source_ids(table: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Number the items from 0, and give each one id, from its English row if it has one."""
    table = table.with_columns(pl.col("item").rank("dense").cast(pl.Int64) - 1)
    texts = pl.concat_str([side.text for side in list_text_columns(table)], separator="\n")
    items = table.select("item", "source_id", "language", text=texts)
    items = items.sort(pl.col("language") != "en", "language", maintain_order=True)
    items = items.unique("item", keep="first").sort("item")
    if items["source_id"].has_nulls():
        items = items.with_columns(pl.col("source_id").fill_null(hash_texts(items["text"])))
    if task.has_unique_ids:
        items = number_duplicates(items, "source_id", "language")
    return table.with_columns(source_id=items["source_id"].gather(table["item"]))


def _unify_slices(table: pl.DataFrame) -> pl.DataFrame:
    """Map the values of each slice column to one canonical spelling, and derive `category`."""
    table = table.with_columns(
        pl.col(name).replace(map_to_commonest_spelling(table[name]))
        for name in ("subtype", "source", "genre")
        if name in table.columns
    )
    if "categories" not in table.columns:
        return table
    spellings = map_to_commonest_spelling(table["categories"].explode())
    categories = pl.col("categories").list.eval(pl.element().replace(spellings))
    return table.with_columns(categories, category=categories.list.join("; ").replace("", None))
