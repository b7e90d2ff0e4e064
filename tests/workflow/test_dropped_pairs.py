"""Rows with a failed translation or a placeholder are dropped and counted."""

import polars as pl
import pytest
import yaml

from crosslingo.errors import UserError

STUDY = """
name: dropped
nli:
  source: {train: train.tsv, matched: matched.tsv}
  gold: gold.tsv
  translators: [fake]
  corpora:
    mixed: {languages: [de, fr]}
catalog:
  translators:
    fake: {engine: translate-shell, requests_per_minute: 1000000}
"""


def test_failed_pairs_and_placeholders_are_dropped_and_counted(new_project):
    program = new_project.directory / "bin/trans"
    # It returns the hypotheses of contradictions untranslated.
    copy_command = 'case "$text" in never*) echo "$text"; exit;; esac\nfor word'
    program.write_text(program.read_text().replace("for word", copy_command))
    gold_rows = pl.read_csv(new_project.directory / "gold.tsv", separator="\t")
    gold_rows[30, "hypothesis"] = "NS"
    gold_rows.write_csv(new_project.directory / "gold.tsv", separator="\t")

    row_counts, plan = new_project.make_tables(STUDY)["accounts"], new_project.plan_study().plan
    for artifact in plan.sections["nli"].corpora["mixed"].splits.values():
        rows = new_project.store.scan_table(artifact).collect()
        assert set(rows["label"]) == {"entailment", "neutral"}
        assert {*rows["language"], *rows["pair_language"]} == {"de", "fr"}
    # A third of the 180 training and 60 matched pairs.
    assert row_counts.filter(reason="a translation failed its checks")["rows"].sum() == 80
    (grid_id,) = plan.list_results("grid")
    cells = pl.read_parquet(new_project.store.root / grid_id / "grid.parquet")
    assert len(cells) == 23 * 9
    assert "NS" not in cells["text_pair"]
    assert row_counts.filter(reason="a placeholder instead of a translation")["rows"].to_list() == [
        3
    ]


def test_split_with_all_pairs_dropped_raises_user_error(new_project):
    (new_project.directory / "bin/trans").write_text(
        "#!/bin/sh\necho Immer wieder ein und derselbe Satz.\n"
    )
    study = yaml.safe_load(STUDY)
    study["nli"]["corpora"] = {"german": {"languages": ["de"]}}
    with pytest.raises(UserError, match=r"No train row is left .* got the same translation"):
        new_project.make_results(yaml.safe_dump(study))
