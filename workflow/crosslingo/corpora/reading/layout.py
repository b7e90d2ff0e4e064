"""Detecting a file's layout: which of its columns hold the texts, the label and the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.labels import normalize_value
from crosslingo.corpora.reading.minimal_pairs import expand_minimal_pairs, is_minimal_pair_table
from crosslingo.corpora.reading.multilingual import select_nested_languages, select_wide_languages
from crosslingo.corpora.reading.source import TableSource
from crosslingo.corpora.rows import TEXT, TEXT_PAIR, TextColumns
from crosslingo.errors import UserError
from crosslingo.study.tasks import Task
from crosslingo.tables.cells import ROW_NUMBER, count_expected_names
from crosslingo.tables.columns import get_column_name, select_text_column
from crosslingo.tables.read import collect_table, scan_table

OPTIONAL_COLUMNS = (
    *("source_id", "language", "pair_language", "source_text", "source_text_pair"),
    *("split", "group_by", "subtype", "source", "genre", "minimal_pair"),
)


@dataclass(frozen=True)
class TextSelection:
    # Each language's `text` and `text_pair`. The one key is None unless a row has several.
    by_language: Mapping[str | None, Mapping[str, pl.Expr]]
    # The file's name for each of the two, unless it has a column for each language.
    names: Mapping[str, str]

    @property
    def sides(self) -> list[TextColumns]:
        columns = next(iter(self.by_language.values()))
        return [side for side in (TEXT, TEXT_PAIR) if side.text in columns]


def scan_source(
    task: Task, source: TableSource, group_by: str | None
) -> tuple[pl.LazyFrame, ColumnResolver]:
    """Open the file as a table with a row for each example, and return it with its resolver."""
    path, resolver = source.path, ColumnResolver(task, source.columns)
    if resolver.is_headerless():
        frame = scan_table(path, (), has_header=False)
    else:
        frame = scan_table(path, [*resolver.list_expected_names(), *filter(None, [group_by])])
        if _has_headerless_layout(frame, resolver, path):
            frame = scan_table(path, (), has_header=False)
            resolver = ColumnResolver(task, {**task.headerless_columns, **source.columns})
    if is_minimal_pair_table(frame, resolver):
        return expand_minimal_pairs(frame, resolver, path)
    return frame, resolver


def select_texts(frame: pl.LazyFrame, resolver: ColumnResolver, path: Path) -> TextSelection:
    schema = frame.collect_schema()
    header = schema.names()
    names: dict[str, str] = {}
    sides: dict[str, Mapping[str, pl.Expr]] = {}
    for column in ("text", "text_pair"):
        # An optional second text has a column for each language only if the first has.
        may_be_wide = column in resolver.required or bool(sides["text"])
        if may_be_wide and (wide_texts := _select_wide_texts(header, resolver.list_names(column))):
            sides[column] = wide_texts
            continue
        resolve_column = (
            resolver.get_column if column in resolver.required else resolver.find_column
        )
        if name := resolve_column(column, header, path, names.values()):
            names[column], sides[column] = name, select_nested_languages(frame, name)
    if not any(sides.values()):
        texts = {column: select_text_column(name, schema, path) for column, name in names.items()}
        return TextSelection({None: texts}, names)
    codes = [code for code in sides["text"] if all(code in side for side in sides.values())]
    if not codes:
        text_name, text_pair_name = (resolver.display_names[column] for column in sides)
        raise UserError(
            f"{path}: no language has both a {text_name} and a {text_pair_name}. Add the other."
        )
    return TextSelection(
        {code: {column: side[code] for column, side in sides.items()} for code in codes}, names
    )


def find_columns(
    schema: pl.Schema,
    resolver: ColumnResolver,
    path: Path,
    texts: TextSelection,
    group_by: str | None,
    allows_unlabelled: bool,
) -> dict[str, str]:
    """The file's name for the label, the annotators and each optional column that it has."""
    header = [name for name in schema if name != ROW_NUMBER]
    names = dict(texts.names)
    if label := resolver.find_column("label", header, path, names.values()):
        if label in names.values():
            raise UserError(f"{path}: `{label}` cannot be both the text and the label column.")
        names["label"] = label
    non_string_columns = [name for name in header if schema[name] != pl.String]
    for column in OPTIONAL_COLUMNS:
        is_possible = column not in TEXT_PAIR or TEXT_PAIR in texts.sides
        name = is_possible and resolver.find_column(
            column, header, path, [*names.values(), *non_string_columns]
        )
        if name:
            names[column] = name
    # An unknown column may be the label under another name, so its rows are not "no label".
    has_unknown_column = not {*header} <= {*names.values()}
    if not label and (has_unknown_column or not allows_unlabelled):
        raise resolver.build_missing_column_error("label", header, path)
    if group_by:
        names_by_display_name = {
            resolver.display_names[column]: name for column, name in names.items()
        }
        names["group_by"] = names_by_display_name.get(group_by) or get_column_name(
            group_by, header, path
        )
    names |= resolver.find_annotators(header, path)
    return {column: name for column, name in names.items() if column not in texts.names}


def _select_wide_texts(header: Sequence[str], stems: Sequence[str]) -> dict[str, pl.Expr]:
    """Empty if there is a plain column, or only one like `tweet_id`, which is not Indonesian."""
    texts = {} if count_expected_names(header, stems) else select_wide_languages(header, stems)
    return texts if texts.keys() - {"id", "no"} else {}


def _has_headerless_layout(frame: pl.LazyFrame, resolver: ColumnResolver, path: Path) -> bool:
    """Whether each row is a source, 0 or 1, a mark or nothing, and the sentence, as in CoLA."""
    if not resolver.task.headerless_columns or "text" in resolver.configured:
        return False
    names = frame.drop(ROW_NUMBER).collect_schema().names()
    if len(names) < 4 or any(
        resolver.list_candidates(column, names) for column in resolver.required
    ):
        return False
    _, label, mark, *_ = names
    top_values = [label, *collect_table(frame.head(), path)[label]]
    has_binary_label = any(normalize_value(str(value)) in ("0", "1") for value in top_values)
    return has_binary_label and (mark == "column_3" or not re.search(r"\w", mark))
