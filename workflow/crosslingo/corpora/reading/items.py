"""Linking the rows that are translations of one example into an `item`."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from crosslingo.corpora.reading.multilingual import check_same_length
from crosslingo.corpora.reading.rows import DROP_REASON, FILE_INDEX, normalize_id
from crosslingo.corpora.reading.source import TableSource, normalize_split
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError
from crosslingo.study.planning.path_templates import SPLIT_SPELLINGS
from crosslingo.tables.cells import ROW_NUMBER

# Translations share their label, apart from a few corrections.
MIN_LABEL_AGREEMENT = 0.9
# Labels that are sorted, cyclic or imbalanced agree this often with a shifted copy of themselves,
# so their agreement is uninformative. The correlation of text lengths is used instead.
MAX_CHANCE_AGREEMENT = 0.8
MIN_LENGTH_CORRELATION = 0.5
MIN_CONCLUSIVE_ROWS = 20
# Each reference language costs a pass over the rows, so stop after this many yield no link.
MAX_FAILED_REFERENCES = 3

MATCH_ID = "_match_id"
ROW_INDEX = pl.int_range(pl.len(), dtype=pl.Int64)


def assign_items(
    table: pl.DataFrame, sources: Sequence[TableSource], is_parallel: bool
) -> pl.DataFrame:
    """Set `item` to the index of the first row among a row's translations."""
    table = table.with_columns(item=ROW_INDEX)
    if table["language"].drop_nulls().n_unique() < 2:
        return table
    table = table.with_columns(normalize_id(pl.col("source_id")).alias(MATCH_ID))
    layouts = _detect_layouts(table)
    parts = []
    for (layout,), rows in (
        table.with_row_index("index")
        .join(layouts, FILE_INDEX, maintain_order="left")
        .group_by("layout")
    ):
        match layout:
            case "wide":
                parts.append(_link_by_key(rows, FILE_INDEX, ROW_NUMBER))
            case "translated":
                parts.append(_link_by_originals(rows))
            case "long":
                parts.append(
                    _link_parallel(rows, sources) if is_parallel else _link_by_evidence(rows)
                )
            case "minimal pairs":
                parts.append(rows)
    items = pl.concat(part.select("index", "item") for part in parts).sort("index")["item"]
    return table.drop(MATCH_ID).with_columns(items)


def _detect_layouts(table: pl.DataFrame) -> pl.DataFrame:
    """Return each file's `layout`, inferred from the rows that share a `ROW_NUMBER`."""
    has_originals = pl.col("source_text").is_not_null().all() if "source_text" in table else False
    layout = (
        pl.when(pl.struct(ROW_NUMBER, "language").n_unique() < pl.len())
        .then(pl.lit("minimal pairs"))
        .when(pl.col(ROW_NUMBER).n_unique() < pl.len())
        .then(pl.lit("wide"))
        .when(has_originals)
        .then(pl.lit("translated"))
        .otherwise(pl.lit("long"))
    )
    return table.group_by(FILE_INDEX).agg(layout=layout)


def _link_by_key(table: pl.DataFrame, *key: str | pl.Expr) -> pl.DataFrame:
    table = table.with_columns(key=pl.struct(key))
    return table.with_columns(pl.col("item").min().over("key")).drop("key")


def _link_by_originals(table: pl.DataFrame) -> pl.DataFrame:
    """Link the rows of `table` by their source texts, which crosslingo's own output includes."""
    sides = list_text_columns(table)
    key = [side.source_text for side in sides if side.source_text in table.columns] + [MATCH_ID]
    occurrence = ROW_INDEX.over(*key, *(side.language for side in sides))
    return _link_by_key(table, *key, occurrence.alias("occurrence"))


def _link_parallel(table: pl.DataFrame, sources: Sequence[TableSource]) -> pl.DataFrame:
    """Match the rows of corresponding files by id if they share ids, and otherwise by order."""
    blocks = pl.col(FILE_INDEX).replace_strict(_number_blocks(table, sources))
    linked_blocks = []
    for block in table.with_columns(block=blocks).partition_by("block"):
        is_shared = pl.col("language").n_unique().over(MATCH_ID) > 1
        if not block[MATCH_ID].has_nulls() and block.select(is_shared.any()).item():
            key = [pl.col(MATCH_ID), ROW_INDEX.over("language", MATCH_ID).alias("occurrence")]
        else:
            groups = block.drop_nulls("language").group_by("language", maintain_order=True)
            counts = groups.agg(pl.first(FILE_INDEX), pl.len())
            check_same_length(
                {
                    f"{sources[file_index].path} ({code})": row_count
                    for code, file_index, row_count in counts.rows()
                }
            )
            key = [ROW_INDEX.over("language").alias("order")]
        linked_blocks.append(_link_by_key(block, *key))
    table = pl.concat(linked_blocks)
    _check_labels(table, sources)
    return table


