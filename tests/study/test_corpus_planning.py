"""Expansion of a study file into corpora, splits and test sets."""

from itertools import product
from pathlib import Path

import pytest

from crosslingo.errors import UserError

STUDY = """
name: topics
classification:
  corpora:
    sib: "sib/{language}/{split}.tsv"
    english: {from: sib, filter_languages: en}
"""


@pytest.fixture(autouse=True)
def write_language_files(tmp_path):
    languages = ("eng_Latn", "yor_Latn", "zho_Hans", "zho_Hant")
    for language, split in product(languages, ("train", "valid", "Test", "notes")):
        (directory := tmp_path / "sib" / language).mkdir(parents=True, exist_ok=True)
        (directory / f"{split}.tsv").write_text(f"{language} {split}")


def list_scored_corpora(plan):
    """Map each fine-tuned run to the corpora that score it."""
    return {
        system.run: sorted(
            {
                evaluation_set.corpus
                for evaluation_set in system.evaluation_sets
                if evaluation_set.suite == "test"
            }
        )
        for system in plan.systems
        if system.trained_model
    }


def test_path_template_gives_each_file_its_language_and_split(plan_text):
    planned_study = plan_text(STUDY)
    (read_id,) = planned_study.plan.list_results("read")
    sources = {(source.language, source.split) for source in planned_study.specs[read_id].sources}
    assert sources == set(product(("en", "yo", "zh", "zh-TW"), ("train", "dev", "test")))


def test_directory_that_is_no_language_raises_unless_it_is_filtered_out(plan_text, tmp_path):
    (tmp_path / "sib/eng_Latn").copy(tmp_path / "sib/old_backup")
    with pytest.raises(UserError, match="unknown language `old_backup`"):
        plan_text(STUDY)
    plan_text(
        STUDY.replace(
            '"sib/{language}/{split}.tsv"',
            '{path: "sib/{language}/{split}.tsv", filter_languages: [en, yo]}',
        )
    )


def test_hub_config_template_downloads_each_language(plan_text):
    corpus = "{path: a/b, config: '{language}', filter_languages: [eng_Latn, yor_Latn]}"
    planned_study = plan_text(STUDY.replace('"sib/{language}/{split}.tsv"', corpus))
    configs = [
        planned_study.specs[result_id].config
        for result_id in planned_study.plan.list_results("download")
    ]
    assert configs == ["eng_Latn", "yor_Latn"]
    assert planned_study.plan.sections["classification"].corpora["sib"].languages == ("en", "yo")


def test_per_language_trains_on_each_language(plan_text):
    entries = "    each: {from: sib, per_language: true}\n"
    runs = "  runs: [{encoder: minilm, train_on: each, evaluate_on: sib}]"
    expected = {f"minilm/each-{code}": ["sib"] for code in ("en", "yo", "zh", "zh-TW")}
    assert list_scored_corpora(plan_text(STUDY + entries + runs).plan) == expected


def test_concat_with_a_curve_is_a_curve_with_one_test_set(plan_text):
    entries = """\
    few-shot: {concat: [english, yoruba]}
    yoruba: {from: sib, filter_languages: yo, train_size: [4, 16]}
    curve: {from: english, train_size: [5, 10]}
  runs: [{encoder: minilm, train_on: [few-shot, curve-5]}]
"""
    plan = plan_text(STUDY + entries).plan
    corpora, test_names = (
        plan.sections["classification"].corpora,
        ["english", "few-shot", "sib", "yoruba"],
    )
    assert list_scored_corpora(plan) == dict.fromkeys(
        ["minilm/few-shot-4", "minilm/few-shot-16", "minilm/curve-5"], test_names
    )
    assert (corpora["few-shot-4"].parents, corpora["few-shot-4"].train_size) == (
        ("english", "yoruba-4"),
        4,
    )
    assert corpora["few-shot-4"].splits["test"] == corpora["few-shot-16"].splits["test"]


@pytest.mark.parametrize(
    ("marks", "settings", "expected_fold_count"),
    [
        (("Train", "validation", "TEST"), "", None),
        (("train", "test"), "", None),
        (("train", "dev", "test"), ", folds: 3", 3),
        (("train", "dev"), "", 5),
        (("test",), "", 5),
        (("",), "", 5),
    ],
)
def test_predefined_split_is_used_unless_folds_are_needed(
    plan_text, marks, settings, expected_fold_count
):
    rows = [f"Sentence {mark} {label}.\t{label}\t{mark}" for mark in marks for label in (0, 1)]
    Path("corpus.tsv").write_text("\n".join(["sentence\tlabel\tsplit", *rows, "Hidden.\t\ttest"]))
    plan = plan_text(f"name: x\nacceptability: {{corpus: corpus.tsv{settings}}}").plan
    assert plan.sections["acceptability"].corpora["in-domain"].fold_count == expected_fold_count


def test_concat_keeps_the_folds_of_a_cross_validated_corpus(plan_text):
    entries = """\
    folded: {path: sib/yor_Latn/train.tsv, folds: 2}
    both: {concat: [english, folded]}
  runs: [{encoder: minilm, train_on: both, evaluate_on: [folded, english]}]
"""
    systems = [system for system in plan_text(STUDY + entries).plan.systems if system.trained_model]
    assert [system.fold for system in systems] == [1, 2]
    assert [
        (
            evaluation_set.corpus,
            evaluation_set.request.rows.file_name,
            evaluation_set.request.selection,
            evaluation_set.fold_aggregation,
        )
        for evaluation_set in systems[1].evaluation_sets[1:]
    ] == [
        ("english", "test.parquet", "dev", "average"),
        ("folded", "2-test.parquet", "dev", "pool"),
        ("folded", "2-dev.parquet", "test", "pool"),
    ]


def test_another_test_corpus_changes_no_model_id(plan_text):
    runs = "  runs: [{encoder: minilm, train_on: english}]"
    original_plan = plan_text(STUDY + runs).plan
    extended_plan = plan_text(f"{STUDY}    other: {{test: sib/yor_Latn/notes.tsv}}\n{runs}").plan
    assert extended_plan.list_results("train") == original_plan.list_results("train")
    assert extended_plan.list_results("predict") != original_plan.list_results("predict")


def test_sample_limits_every_split_under_another_name(plan_text):
    planned_study = plan_text(STUDY, sample=50)
    (split_id,) = planned_study.plan.list_results("split")
    assert planned_study.plan.study.name == "topics-sample"
    assert planned_study.specs[split_id].max_rows == {"train": 50, "dev": 50, "test": 50}
