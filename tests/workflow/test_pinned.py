"""Stored results must stay valid. These snapshot values detect changes, not incorrect output.

If a stage's output changes intentionally, bump its `version` in study/specs/ and update them. If
only an id changes, users' stores would be recomputed needlessly: fix the spec instead. The tests
of translation/ and models/ pin translating, converting, training and predicting.
"""

import hashlib
from collections import defaultdict

import polars as pl
import pytest

from crosslingo.errors import UserError
from crosslingo.store.stages import STAGES
from crosslingo.study.specs.base import StoredModel

STUDY = """
name: pinned
catalog:
  translators:
    table: {engine: table, path: gold.tsv, languages: [de, fr]}
nli:
  source: {train: matched.tsv, matched: train.tsv, mismatched: gold.tsv}
  gold: gold.tsv
  max_rows: {train: 40, matched: 50, mismatched: 6, gold: 9}
  translators: [table]
  corpora:
    mixed: {languages: [en, de, fr]}
    no-de: {from: mixed, hold_out: de}
acceptability:
  corpus: judged.tsv
  out_of_domain: other.tsv
  folds: 2
  corpora:
    small: {from: in-domain, train_size: 10}
    both: {concat: [in-domain, small]}
"""
MODEL_STUDY = """
name: pinned
nli:
  source: a/b
  max_rows: {train: 90000, matched: 9}
  translators: t5-small
  checkpoints: c/d
  corpora:
    x: {languages: [de]}
    y: {languages: [en, de], pairing: same, train_from: e/f}
  runs: [{encoder: mbert, train_on: x}]
"""
# By stage: a hash of its results' ids, and one of their tables.
PINNED_STAGES = {
    "read": ("41419dd3", "2bb46fdf"),
    "split": ("88bdb6ae", "b845d7e8"),
    "decontaminate": ("51449075", "3073cbac"),
    "translate": ("1e0f14b8", "805c32da"),
    "corpus": ("6b6c3dcf", "e3535eb4"),
    "derive": ("33380db9", "c2320377"),
    "grid": ("737e5f07", "94b69ade"),
    "quality": ("f3b6a618", "b611754e"),
    "control": ("075c26dd", "51d51edf"),
    "folds": ("323d106b", "509cbaaa"),
    "sample": ("0cfd2028", "cde63586"),
    "concat": ("8a3b4a11", "509cbaaa"),
    "halves": ("d7b1a9aa", "50379bb0"),
}
PINNED_IDS = {
    "download": "32c5aeba03e22333",
    "convert": "72f86bdad88a8195",
    "sentences": "64190a2c409cd714",
    "translate": "277aa7fa3d87cf97",
    "interleave": "cf0189275ce1a37e",
    "train": "38e14914051c1b36",
    "adopt": "6ed4d9d7c9e5f7d5",
    "predict": "b103dc1d2b08a755",
}


def test_ids_and_outputs_are_unchanged(new_project, monkeypatch):
    monkeypatch.setattr("crosslingo.jobs.translation.MAX_TOLERATED_FAILURES", 1000)
    hashes = defaultdict(lambda: (hashlib.sha256(), hashlib.sha256()))
    for result_id in new_project.make_results(STUDY).list_results(*STAGES):
        stage = result_id.partition("/")[0]
        id_hash, table_hash = hashes[stage]
        id_hash.update(result_id.encode())
        for path in sorted((new_project.store.root / result_id).glob("*.parquet")):
            # Probabilities differ in their last digits between processors.
            table_hash.update(repr(pl.read_parquet(path).drop("^p_.*$").rows()).encode())
        for score in new_project.store.read_manifest(result_id).metadata.get("scores", ()):
            table_hash.update(f"{score['n']} {score['bleu']:.3f} {score['chrf']:.3f}".encode())
    actual = {stage: tuple(value.hexdigest()[:8] for value in hashes[stage]) for stage in hashes}
    assert actual == PINNED_STAGES


def test_ids_of_expensive_results_are_unchanged(new_project):
    new_project.study_path.write_text(MODEL_STUDY)
    stages = (
        "download",
        "convert",
        "sentences",
        "translate",
        "interleave",
        "train",
        "adopt",
        "predict",
    )
    plan = new_project.plan_study().plan
    assert {stage: plan.list_results(stage)[-1][-16:] for stage in stages} == PINNED_IDS


def test_every_stored_field_declares_its_key():
    models = [StoredModel]
    for model in models:
        models += model.__subclasses__()
        assert [name for name, field in model.model_fields.items() if not field.alias] == [], model
    assert len(models) > len(STAGES)


def test_high_translation_failure_rate_raises_user_error(new_project):
    with pytest.raises(
        UserError, match=r"table translator failed on \d+ of \d+ sentences into `de`"
    ):
        new_project.make_results(STUDY)