def _number_blocks(table: pl.DataFrame, sources: Sequence[TableSource]) -> dict[int, int]:
    """One number for files that correspond: a multilingual file, or each language's nth file."""
    files = table.group_by(FILE_INDEX, maintain_order=True).agg(
        pl.col("language").drop_nulls().unique()
    )
    file_counts: Counter[object] = Counter()
    blocks: dict[object, int] = {}
    block_by_file = {}
    for index, languages in files.rows():
        source = sources[index]
        split = source.split or SPLIT_SPELLINGS.get(normalize_split(source.name or ""))
        file_counts[split, *languages] += 1
        key = (split, file_counts[split, *languages]) if len(languages) == 1 else index
        block_by_file[index] = blocks.setdefault(key, index)
    return block_by_file


def _check_labels(table: pl.DataFrame, sources: Sequence[TableSource]) -> None:
    usable_rows = table.filter(pl.col(DROP_REASON).is_null())
    conflicts = usable_rows.filter(pl.col("label").n_unique().over("item") > 1)
    if conflicts.is_empty():
        return
    rows = conflicts.filter(item=conflicts["item"][0]).filter(pl.col("label").is_first_distinct())
    rows = rows.select(FILE_INDEX, ROW_NUMBER, "language", "label").head(2)
    first_description, second_description = (
        f"{sources[index].path}, row {row} ({language}) is labelled {label}"
        for index, row, language, label in rows.rows()
    )
    raise UserError(
        f"{first_description}, but {second_description}. "
        "They should be translations of one example: correct the label "
        "or the order of the rows."
    )


def _link_by_evidence(table: pl.DataFrame) -> pl.DataFrame:
    """Link rows with equal ids, in each language and split whose labels show translations.

    Rows without ids are tried by their order. Languages are compared with a reference language,
    the largest of those that are not yet linked.
    """
    has_ids = table.select(pl.col(MATCH_ID).is_not_null().any().over(FILE_INDEX).all()).item()
    id_ = pl.col(MATCH_ID) if has_ids else ROW_INDEX.over("language", "split")
    rows = table.with_columns(id=id_).drop_nulls(["language", "id"])
    # Ids that are unique in each language also link rows that are in different splits.
    is_unique = has_ids and rows.n_unique(["language", "id"]) == rows.height
    occurrence = ROW_INDEX.over("language", "split", "id").alias("occurrence")
    scope = [] if is_unique else [pl.col("split"), occurrence]
    rows = rows.with_columns(key=pl.struct("id", *scope)).select(
        *("item", "language", "label"),
        pl.col("split").fill_null(""),
        key=pl.col("item").min().over("key"),
        length=pl.col("text").str.len_chars(),
    )
    reference_items: dict[int, int] = {}
    failure_count = 0
    while rows["language"].n_unique() > 1 and failure_count < MAX_FAILED_REFERENCES:
        language = rows["language"].mode().min()
        reference, rows = rows.filter(language=language), rows.remove(language=language)
        matches = rows.join(reference, on="key", suffix="_reference", maintain_order="left")
        translated_splits = _find_translated_splits(matches, has_ids, table["label"].n_unique())
        links = matches.join(translated_splits, on=["language", "split"])
        reference_items.update(links["item", "item_reference"].iter_rows())
        rows = rows.join(
            translated_splits, on=["language", "split"], how="anti", maintain_order="left"
        )
        failure_count += translated_splits.is_empty()
    return _link_by_key(table, pl.col("item").replace(reference_items).alias("reference"))


def _find_translated_splits(matches: pl.DataFrame, has_ids: bool, label_count: int) -> pl.DataFrame:
    """Each `language` and `split` whose rows are translations of the reference rows they match."""
    label, reference = pl.col("label"), pl.col("label_reference")
    chance_agreements = [
        (label == reference.shift(lag)).mean() for lag in range(1, min(label_count, 10) + 1)
    ]
    evidence = matches.group_by("language", "split").agg(
        agreement=(label == reference).mean(),
        chance=pl.max_horizontal(chance_agreements),
        correlation=pl.corr("length", "length_reference").fill_nan(None),
        is_conclusive=pl.len() >= MIN_CONCLUSIVE_ROWS,
    )
    labels_are_informative = pl.col("is_conclusive") & (pl.col("chance") < MAX_CHANCE_AGREEMENT)
    lengths_agree = (pl.col("correlation") >= MIN_LENGTH_CORRELATION).fill_null(has_ids)
    return evidence.filter(
        pl.col("agreement") >= MIN_LABEL_AGREEMENT,
        labels_are_informative | (lengths_agree & (pl.col("is_conclusive") | has_ids)),
    ).select("language", "split")
