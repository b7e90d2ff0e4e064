"""The tables of a study that has every optional feature."""

import numpy as np
import polars as pl
import pytest
import torch
from scored_studies import compute_expected_score, read_predictions, score_study
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from crosslingo.evaluation.data_files import write_folds

HYPOTHESIS_ONLY_RUN = "encoder+hypothesis-only/mixed"


def test_every_score_equals_scikit_learns(finished_project, tables):
    scores = tables["scores"].remove(pl.col("run").str.contains("[", literal=True))
    assert scores["suite"].n_unique() == 4
    for score in scores.iter_rows(named=True):
        keys = (score[key] for key in ("task", "run", "corpus", "suite"))
        rows = read_predictions(finished_project, *keys)[score["seed"] or 0]
        if score["fold"] not in (None, "pooled"):
            rows = rows.filter(fold=int(score["fold"]))
        assert score["value"] == pytest.approx(compute_expected_score(score["metric"], rows))
        assert score["n"] == len(rows)
        assert score["low"] <= score["value"] <= score["high"]


def test_gold_is_the_mean_of_all_cells_and_the_average_is_that_of_the_diagonal(
    finished_project, tables
):
    (rows,) = read_predictions(finished_project, "nli", "published", "gold", "gold")
    cells = rows.partition_by("premise_language", "hypothesis_language", as_dict=True)
    expected = {pair: compute_expected_score("accuracy", cell) for pair, cell in cells.items()}
    diagonal = {
        premise_language: value
        for (premise_language, hypothesis_language), value in expected.items()
        if premise_language == hypothesis_language
    }
    assert np.mean([*diagonal.values()]) != pytest.approx(np.mean([*expected.values()]))

    grid = tables["grid"].filter(run="published")
    cell_rows = grid["premise_language", "hypothesis_language", "accuracy"].rows()
    assert {row[:2]: row[2] for row in cell_rows} == pytest.approx(expected)
    by_language = tables["by_language"].filter(run="published", corpus="gold")
    assert dict(by_language["language", "mean"].rows()) == pytest.approx(diagonal)
    transfer = tables["transfer"].filter(run="published")
    assert dict(transfer["language", "accuracy"].rows()) == pytest.approx(diagonal)
    means = tables["nli_by_suite"].filter(run="published").row(0, named=True)
    assert means["gold"] == pytest.approx(np.mean([*expected.values()]))
    assert means["gold same-language average"] == pytest.approx(np.mean([*diagonal.values()]))


def test_scripts_pool_the_cells_of_their_languages(finished_project, tables):
    (rows,) = read_predictions(finished_project, "nli", "published", "gold", "gold")
    rows = rows.filter(pl.col("hypothesis_language") != "ru", premise_language="ru")
    cell = tables["grid_mean"].filter(run="published", premise="Cyrillic", hypothesis="Latin")
    expected = pytest.approx(compute_expected_score("accuracy", rows))
    assert cell["accuracy", "n"].rows() == [(expected, 72)]


def test_exposure_follows_the_training_rows(tables):
    exposures = tables["transfer"].filter(run="encoder/no-de")["language", "exposure"]
    expected = {"de": "held out", "en": "trained", "fr": "trained", "ru": "unseen"}
    assert dict(exposures.rows()) == expected


def test_a_checkpoint_scores_as_in_transformers(finished_project, tables):
    (rows,) = read_predictions(finished_project, "nli", "published", "mixed", "test")
    tokenizer = AutoTokenizer.from_pretrained(finished_project.directory / "published")
    model = AutoModelForSequenceClassification.from_pretrained(tokenizer.name_or_path)
    texts = (rows[column].to_list() for column in ("premise", "hypothesis"))
    with torch.no_grad():
        expected = model(**tokenizer(*texts, padding=True, return_tensors="pt")).logits.softmax(1)
    labels = [model.config.id2label[index] for index in range(3)]
    probabilities = rows.select(f"p_{label}" for label in labels).to_numpy()
    tolerance = 3e-3 if torch.cpu._is_avx512_bf16_supported() else 1e-4
    assert probabilities == pytest.approx(expected.numpy(), abs=tolerance)
    assert set(tables["summary"].filter(run="published")["kind"]) == {"checkpoint"}


def test_a_hypothesis_only_run_is_a_control(tables):
    assert set(tables["summary"].filter(run=HYPOTHESIS_ONLY_RUN)["kind"]) == {"control"}
    assert HYPOTHESIS_ONLY_RUN not in tables["transfer_comparisons"]["run_b"]
    assert HYPOTHESIS_ONLY_RUN in tables["grid"]["run"]


