"""Shards partition a corpus's sentences, and each reads only its partition."""

import shutil

import polars as pl
import pytest

from crosslingo.corpora.language_assignment import (
    assign_languages,
    get_split_pairing,
    list_requests,
)
from crosslingo.jobs.job import Job
from crosslingo.jobs.run import make_result
from crosslingo.jobs.sentences import read_shard

STUDY = """
name: shards
nli:
  source: {train: train.tsv, matched: matched.tsv}
  translators: [t5-small]
  corpora:
    x: {languages: [en, de, fr, ro], pairing: PAIRING}
"""


@pytest.mark.parametrize("pairing", ["all", "mixed"])
def test_shards_partition_the_sentences_without_reading_the_rows(new_project, monkeypatch, pairing):
    monkeypatch.setattr("crosslingo.study.planning.translation.SENTENCES_PER_SHARD", 40)
    monkeypatch.chdir(new_project.directory)
    new_project.study_path.write_text(STUDY.replace("PAIRING", pairing))
    specs, store = new_project.plan_study().specs.values(), new_project.store
    for spec in specs:
        if spec.stage in ("read", "split", "sentences"):
            make_result(store, spec, 1)
    shards = [spec for spec in specs if spec.stage == "translate" and "train" in spec.origin.splits]
    assignment, job = shards[0].origin, Job(store, store.root, 1)
    assigned_tables = [
        assign_languages(
            job.read_table(rows), assignment.languages, get_split_pairing(pairing, split), 0
        )
        for split, rows in assignment.splits.items()
    ]
    expected = pl.concat(map(list_requests, assigned_tables)).remove(language="en")
    shutil.rmtree(store.root / "split")

    tables = [read_shard(shard, job) for shard in shards]
    assert len(tables) > 3
    assert max(map(len, tables)) - min(map(len, tables)) <= 1
    assert pl.concat(tables).equals(expected.unique().sort("language", "source"))
