"""Items and groups: the translations of one example, and the rows that must share a split."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crosslingo.corpora.keys import compute_example_keys, hash_texts
from crosslingo.corpora.near_duplicates import join_source_texts, link_near_duplicates
from crosslingo.corpora.rows import assign_ids, list_text_columns, number_duplicates
from crosslingo.study.specs.corpora import Grouping


def select_item_rows(rows: pl.DataFrame, source_language: str) -> pl.DataFrame:
    """Select one row for each item, in `source_language` if it has one, in the order of `rows`."""
    if rows["item"].n_unique() == len(rows):
        return rows
    sorted_rows = rows.with_row_index("position").sort(
        pl.col("language").ne_missing(source_language), "language", maintain_order=True
    )
    return sorted_rows.unique("item", keep="first").sort("position").drop("position")


def identify_rows(read_rows: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    """Add the source texts, `id` and `group`, and derive `item` from the text.

    Items and groups depend on content alone, so they can be compared between corpora.
    """
    rows = _add_source_texts(read_rows)
    items = select_item_rows(rows, grouping.source_language)
    example_hashes = hash_texts(compute_example_keys(items, by_first_text=False))
    item_ids = number_duplicates(pl.DataFrame({"item": example_hashes}).cast(pl.String), "item")[
        "item"
    ]
    link_keys = [rows[column] for column in ("item", "group_by") if column in rows.columns]
    if grouping.by_first_text or grouping.drop_overlap:
        link_keys.append(compute_example_keys(rows, grouping.by_first_text))
        item_hashes = hash_texts(compute_example_keys(items, grouping.by_first_text))
    else:
        item_hashes = hash_texts(item_ids)
    item = pl.col("item")
    rows = rows.with_columns(
        item=item.replace_strict(items["item"], item_ids),
        group=item.replace_strict(items["item"], pl.Series(item_hashes))
        .min()
        .over(pl.Series(find_components(link_keys))),
    )
    return assign_ids(rows.drop("group_by", strict=False))


def merge_near_duplicate_groups(
    rows: pl.DataFrame, source_language: str, max_group_size: int
) -> pl.DataFrame:
    """Merge the groups that near-duplicates connect, up to `max_group_size` rows.

    In templated data, chains of near-duplicates connect most rows, and no split separates them. If
    most connected rows are in chains above the limit, `rows` is returned unchanged.
    """
    items = select_item_rows(rows, source_language)
    group_ids, groups = np.unique(rows["group"].to_numpy(), return_inverse=True)
    links = link_near_duplicates(items.select(join_source_texts(items)).to_series())
    edges = tuple(np.searchsorted(group_ids, items["group"].to_numpy())[links])
    graph = coo_array((np.ones(len(edges[0]), dtype=bool), edges), shape=(len(group_ids),) * 2)
    chains = connected_components(graph, directed=False)[1][groups]
    chain_sizes = np.bincount(chains)[chains]
    is_connected = chain_sizes > np.bincount(groups)[groups]
    is_merged = is_connected & (chain_sizes <= max_group_size)
    if 2 * is_merged.sum() < is_connected.sum():
        return rows
    chain_group = pl.min("group").over(pl.Series(chains))
    return rows.with_columns(pl.when(pl.Series(is_merged)).then(chain_group).otherwise("group"))


def find_components(link_keys: Sequence[pl.Series]) -> np.ndarray:
    """Number the sets of rows that are linked, directly or not, by an equal non-null key."""
    row_count = len(link_keys[0])
    row_nodes, key_nodes, node_count = [], [], row_count
    for keys in link_keys:
        row_nodes.append(keys.is_not_null().arg_true().to_numpy())
        key_nodes.append(keys.drop_nulls().rank("dense").to_numpy() - 1 + node_count)
        node_count += keys.n_unique()
    edges = np.concatenate(row_nodes), np.concatenate(key_nodes)
    graph = coo_array((np.ones(len(edges[0]), dtype=bool), edges), shape=(node_count, node_count))
    return connected_components(graph, directed=False)[1][:row_count]


def _add_source_texts(rows: pl.DataFrame) -> pl.DataFrame:
    def fill_column(name: str, default: str) -> pl.Expr:
        return pl.coalesce(*[name] * (name in rows.columns), default).alias(name)

    return rows.with_columns(
        column
        for side in list_text_columns(rows)
        for column in (
            fill_column(side.source_text, side.text),
            fill_column(side.language, "language"),
        )
    )