def test_cross_validation_tests_every_sentence_once(finished_project, tables):
    for rows in read_predictions(finished_project, "acceptability", "encoder", "in-domain", "test"):
        assert len(rows) == rows["id"].n_unique() == 241
    corpus = tables["corpora"].filter(corpus="in-domain")
    assert corpus["splitting", "folds", "test_rows"].rows() == [("cross-validated", 2, 241)]


def test_the_folds_file_has_a_row_for_each_sentence_and_fold(finished_project, tmp_path):
    (path,) = write_folds(finished_project.plan_study().plan, finished_project.store, tmp_path)
    folds = pl.read_parquet(path)
    assert path == tmp_path / "data/folds.parquet"
    assert folds.columns[:6] == ["id", "text", "label", "category", "fold", "role"]
    assert len(folds) == folds["id", "fold"].n_unique() == 2 * 241
    assert folds.remove(role="train")["id"].n_unique() == 241


def test_unselected_setting_has_only_dev_scores(tables):
    assert set(tables["sweeps"].filter("chosen")["setting"]) == {"learning_rate=0.002"}
    assert set(tables["scores"].filter(run="encoder [learning_rate=1e-06]")["suite"]) == {"dev"}


def test_the_out_of_domain_protocols(finished_project, tables):
    def read_rows(corpus, suite):
        return read_predictions(finished_project, "acceptability", "plain", corpus, suite)[0]

    test_half, all_rows = (read_rows(f"out-of-domain-{number}", "ood") for number in (1, 2))
    in_domain_texts = set(read_rows("in-domain", "test")["text"])
    out_of_domain_texts = set(
        pl.read_csv(finished_project.directory / "other.tsv", separator="\t")["sentence"]
    )
    assert out_of_domain_texts & in_domain_texts
    assert set(all_rows["text"]) == out_of_domain_texts - in_domain_texts
    assert set(test_half["fold"]) == {1}
    assert len(test_half) == pytest.approx(len(all_rows) / 2, abs=1)
    dev_scores = (
        tables["scores"]
        .filter(run="plain", seed=0, suite="dev", metric="mcc")
        .remove(fold="pooled")
    )
    assert set(all_rows["fold"]) == {int(dev_scores["fold"][dev_scores["value"].arg_max()])}


@pytest.mark.parametrize(("corpus", "suite"), [("in-domain", "test"), ("out-of-domain-2", "ood")])
def test_phenomena_equal_scikit_learns(finished_project, tables, corpus, suite):
    seed_predictions = read_predictions(finished_project, "acceptability", "plain", corpus, suite)
    scores = tables["phenomena"].filter(by="category", corpus=corpus)
    assert scores.filter(run="plain")["value"].to_list() == list("0123")
    for category in "0123":
        slices = [rows.filter(category=category) for rows in seed_predictions]
        expected = np.mean([compute_expected_score("mcc", rows) for rows in slices])
        row = scores.filter(value=category, run="plain").row(0, named=True)
        assert (row["mcc"], row["n"]) == (pytest.approx(expected), len(slices[0]))
        folds = [fold for rows in slices for fold in rows.partition_by("fold")]
        if suite == "test":
            expected = np.mean([compute_expected_score("mcc", fold) for fold in folds])
            assert row["fold_mean"] == pytest.approx(expected)
        expected = matthews_corrcoef(slices[0]["label"], slices[0]["annotator_2"])
        assert scores.filter(value=category, run="annotator 2")["mcc"].item() == pytest.approx(
            expected
        )


def test_human_agreement_equals_scikit_learns(finished_project, tables):
    corpus = pl.read_csv(finished_project.directory / "judged.tsv", separator="\t")
    agreement = tables["human_agreement"].filter(corpus="in-domain")
    row = agreement.filter(annotator="2").row(0, named=True)
    assert row["mcc"] == pytest.approx(matthews_corrcoef(corpus["label"], corpus["Annotator_2"]))
    assert row["kappa"] == pytest.approx(cohen_kappa_score(corpus["label"], corpus["Annotator_2"]))
    assert row["disagreements"] == (corpus["label"] != corpus["Annotator_2"]).sum()
    # Two annotators have a majority only where they agree.
    expected_count = (corpus["Annotator_1"] == corpus["Annotator_2"]).sum()
    assert agreement.filter(annotator="majority")["n"].item() == expected_count


