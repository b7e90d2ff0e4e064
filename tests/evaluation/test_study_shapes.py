"""Edge-case study configurations, from input files to result tables."""

import polars as pl
import pytest
from projects import Project, create_pairs, sample_sentences

from crosslingo.corpora.statistics import index_slices
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.tables.annotators import compute_human_agreement
from crosslingo.evaluation.tables.corpus_statistics import compute_duplicates

ENGLISH_STUDY = "name: x\nnli: {corpora: {english: {languages: [en]}}, %s}"


def test_dev_and_test_pairs_are_excluded_from_training(empty_project):
    split_tables = [
        pl.read_csv(empty_project.directory / f"{name}.tsv", separator="\t")
        for name in ("train", "matched")
    ]
    pl.concat(split_tables).write_csv(empty_project.directory / "all.csv")
    tables = empty_project.make_tables(
        ENGLISH_STUDY % "source: {train: all.csv, matched: matched.tsv}"
    )
    assert (
        tables["accounts"].filter(data="corpus english: train", event="used")["rows"].item() == 180
    )
    assert set(tables["overlap"]["same_example"]) == {0}
    tables_with_overlap = empty_project.make_tables(
        ENGLISH_STUDY % "source: {train: all.csv, matched: matched.tsv}, overlap: keep"
    )
    assert tables_with_overlap["overlap"]["same_example"].to_list() == [42, 18]


def test_gold_items_used_for_epoch_selection_are_not_scored(empty_project):
    tables = empty_project.make_tables(
        ENGLISH_STUDY % "source: {train: train.tsv, matched: gold.tsv}, gold: gold.tsv"
    )
    sizes = tables["by_language"].filter(run="majority/english", language="en")["corpus", "n"]
    assert sizes.rows() == [("english", 9), ("gold", 9)]


def test_pretranslated_rows_are_excluded_from_suites_and_use_source_classes(
    empty_project,
):
    leaked_pairs = create_pairs(
        sample_sentences(200, seed=0)[88:92]
    )  # Four of mismatched's twelve premises.
    leaked_pairs.with_columns(language=pl.lit("en")).write_csv(
        empty_project.directory / "given.csv"
    )
    tables = empty_project.make_tables(
        """
        name: x
        nli:
          source:
            train: train.tsv
            matched: matched.tsv
            mismatched: mismatched.tsv
            labels: {neutral: not_entailment, contradiction: not_entailment}
          corpora: {given: {languages: [en], pairing: same, train_from: given.csv}}
        """
    )
    assert set(tables["summary"].filter(suite="mismatched")["n"]) == {24}
    labels = tables["distributions"].filter(split="train", by="label")
    assert dict(labels.select("value", "count").rows()) == {"entailment": 4, "not_entailment": 8}


def test_non_english_source_and_table_with_missing_translations(empty_project):
    split_tables = [
        pl.read_csv(empty_project.directory / f"{name}.tsv", separator="\t")
        for name in ("train", "matched")
    ]
    texts = (
        pl.concat(
            split_table[side].alias("de")
            for split_table in split_tables
            for side in ("premise", "hypothesis")
        )
        .unique()
        .sort()
    )
    table = texts.to_frame().with_columns(fr="en français : " + pl.col("de"), sw=pl.lit(None, str))
    table[0, "sw"] = "paka anamwona mbwa huyo"
    table.write_csv(empty_project.directory / "table.csv")
    tables = empty_project.make_tables(
        """
        name: x
        catalog: {translators: {mine: {engine: table, path: table.csv, languages: [fr]}}}
        nli:
          source: {train: train.tsv, matched: matched.tsv}
          source_language: de
          parallel: table.csv
          translators: [mine]
          corpora: {all: {languages: [de, fr], pairing: all}}
        """
    )
    train = tables["pair_distribution"].filter(split="train")
    assert train.select("premise_language", "count").rows() == [("de", 180), ("fr", 180)]
    assert tables["translation_quality"]["bleu"].item() == pytest.approx(100)


def test_sentences_without_a_category_are_a_slice_too(empty_project):
    corpus = pl.read_csv(empty_project.directory / "judged.tsv", separator="\t")
    corpus.with_columns(category=pl.when(pl.col("label") == 0).then(pl.lit("error"))).write_csv(
        empty_project.directory / "errors.csv"
    )
    tables = empty_project.make_tables("name: x\nacceptability: {corpus: errors.csv}")
    slices = tables["phenomena"].filter(by="category", run="majority")
    assert slices.select("value", "mcc", "accuracy").rows() == [
        ("(none)", None, 1.0),
        ("error", None, 0.0),
    ]


def test_model_diverging_in_first_epoch_has_rows_but_no_score(empty_project):
    run = "{encoder: ./encoder, train_on: english, epochs: 1, learning_rate: 1e30}"
    tables = empty_project.make_tables(
        ENGLISH_STUDY % f"source: {{train: train.tsv, matched: matched.tsv}}, runs: [{run}]"
    )
    diverged_scores = tables["scores"].filter(run="encoder/english")
    assert diverged_scores.select("suite", "value", "status").rows() == [
        ("dev", None, "diverged"),
        ("test", None, "diverged"),
    ]
    assert tables["summary"].filter(run="encoder/english").select("seeds", "failed").row(0) == (
        0,
        1,
    )
    assert "encoder/english (failed)" in tables["nli_by_suite"]["run"]


def test_phenomena_cover_only_the_rows_that_were_annotated(empty_project):
    corpus = pl.read_csv(empty_project.directory / "judged.tsv", separator="\t").with_row_index(
        "id"
    )
    corpus["id", "sentence", "label"].write_csv(empty_project.directory / "plain.csv")
    corpus["id", "category"].head(40).write_csv(empty_project.directory / "phenomena.csv")
    tables = empty_project.make_tables(
        "name: x\nacceptability: {corpus: {path: plain.csv, extra_columns: phenomena.csv}}"
    )
    slices = tables["phenomena"].filter(by="category", run="majority")
    assert slices["value", "n"].rows() == [(category, 10) for category in "0123"]


def test_a_sentence_counts_in_each_of_its_categories():
    rows = pl.DataFrame({"categories": [["10", "2"], ["2"], [], None]})
    slices = index_slices(rows, "category", {"2": "Two"})
    expected = [("2 Two", [0, 1]), ("10", [0]), ("(none)", [2])]
    assert [(name, list(indices)) for name, indices in slices.items()] == expected


def test_escola_has_its_published_agreement_and_duplicates(real_data, tmp_path):
    project = Project(tmp_path)
    study = f"name: x\nhub_mirror: {real_data / 'hub'}\nacceptability: {{corpus: nbel/EsCoLA}}"
    evaluation = Evaluation(project.make_results(study, until="folds"), project.store)
    rows = compute_human_agreement(evaluation).rows_by_key("annotator", named=True, unique=True)
    assert [round(rows[name]["mcc"], 3) for name in "123"] == [0.817, 0.561, 0.781]
    assert round(rows["mean"]["kappa"], 3) == 0.719
    assert rows["majority"]["disagreements"] == 791
    duplicates = compute_duplicates(evaluation)
    assert (len(duplicates), duplicates["conflicting"].sum()) == (42, 7)
