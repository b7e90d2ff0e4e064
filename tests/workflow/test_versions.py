"""Incrementing a stage's version invalidates its results and their descendants."""

import pytest

from crosslingo.store.caches import get_trained_cache_id
from crosslingo.store.fingerprints import hash_settings
from crosslingo.store.stages import STAGES
from crosslingo.study.planning import translation as translation_planning
from crosslingo.study.specs.base import ArtifactRef

STUDY = """
name: versions
nli:
  source: {train: train.tsv, matched: matched.tsv, mismatched: mismatched.tsv}
  gold: gold.tsv
  translators: [t5-small]
  checkpoints: ./encoder
  corpora:
    mixed: {languages: [en, de, fr]}
    no-de: {from: mixed, hold_out: de}
    english: {languages: [en]}
  runs: [{encoder: ./encoder, train_on: [no-de, english]}]
acceptability: {corpus: judged.tsv, out_of_domain: other.tsv, folds: 2}
"""


def plan_specs(project):
    project.study_path.write_text(STUDY)
    return project.plan_study().specs


def increment_version(monkeypatch, stage):
    spec_type = STAGES[stage].spec_type
    monkeypatch.setattr(spec_type, "version", spec_type.version + 1)


def list_reuse_keys(specs, stage):
    """Return the cache keys by which `stage` reuses results stored under another id."""
    get_key = {
        "translate": lambda spec: spec.translator.cache_id,
        "train": hash_settings,
        "predict": lambda spec: get_trained_cache_id(ArtifactRef(result_id="train/x-0"), {}),
    }[stage]
    return {get_key(spec) for spec in specs.values() if spec.stage == stage}


def list_descendants(specs, stage):
    descendants = set()
    for result_id, spec in specs.items():  # In topological order.
        if spec.stage == stage or descendants.intersection(spec.dependencies):
            descendants.add(result_id)
    return descendants


def test_version_increment_changes_only_descendant_ids(new_project, monkeypatch):
    specs = plan_specs(new_project)
    stages = {spec.stage for spec in specs.values()}
    assert stages >= {"translate", "corpus", "quality", "train", "predict"}
    for stage in stages:
        with monkeypatch.context() as patch:
            increment_version(patch, stage)
            changed_ids = specs.keys() - plan_specs(new_project).keys()
        assert changed_ids == list_descendants(specs, stage), stage


@pytest.mark.parametrize("stage", ["translate", "train", "predict"])
def test_version_increment_invalidates_reuse_keys(new_project, monkeypatch, stage):
    keys = list_reuse_keys(plan_specs(new_project), stage)
    increment_version(monkeypatch, stage)
    assert keys
    assert keys.isdisjoint(list_reuse_keys(plan_specs(new_project), stage))


def test_new_checks_refresh_translated_corpora_and_keep_the_cache(new_project, monkeypatch):
    original_specs = plan_specs(new_project)
    version = translation_planning.CHECKS_VERSION + 1
    monkeypatch.setattr(translation_planning, "CHECKS_VERSION", version)
    updated_specs = plan_specs(new_project)
    assert original_specs.keys() - updated_specs.keys() == list_descendants(
        original_specs, "translate"
    )
    assert list_reuse_keys(original_specs, "translate") == list_reuse_keys(
        updated_specs, "translate"
    )
