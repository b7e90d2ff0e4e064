"""Parallel text, as a column for each language."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.items import assign_items
from crosslingo.corpora.reading.languages import LanguageFilter
from crosslingo.corpora.reading.layout import select_texts
from crosslingo.corpora.reading.multilingual import (
    check_same_length,
    load_language_aliases,
    parse_header_language,
    parse_language,
    select_nested_languages,
    select_wide_languages,
)
from crosslingo.corpora.reading.rows import (
    DROP_REASON,
    EMPTY_TEXT,
    FILE_INDEX,
    ReadResult,
    drop_rows,
)
from crosslingo.corpora.reading.source import TableSource
from crosslingo.corpora.reading.table import collect_rows
from crosslingo.errors import UserError
from crosslingo.study.tasks import load_tasks
from crosslingo.tables.cells import ROW_NUMBER
from crosslingo.tables.columns import get_column_name, select_text_column
from crosslingo.tables.read import collect_table, read_lines, scan_table

# Indonesian and Norwegian, unless the column only numbers the rows.
ROW_NUMBER_NAMES = ("id", "no")


def read_parallel(sources: Sequence[TableSource]) -> ReadResult:
    """Read tables to concatenate or, if `sources` have languages, a file of lines for each.

    `columns` names each language's column, or those of a task's file. Cells may be empty: a row
    is dropped only if it has text in fewer than two languages.
    """
    if all(source.language for source in sources):
        columns = [
            pl.Series(line_source.language, read_lines(line_source.path), pl.String)
            for line_source in sources
        ]
        check_same_length(
            {
                str(line_source.path): len(column)
                for line_source, column in zip(sources, columns, strict=True)
            }
        )
        table = pl.DataFrame(columns)
        table = table.with_columns(pl.all().replace("", None))
    else:
        table = pl.concat(map(_read_file, sources), how="diagonal")
    is_empty = pl.sum_horizontal(pl.all().is_not_null()) < 2
    table = table.with_columns(pl.when(is_empty).then(pl.lit(EMPTY_TEXT)).alias(DROP_REASON))
    return drop_rows(table, (source.path for source in sources))


def _read_file(source: TableSource) -> pl.DataFrame:
    path, columns = source.path, source.columns
    resolvers = [ColumnResolver(task) for task in load_tasks().values()]
    expected_names = [name for resolver in resolvers for name in resolver.list_expected_names()]
    frame = scan_table(
        path, [*load_language_aliases(), *expected_names, *map(str, columns.values())]
    )
    schema = frame.collect_schema()
    if resolver := _select_task_resolver(resolvers, schema.names(), source):
        table = _read_task_texts(frame, resolver, source)
    else:
        configured_columns = {
            parse_language(code) or code: get_column_name(str(name), schema.names(), path)
            for code, name in columns.items()
        }
        texts = select_nested_languages(frame, "translation") if "translation" in schema else {}
        texts = (texts or _select_language_columns(frame, path, configured_columns.values())) | {
            code: select_text_column(name, schema, path)
            for code, name in configured_columns.items()
        }
        table = collect_table(frame.select(ROW_NUMBER, **texts), path).drop(ROW_NUMBER)
    if table.width and table.is_empty():
        raise UserError(f"{path} has no rows. Check that it is complete.")
    table = table.select(column for column in table if column.count())
    if table.width < 2:
        raise UserError(
            f"{path} needs text in two or more languages, and has it in "
            f"{', '.join(table.columns) or 'none that is known'}. Give each language a column, "
            "headed by its code (`en`, `de`) or English name."
        )
    return table


def _select_task_resolver(
    resolvers: Sequence[ColumnResolver], header: Sequence[str], source: TableSource
) -> ColumnResolver | None:
    """The resolver of a task whose file this is, preferring a task with pairs of texts."""
    language_names = [name for name in header if parse_header_language(name)]
    for resolver in sorted(resolvers, key=lambda resolver: resolver.task.inputs != "pair"):
        is_pair = resolver.task.inputs == "pair"
        if source.columns:
            names = {*resolver.display_names.values(), *resolver.spellings} - {"id"}
            is_match = bool(source.columns.keys() & names) and is_pair
        elif is_pair:
            stems = resolver.spellings["text_pair"][0].split()
            is_match = bool(
                resolver.list_candidates("text_pair", header)
                or select_wide_languages(header, stems)
            )
        else:
            has_texts = all(
                resolver.list_candidates(column, header) for column in ("text", "language")
            )
            is_match = has_texts and len(language_names) < 2
        if is_match:
            return ColumnResolver(resolver.task, source.columns)
    return None


def _select_language_columns(
    frame: pl.LazyFrame, path: Path, excluded: Collection[str]
) -> dict[str, pl.Expr]:
    schema = frame.collect_schema()
    texts = select_wide_languages(schema.names(), ["text", "sentence"])
    names: dict[str, str] = {}
    for name in schema:
        if name in excluded or name == ROW_NUMBER or not (code := parse_header_language(name)):
            continue
        column = select_text_column(name, schema, path)
        if name.casefold().strip(".") in ROW_NUMBER_NAMES:
            phrase_share = frame.select(column.str.contains(r"\w\W? \w").mean()).collect().item()
            if (phrase_share or 0) < 0.5:
                continue
        if names.setdefault(code, name) != name:
            raise UserError(f"{path}: `{names[code]}` and `{name}` are one language. Remove one.")
        texts[code] = column
    return texts


def _read_task_texts(
    frame: pl.LazyFrame, resolver: ColumnResolver, source: TableSource
) -> pl.DataFrame:
    """The distinct texts of a task's multilingual file."""
    path, header = source.path, frame.collect_schema().names()
    texts = select_texts(frame, resolver, path)
    names = {
        column: name
        for column in ("source_id", "language")
        if (name := resolver.find_column(column, header, path))
    }
    rows = collect_rows(frame, texts, names, source, LanguageFilter())[0].drop_nulls("language")
    if rows.is_empty():
        return pl.DataFrame()
    rows = rows.with_columns(pl.lit(0).alias(FILE_INDEX), pl.lit(None).alias(DROP_REASON))
    rows = assign_items(rows, [source], is_parallel=True)
    sides = [rows.pivot("language", index="item", values=side.text) for side in texts.sides]
    return pl.concat(sides).drop("item").unique(maintain_order=True)
