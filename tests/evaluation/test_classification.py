"""Scores for any labels and languages. The controls suffice, so no encoder is trained."""

import random

import numpy as np
import polars as pl
import pytest
from projects import Project
from scored_studies import (
    compute_expected_score,
    read_predictions,
    replace_predictions,
    score_study,
)

TOPICS = ["politics", "science", "sports", "travel"]
TEST_SIZES = {"de": 40, "sw": 25, "yo": 60}
STUDY = """
name: topics
classification:
  metric: macro_f1
  corpora:
    news: {train: train.tsv, dev: dev.tsv, test: test.tsv}
    curve: {from: news, filter_languages: [de], train_size: [8, 24]}
    yoruba: {from: news, filter_languages: [yo], train_size: [4, 12]}
    swahili: {from: news, filter_languages: [sw]}
    few: {concat: [swahili, yoruba-4]}
    more: {concat: [swahili, yoruba-12]}
    folded: {path: other.tsv, folds: 3}
"""
RUN = "char-ngram/news"


def create_rows(sizes, seed):
    """A text contains its label with probability 0.7, and a random label otherwise."""
    rng = random.Random(seed)
    return pl.DataFrame(
        {"text": f"{cue} {language} {rng.getrandbits(40):x}", "label": topic, "language": language}
        for language, size in sizes.items()
        for topic in rng.choices(TOPICS, [4, 3, 2, 1], k=size)
        for cue in [topic if rng.random() < 0.7 else rng.choice(TOPICS)]
    )


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("classification"))
    sizes = dict.fromkeys(["train", "dev", "other"], dict.fromkeys(TEST_SIZES, 50))
    for seed, (name, counts) in enumerate((sizes | {"test": TEST_SIZES}).items()):
        create_rows(counts, seed).write_csv(project.directory / f"{name}.tsv", separator="\t")
    project.make_results(STUDY)
    return project


@pytest.fixture(scope="module")
def tables(finished_project):
    return score_study(finished_project)


def check_language_scores(project, tables):
    (rows,) = read_predictions(project, "classification", RUN, "news", "test")
    for metric in ("macro_f1", "accuracy", "mcc"):
        filters = {"run": RUN, "corpus": "news", "metric": metric}
        expected = {
            language: compute_expected_score(metric, rows.filter(language=language))
            for language in TEST_SIZES
        }
        by_language = tables["by_language"].filter(**filters)
        assert dict(by_language["language", "mean"].rows()) == pytest.approx(expected)
        assert dict(by_language["language", "n"].rows()) == TEST_SIZES
        average = tables["same_language_average"].filter(**filters).row(0, named=True)
        assert average["mean"] == pytest.approx(np.mean([*expected.values()]))
        assert average["low"] < average["mean"] < average["high"]
        overall_score = tables["summary"].filter(**filters)["mean"].item()
        assert overall_score == pytest.approx(compute_expected_score(metric, rows))


def test_each_language_is_scored_on_all_its_rows(finished_project, tables):
    check_language_scores(finished_project, tables)
    assert not {"grid", "grid_mean", "pair_distribution", "phenomena"} & tables.keys()


def test_predictions_join_by_id_and_null_counts_as_incorrect(project, tables):
    is_answered = pl.col("text").str.contains("[0-9]$")
    replace_predictions(
        project,
        RUN,
        lambda rows: rows.with_columns(predicted=pl.when(is_answered).then("label")).reverse(),
    )
    updated_tables = score_study(project)
    check_language_scores(project, updated_tables)
    test_rows = pl.read_csv(project.directory / "test.tsv", separator="\t")
    accuracy = (
        updated_tables["summary"].filter(run=RUN, corpus="news", metric="accuracy")["mean"].item()
    )
    assert 0 < accuracy == pytest.approx(test_rows.select(is_answered.mean()).item())


def test_folds_are_averaged_on_another_corpus_and_pooled_on_their_own(finished_project, tables):
    run = "char-ngram/folded"
    means = dict(tables["summary"].filter(run=run, metric="macro_f1")["corpus", "mean"].rows())
    (rows,) = read_predictions(finished_project, "classification", run, "news", "test")
    fold_scores = [compute_expected_score("macro_f1", fold) for fold in rows.partition_by("fold")]
    assert len(fold_scores) == 3 and means["news"] == pytest.approx(np.mean(fold_scores))
    (rows,) = read_predictions(finished_project, "classification", run, "folded", "test")
    assert len(rows) == 150
    assert means["folded"] == pytest.approx(compute_expected_score("macro_f1", rows))


def test_size_curves_include_samples_and_their_concatenations(finished_project, tables):
    points = tables["size_curves"].filter(system="char-ngram", corpus="news")
    assert sorted(points["family", "size"].rows()) == [
        *(("curve", 8), ("curve", 24)),
        *(("swahili + yoruba", 4), ("swahili + yoruba", 12)),
        *(("yoruba", 4), ("yoruba", 12)),
    ]
    for run, mean in points["run", "mean"].rows():
        (rows,) = read_predictions(finished_project, "classification", run, "news", "test")
        assert mean == pytest.approx(compute_expected_score("macro_f1", rows))


def test_metadata_tables_describe_tasks_corpora_and_languages(tables):
    task = tables["tasks"].row(0, named=True)
    assert (task["metric"], task["labels"], task["languages"]) == ("macro_f1", ", ".join(TOPICS), 3)
    corpora = tables["corpora"]["corpus", "splitting", "train_rows", "test_rows", "languages"]
    assert corpora.filter(corpus="news").row(0)[1:] == ("predefined", 150, 125, "de sw yo")
    assert corpora.filter(corpus="curve-8").row(0)[1:] == ("predefined", 8, 40, "de")
    assert corpora.filter(corpus="folded").row(0)[1] == "cross-validated"
    assert tables["languages"]["name"].to_list() == ["German", "Swahili", "Yoruba"]


def test_gold_without_the_source_language_and_of_unequal_sizes(empty_project):
    gold = pl.read_csv(empty_project.directory / "gold.tsv", separator="\t")
    is_kept = (pl.col("language") == "de") | ((pl.col("language") == "fr") & (pl.col("pairID") < 9))
    gold.filter(is_kept).write_csv(empty_project.directory / "gold.tsv", separator="\t")
    tables = empty_project.make_tables(
        """
        name: x
        nli:
          source: {train: train.tsv, matched: matched.tsv}
          gold: gold.tsv
          corpora: {english: {languages: [en]}}
        """
    )
    by_language = tables["by_language"].filter(run="majority/english", corpus="gold")
    assert by_language["language", "n"].rows() == [("de", 24), ("fr", 9)]
    cells = tables["grid_mean"].filter(run="majority/english", by="language")
    assert cells["n"].to_list() == [24, 9, 9, 9]


def test_a_corpus_is_named_by_its_files_without_their_private_directories(tmp_path):
    for split in ("train", "test"):
        (tmp_path / "topics/de").mkdir(parents=True, exist_ok=True)
        create_rows({"de": 40}, split).write_csv(tmp_path / f"topics/de/{split}.csv")
    path = tmp_path / "topics/{language}/{split}.csv"
    tables = Project(tmp_path).make_tables(f"name: x\nclassification: {{corpus: '{path}'}}")
    assert tables["corpora"]["origin"].item() == "topics/{language}/{split}.csv"
