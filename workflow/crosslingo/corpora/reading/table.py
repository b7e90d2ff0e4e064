"""Reading one file, in any layout, as a row for each example and language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import polars.selectors as cs

from crosslingo.corpora.reading.categories import find_category_columns, select_categories
from crosslingo.corpora.reading.extra_columns import HAS_EXTRA_ROW, ExtraColumns
from crosslingo.corpora.reading.labels import DROP, DROP_MARKER, build_label_map, map_labels
from crosslingo.corpora.reading.languages import LanguageFilter, normalize_language_columns
from crosslingo.corpora.reading.layout import TextSelection, find_columns, scan_source, select_texts
from crosslingo.corpora.reading.marks import remove_marks
from crosslingo.corpora.reading.rows import DROP_REASON, DROPPED_LABEL, EMPTY_TEXT, NO_LABEL
from crosslingo.corpora.reading.source import TableSource
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import ROW_NUMBER
from crosslingo.tables.columns import select_text_column
from crosslingo.tables.read import collect_table, read_class_names

ABSTENTIONS = frozendict.fromkeys(("?", "n/a", "na"), DROP)


@dataclass(frozen=True)
class ReadOptions:
    """Options that apply to every file of a corpus."""

    language_filter: LanguageFilter
    group_by: str | None = None
    extra_columns: ExtraColumns | None = None
    # Whether a file may lack the label column, as a test file with withheld labels does.
    allows_unlabelled: bool = False


def read_source(task: Task, source: TableSource, options: ReadOptions) -> tuple[pl.DataFrame, int]:
    """The file's rows with their `DROP_REASON`, and the count of those in other languages."""
    path, extra_columns = source.path, options.extra_columns
    frame, resolver = scan_source(task, source, options.group_by)
    source_column_names = {*frame.collect_schema().names()}
    if extra_columns:
        frame, resolver = extra_columns.join(frame, resolver, path)
    schema, texts = frame.collect_schema(), select_texts(frame, resolver, path)
    names = find_columns(schema, resolver, path, texts, options.group_by, options.allows_unlabelled)
    if extra_columns:
        names[HAS_EXTRA_ROW] = HAS_EXTRA_ROW
    table, filtered_count = collect_rows(frame, texts, names, source, options.language_filter)
    if table.is_empty() and filtered_count:
        return table.with_columns(pl.lit(None, pl.String).alias(DROP_REASON)), filtered_count
    used_names = [*names.values(), *texts.names.values()]
    category_names = find_category_columns(resolver, schema, path, used_names)
    if extra_columns:
        extra_columns.check_used({*used_names, *category_names} - source_column_names)
    if category_names:
        table = _join_categories(table, frame, category_names, path)
        if extra_columns and extra_columns.has_column(category_names[0]):
            # A row that the second file lacks is not annotated, unlike one without a phenomenon.
            is_annotated = pl.col(HAS_EXTRA_ROW).is_not_null()
            table = table.with_columns(pl.when(is_annotated).then("categories"))
    return _label_rows(table, task, source, names.get("label")), filtered_count


def collect_rows(
    frame: pl.LazyFrame,
    texts: TextSelection,
    names: Mapping[str, str],
    source: TableSource,
    language_filter: LanguageFilter,
) -> tuple[pl.DataFrame, int]:
    """Load the rows in the selected languages, and count the others."""
    schema, path = frame.collect_schema(), source.path
    shared_columns = {
        column: select_text_column(names.get(column), schema, path)
        for column in ("source_id", "label", *names)
    }
    if None in texts.by_language:
        table = collect_table(
            frame.select(ROW_NUMBER, **shared_columns, **texts.by_language[None]), path
        )
        return normalize_language_columns(table, source, language_filter)
    codes = language_filter.select([code for code in texts.by_language if code], source)
    columns = {
        f"{column} {code}": text
        for code in codes
        for column, text in texts.by_language[code].items()
    }
    wide_table = collect_table(frame.select(ROW_NUMBER, **shared_columns, **columns), path)
    sides = texts.sides
    empty_table = pl.DataFrame(
        schema={
            name: pl.String
            for text_columns in sides
            for name in (text_columns.text, text_columns.language)
        }
    )
    tables = [
        wide_table.select(
            ROW_NUMBER, *shared_columns, **{side.text: f"{side.text} {code}" for side in sides}
        ).with_columns(pl.lit(language).alias(side.language) for side in sides)
        for code, language in codes.items()
    ]
    filtered_count = wide_table.height * (len(texts.by_language) - len(codes))
    return pl.concat(tables or [empty_table]), filtered_count


def _join_categories(
    table: pl.DataFrame, frame: pl.LazyFrame, names: Sequence[str], path: Path
) -> pl.DataFrame:
    cells = collect_table(frame.select(cs.by_name(ROW_NUMBER, *names)), path)
    cells = cells.select(ROW_NUMBER, categories=select_categories(cells, names, path))
    return table.join(cells.unique(ROW_NUMBER), on=ROW_NUMBER, how="left", maintain_order="left")


def _label_rows(
    table: pl.DataFrame, task: Task, source: TableSource, label_name: str | None
) -> pl.DataFrame:
    """Map labels and annotators' answers, remove marks, and set `DROP_REASON`."""
    path, texts = source.path, [side.text for side in list_text_columns(table)]
    is_empty = pl.any_horizontal(pl.col(texts).is_null())
    non_empty_rows = table.remove(is_empty)
    if non_empty_rows.is_empty():
        names = " and ".join(task.column_names.get(column, column) for column in texts)
        raise UserError(f"{path} has no row with {names}. Check that it is complete.")
    class_names = read_class_names(path, label_name) if label_name else {}
    labels = build_label_map(non_empty_rows, "label", task, source.labels, path, class_names)
    reason = (
        pl.when(is_empty)
        .then(pl.lit(EMPTY_TEXT))
        .when(pl.col("label").is_null())
        .then(pl.lit(NO_LABEL))
        .when(pl.col("label") == DROP_MARKER)
        .then(pl.lit(DROPPED_LABEL))
    )
    table = table.with_columns(map_labels("label", labels)).with_columns(reason.alias(DROP_REASON))
    for name in (name for name in table.columns if name.startswith("annotator_")):
        kept_rows = table.filter(pl.col(DROP_REASON).is_null())
        annotator_labels = build_label_map(
            kept_rows, name, task, {**ABSTENTIONS, **source.labels}, path
        )
        table = table.with_columns(map_labels(name, annotator_labels).replace(DROP_MARKER, None))
    if task.has_judgement_marks:
        unacceptable_rows = table.filter(
            pl.col(DROP_REASON).is_null(), pl.col("label") != task.preferred_label
        )
        empty_text_reason = pl.when(pl.col("text") == "").then(pl.lit(EMPTY_TEXT))
        table = table.with_columns(remove_marks(unacceptable_rows["text"]))
        table = table.with_columns(pl.coalesce(DROP_REASON, empty_text_reason))
    return table
