"""Tables with a minimal pair in each row: a good sentence and a bad one, as in BLiMP."""

from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.columns import ColumnResolver
from crosslingo.corpora.reading.rows import (
    DROP_REASON,
    FILE_INDEX,
    hash_texts,
    normalize_id,
)
from crosslingo.corpora.rows import number_duplicates
from crosslingo.tables.cells import ROW_NUMBER, normalize_name
from crosslingo.tables.columns import select_text_column
from crosslingo.tables.read import collect_table

SENTENCE_COLUMNS = ("sentence_good", "sentence_bad")
PARADIGM_KEYS = ("paradigm", "uid")
PAIR_ID_KEYS = ("pairid", "id", "idx", "index")


def is_minimal_pair_table(frame: pl.LazyFrame, resolver: ColumnResolver) -> bool:
    if resolver.configured.keys() & SENTENCE_COLUMNS:
        return True
    header = frame.collect_schema().names()
    default_resolver = ColumnResolver(resolver.task)
    sentence_columns = [
        default_resolver.list_candidates(column, header) for column in SENTENCE_COLUMNS
    ]
    other_names = [name for name in header if not any(name in names for names in sentence_columns)]
    has_label = "label" in resolver.configured or default_resolver.list_candidates(
        "label", other_names
    )
    return (
        all(sentence_columns)
        and not has_label
        and not default_resolver.list_candidates("text", other_names)
    )


def expand_minimal_pairs(
    frame: pl.LazyFrame, resolver: ColumnResolver, path: Path
) -> tuple[pl.LazyFrame, ColumnResolver]:
    """Give each pair two labelled rows, the good one first. Return them with their resolver."""
    task, table = resolver.task, collect_table(frame, path)
    configured_columns = {
        column: names for column, names in resolver.configured.items() if column != "text"
    }
    resolver = ColumnResolver(task, configured_columns)
    good_text, bad_text = (
        select_text_column(resolver.get_column(column, table.columns, path), table.schema, path)
        for column in SENTENCE_COLUMNS
    )
    paradigm_column = _find_paradigm_column(table)
    if paradigm_column and "category" not in configured_columns:
        configured_columns["category"] = [paradigm_column]
    id_name = (
        resolver.find_column("source_id", table.columns, path)
        if "source_id" in configured_columns
        else _find_by_key(table, PAIR_ID_KEYS)
    )
    both_texts = table.select(
        pl.concat_str(good_text.fill_null(""), bad_text.fill_null(""), separator="\n")
    )
    id_parts = [normalize_id(pl.col(name)) for name in (paradigm_column, id_name) if name]
    file_pair_id = pl.concat_str(id_parts, separator="-") if id_name else None
    pair_id = pl.coalesce(file_pair_id, pl.lit(hash_texts(both_texts.to_series())))
    pairs = number_duplicates(table.with_columns(_minimal_pair=pair_id), "_minimal_pair")
    bad_label = next(label for label in task.labels if label != task.preferred_label)
    rows = pl.concat(
        pairs.with_columns(
            _text=text, _label=pl.lit(label), _source_id=pl.col("_minimal_pair") + suffix
        )
        for text, label, suffix in (
            (good_text, task.preferred_label, "-good"),
            (bad_text, bad_label, "-bad"),
        )
    )
    added_columns = ("text", "label", "source_id", "minimal_pair")
    # Names are matched without their punctuation, so the added columns rely on an exact match.
    configured_columns |= {column: [f"_{column}"] for column in added_columns}
    return rows.sort(ROW_NUMBER, maintain_order=True).lazy(), ColumnResolver(
        task, configured_columns
    )


def finalize_minimal_pairs(table: pl.DataFrame) -> pl.DataFrame:
    """Make `minimal_pair` unique in the corpus, group by it, and drop pairs as a whole."""
    key = [FILE_INDEX, "language", "minimal_pair"]
    groups = table.drop_nulls("minimal_pair").group_by(key, maintain_order=True)
    pairs = groups.agg(name=pl.first("minimal_pair"), pair_reason=pl.min(DROP_REASON))
    pairs = number_duplicates(pairs, "name")
    return (
        table.join(pairs, on=key, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(
            pl.coalesce(DROP_REASON, "pair_reason"),
            minimal_pair="name",
            group_by=pl.coalesce("group_by", "name"),
        )
        .drop("name", "pair_reason")
    )


def _find_by_key(table: pl.DataFrame, keys: tuple[str, ...]) -> str | None:
    names = {
        normalize_name(name): name for name, dtype in table.schema.items() if dtype == pl.String
    }
    return next((names[key] for key in keys if key in names), None)


def _find_paradigm_column(table: pl.DataFrame) -> str | None:
    """BLiMP calls its paradigm `UID`, which in other files identifies a row."""
    name = _find_by_key(table, PARADIGM_KEYS)
    is_row_id = (
        name and normalize_name(name) == "uid" and table[name].n_unique() == table.height > 1
    )
    return None if is_row_id else name