def test_the_mislabelled_duplicate_is_the_only_hard_sentence(finished_project, tables):
    duplicate_text = pl.read_csv(finished_project.directory / "judged.tsv", separator="\t")[
        "sentence"
    ][-1]
    assert tables["hard_sentences"]["text", "label"].rows() == [(duplicate_text, "acceptable")]
    assert tables["duplicates"]["text", "count", "conflicting"].rows() == [
        (duplicate_text, 2, True)
    ]


def test_filled_sheets_give_the_agreement(tables):
    expected = [("nli", language, 2, 0, 20, 18 / 20) for language in ("de", "overall")]
    assert tables["human_validation"].rows() == expected


def test_sheets_without_their_key_do_not_prevent_scoring(project):
    (project.directory / "sheets.key-do-not-send.tsv").unlink()
    remedies = dict(score_study(project)["missing"].rows())
    assert "key" in remedies["Human validation"]


def test_a_derived_corpus_has_its_parents_translation_checks(tables):
    parent_checks, derived_checks = (
        tables["translation_checks"].filter(corpus=name).drop("corpus")
        for name in ("mixed", "no-de")
    )
    assert derived_checks.equals(parent_checks.filter(language="fr"))
    assert derived_checks["failed"].item() > 0


def test_the_cost_counts_every_attempt_and_has_a_total(project, tables):
    job_name = "train nli encoder/mixed seed 0"
    result_id = project.plan_study().plan.results[job_name]
    (project.store.get_attempts_directory(result_id) / "1.json").write_text('{"seconds": 100}')
    original_cost, updated_cost = tables["cost"], score_study(project)["cost"]
    for condition in ({"result": job_name}, {"stage": "total"}):
        seconds, attempts = original_cost.filter(**condition)["seconds", "attempts"].row(0)
        expected = pytest.approx((seconds + 100, attempts + 1))
        assert updated_cost.filter(**condition)["seconds", "attempts"].row(0) == expected


def read_paper_cells(project):
    rows = score_study(project)["paper"]["row", "column", "paper", "ours"].rows()
    return {row[:2]: row[2:] for row in rows}


def test_the_inference_paper_is_compared_cell_by_cell(project, tables):
    project.study_path.write_text(project.study_path.read_text().replace("mixed", "cli-15"))
    project.edit_run(name="xlm-r-base")
    cells = read_paper_cells(project)
    seed_predictions = pl.concat(
        read_predictions(project, "nli", "xlm-r-base/cli-15", "cli-15", "test")
    )
    accuracy = compute_expected_score("accuracy", seed_predictions)
    assert cells["XLM-R on CLI-15", "matched"] == (0.762, pytest.approx(accuracy))
    assert cells["mBERT on CLI-15", "matched"] == (0.696, None)
    assert cells["overall", "agreement"] == (0.8237, 0.9)
    bleu = tables["translation_quality"].filter(language="de")["bleu"].item()
    assert cells["de", "BLEU"] == (42.21, bleu)


def test_the_acceptability_paper_is_compared_cell_by_cell(project):
    project.edit_study(lambda study: study.update(compare_with="escola"))
    project.edit_study(lambda study: study["acceptability"]["runs"][1].update(name="mdeberta-v3"))
    cells = read_paper_cells(project)
    scores = [
        compute_expected_score("mcc", fold)
        for rows in read_predictions(project, "acceptability", "mdeberta-v3", "in-domain", "test")
        for fold in rows.partition_by("fold")
    ]
    assert cells["mDeBERTa-v3", "MCC"] == (0.52, pytest.approx(np.mean(scores)))
    assert cells["mDeBERTa-v3", "lowest MCC"] == (0.48, pytest.approx(min(scores)))
    assert cells["sentences", "in domain"] == (10567, 241)
    assert cells["mean length", "in domain"] == (8.68, 6)


def test_removed_task_files_are_deleted_and_user_files_are_kept(project, tables):
    results_directory = project.directory / "results/small"
    (results_directory / "tables/notes.tsv").write_text("mine\n")
    project.edit_study(lambda study: study.pop("nli"))
    assert "grid" in tables and "grid" not in score_study(project)
    stale_patterns = ["data/*/train.parquet", "predictions/nli", "tables/nli_*", "tables/grid.*"]
    assert not [path for pattern in stale_patterns for path in results_directory.glob(pattern)]
    assert (results_directory / "tables/notes.tsv").exists()
