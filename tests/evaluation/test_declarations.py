"""A table's declaration determines its files and its row in the manual."""

import polars as pl

from crosslingo.bundle import get_bundle_directory
from crosslingo.evaluation.reference import PAGE, generate_page
from crosslingo.evaluation.registry import find_table
from crosslingo.evaluation.table import apply_schema

FIRST_RELEASE_TABLES = """
scores summary nli_by_suite acceptability_by_suite comparisons sweeps learning_curves errors paper
method_differences grid grid_mean position position_effect transfer transfer_comparisons
translation_quality translation_checks quality_accuracy quality_correlation distributions
pair_distribution human_validation corpus_statistics duplicates human_agreement human_pairwise
phenomena annotator_gap annotator_gap_variation size_correlation hard_sentences accounts overlap
cost provenance
"""


def test_the_manual_is_up_to_date():
    page = (get_bundle_directory() / PAGE).read_text(encoding="utf-8")
    assert page == generate_page(), "Run `make docs`."


def test_the_full_study_has_the_tables_of_the_first_release_and_lists_all_its_tables(tables):
    assert set(FIRST_RELEASE_TABLES.split()) <= tables.keys()
    assert all(map(find_table, tables))
    listed_table_names = tables["provenance"].filter(item="tables")["value"].item()
    assert listed_table_names.split() == sorted(tables)


def test_undeclared_keys_are_dropped_and_undefined_numbers_are_null():
    schema = pl.Schema({"run": str, "mean": float})
    rows = [{"mean": float("nan"), "other": 1}, {"run": "a", "mean": 1}, {"mean": float("-inf")}]
    assert apply_schema(rows, schema).rows() == [(None, None), ("a", 1.0), (None, None)]
    assert apply_schema([], schema).schema == schema
