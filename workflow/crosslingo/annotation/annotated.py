"""Write a corpus with its annotators' answers and the adjudicated labels."""

import re
from collections.abc import Mapping

import polars as pl

from crosslingo.annotation.adjudication import DROP
from crosslingo.annotation.answers import list_annotators
from crosslingo.annotation.corpus import Corpus, join_texts
from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.rows import hash_texts
from crosslingo.errors import UserError
from crosslingo.tables.cells import ROW_NUMBER, normalize_name
from crosslingo.tables.read import read_table

# Later rounds use these to map annotators to columns and to invalidate answers to edited texts.
NAMES_COLUMN, CHECKSUM_COLUMN = "annotator_names", "answers_checksum"
PREVIOUS_LABEL_COLUMN = "label_before_adjudication"


def build_annotated_corpus(
    corpus: Corpus, answers: pl.DataFrame, decisions: Mapping[int, str]
) -> pl.DataFrame:
    """Return the original table of `corpus`, with an `Annotator_N` column per annotator."""
    answers = answers.remove("is_excluded").drop_nulls("answer")
    if answers.is_empty():
        raise UserError(f"No answer counts, so there is nothing to add to {corpus.path}.")
    table, row_indices, label_column = _read_original_table(corpus)
    contents = corpus.rows.select(join_texts(corpus.text_columns)).to_series()
    checksums = ("c" + hash_texts(contents)).gather(row_indices).alias(CHECKSUM_COLUMN)
    is_unchanged = checksums == table.get_column(
        CHECKSUM_COLUMN, default=checksums.clear(table.height)
    )
    column_names = _assign_columns(table, list_annotators(answers))
    for annotator, name in column_names.items():
        annotator_answers = answers.filter(annotator=annotator).unique("row_index", keep="last")
        new_answers = row_indices.replace_strict(
            annotator_answers["row_index"],
            annotator_answers["answer"],
            default=None,
            return_dtype=pl.String,
        )
        old_answers = pl.when(is_unchanged).then(name) if name in table.columns else None
        table = table.with_columns(pl.coalesce(new_answers, old_answers).alias(name))
    serialized_mapping = "; ".join(
        f"{name}={annotator}" for annotator, name in column_names.items()
    )
    table = table.with_columns(pl.lit(serialized_mapping).alias(NAMES_COLUMN), checksums)
    if decisions:
        row_decisions = row_indices.replace_strict(decisions, default=None, return_dtype=pl.String)
        table = _apply_decisions(table, row_decisions, label_column)
    return table


def _assign_columns(table: pl.DataFrame, annotators: list[str]) -> dict[str, str]:
    """Map `annotators` to their existing columns in `table`, or to the next unused numbers."""
    serialized_mappings = table.get_column(
        NAMES_COLUMN, default=pl.Series(dtype=pl.String)
    ).drop_nulls()
    entries = re.findall(r"(Annotator_\d+)=([^;]+)", next(iter(serialized_mappings), ""))
    column_names = {annotator: name for name, annotator in entries}
    existing_columns = [*table.columns, *column_names.values()]
    matches = (re.fullmatch(r"annotator(\d+)", normalize_name(name)) for name in existing_columns)
    last_number = max((int(match[1]) for match in matches if match), default=0)
    new_annotators = [name for name in annotators if name not in column_names]
    for number, annotator in enumerate(new_annotators, start=last_number + 1):
        column_names[annotator] = f"Annotator_{number}"
    return column_names


def _apply_decisions(table: pl.DataFrame, decisions: pl.Series, label_column: str) -> pl.DataFrame:
    is_decided = decisions.is_not_null()
    earlier_label = (
        pl.col(PREVIOUS_LABEL_COLUMN) if PREVIOUS_LABEL_COLUMN in table.columns else None
    )
    return table.with_columns(
        pl.coalesce(earlier_label, pl.when(is_decided).then(label_column)).alias(
            PREVIOUS_LABEL_COLUMN
        ),
        pl.when(is_decided)
        .then(decisions.replace(DROP, None))
        .otherwise(label_column)
        .alias(label_column),
    )


def _read_original_table(corpus: Corpus) -> tuple[pl.DataFrame, pl.Series, str]:
    """Return the whole file, each row's index in `corpus.rows` or null, and the label's column.

    A file without a header, or with several examples in a row, is returned as it was parsed.
    """
    resolver = ColumnResolver(corpus.task)
    table = read_table(corpus.path, resolver.list_expected_names()).drop(ROW_NUMBER)
    column_candidates = [
        resolver.list_candidates(name, table.columns) for name in ("label", *corpus.text_columns)
    ]
    if all(column_candidates):
        label_column, *text_columns = (candidates[0] for candidates in column_candidates)
        # The reader keeps the order of rows, and removes only marks from their text.
        expected_letters = (
            corpus.rows.select(_extract_letters(corpus.text_columns)).to_series().to_list()
        )
        indices: list[int | None] = []
        next_index = 0
        for letters, label in table.select(_extract_letters(text_columns), label_column).rows():
            is_match = bool(label) and expected_letters[next_index : next_index + 1] == [letters]
            indices.append(next_index if is_match else None)
            next_index += is_match
        if next_index == len(expected_letters):
            row_indices = pl.Series(indices, dtype=pl.UInt32)
            # Decisions use the task's own label names, which must not mix with class numbers.
            labels = (
                corpus.rows["label"]
                .gather(row_indices)
                .zip_with(row_indices.is_not_null(), table[label_column])
            )
            return table.with_columns(labels.alias(label_column)), row_indices, label_column
    parsed_rows = corpus.rows.drop("item", "categories", strict=False)
    parsed_rows = parsed_rows.select(column for column in parsed_rows if column.count())
    renames = {"source_id": "id", "group_by": "group"} | corpus.task.column_names
    renames |= {
        name: name.capitalize() for name in parsed_rows.columns if name.startswith("annotator_")
    }
    row_indices = pl.int_range(parsed_rows.height, dtype=pl.UInt32, eager=True)
    return parsed_rows.rename(renames, strict=False), row_indices, "label"


def _extract_letters(columns: list[str]) -> pl.Expr:
    return join_texts(columns).str.replace_all(r"\W", "").alias("letters")
