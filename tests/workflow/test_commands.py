"""The commands that work on a study's results."""

import numpy as np
import polars as pl
import pytest
from projects import wait_for_output

from crosslingo.errors import UserError


def test_exported_corpus_loads_with_datasets(project, tmp_path):
    from datasets import load_dataset

    project.run_crosslingo("export", "corpus", "mixed", tmp_path / "corpus")
    dataset = load_dataset(str(tmp_path / "corpus"), cache_dir=tmp_path / "cache")
    expected = pl.read_parquet(project.directory / "results/small/data/mixed/dev.parquet")
    assert set(dataset) == {"train", "validation", "test"}
    assert list(dataset["validation"]["premise"]) == expected["premise"].to_list()
    class_names = dataset["validation"].features["label"].names
    assert [class_names[label] for label in dataset["validation"]["label"]] == expected[
        "label"
    ].to_list()
    assert "train.tsv" not in (tmp_path / "corpus/provenance.json").read_text()


def test_exported_model_and_predict_give_the_studys_probabilities(project, tmp_path):
    from huggingface_hub import ModelCard
    from transformers import pipeline

    expected = pl.read_parquet(
        project.directory / "results/small/predictions/nli/encoder/mixed/seed0/mixed.test.parquet"
    )
    project.run_crosslingo("export", "model", "encoder/mixed", tmp_path / "model")
    card = ModelCard.load(tmp_path / "model/README.md")
    dev_score = (
        project.read_table("scores").filter(run="encoder/mixed", suite="dev")["value"].item()
    )
    assert card.data.language == ["de", "en", "fr"]
    assert f"(accuracy {dev_score:.3f})" in card.text and str(project.directory) not in card.content
    classify = pipeline("text-classification", str(tmp_path / "model"), top_k=None)
    for row in expected.iter_rows(named=True):
        for prediction in classify({"text": row["premise"], "text_pair": row["hypothesis"]}):
            assert prediction["score"] == pytest.approx(row[f"p_{prediction['label']}"], abs=0.02)

    new_rows = expected.select(Sentence1="premise", Sentence2="hypothesis", note=pl.lit("kept"))
    new_rows.vstack(
        pl.DataFrame({"Sentence1": "alone", "Sentence2": "", "note": "kept"})
    ).write_csv(tmp_path / "new.csv")
    project.run_crosslingo(
        "predict", "encoder/mixed", tmp_path / "new.csv", "-o", tmp_path / "out.parquet"
    )
    output = pl.read_parquet(tmp_path / "out.parquet")
    assert output["predicted"].to_list() == [*expected["predicted"], None]
    assert set(output["note"]) == {"kept"}
    np.testing.assert_allclose(output["p_neutral"][:-1], expected["p_neutral"], atol=0.02)


def test_model_of_other_settings_is_not_exported(project, tmp_path):
    project.edit_study(lambda study: study["nli"]["runs"][0].update(epochs=9))
    output = project.run_crosslingo(
        "export", "model", "encoder/mixed", tmp_path / "model", fails=True
    )
    assert "has not been made with the study's present settings" in output


def test_translate_keeps_lines_aligned_and_uses_the_cache(new_project):
    (new_project.directory / "in.txt").write_text(
        "the cat sees the dog\n\nthe poet meets a nurse\n"
    )
    for name in ("one.txt", "two.txt"):
        new_project.run_crosslingo(
            "translate", "in.txt", "--to", "no", "--translator", "fake", "-o", name
        )
        assert (
            new_project.directory / name
        ).read_text() == "no dog the sees cat the\n\nno nurse a meets poet the\n"
    assert len(new_project.read_requests()) == 2
    arguments = ("translate", "in.txt", "--to", "no", "--translator", "fake", "-o", "in.txt")
    assert "in.txt exists" in new_project.run_crosslingo(*arguments, fails=True)


def test_translate_detects_both_text_columns(new_project):
    new_project.run_crosslingo(
        "translate", "matched.tsv", "--to", "de", "--translator", "fake", "-o", "out.parquet"
    )
    output = pl.read_parquet(new_project.directory / "out.parquet")
    assert len(output) == 60
    assert output["hypothesis_de"][0] == "de " + " ".join(reversed(output["hypothesis"][0].split()))


def test_command_outside_a_project_does_not_use_the_demo(new_project):
    assert "no config/config.yaml" in wait_for_output(
        new_project.start_process("crosslingo", "status"), fails=True
    )


def test_init_starts_a_study_from_a_users_files(new_project):
    options = ["--acceptability", "judged.tsv", "--train", "train.tsv", "--matched", "matched.tsv"]
    wait_for_output(
        new_project.start_process(
            "crosslingo", "init", "my stüdy", *options, "--translate-to", "de,sw"
        )
    )
    output = (new_project.directory / "my stüdy/config/config.yaml").read_text()
    assert "translators: [t5-small, nllb-200]" in output
    dry_run_output = wait_for_output(
        new_project.start_process("snakemake", "-n", "-s", "my stüdy/Snakefile", "-d", "my stüdy")
    )
    assert "report_page" in dry_run_output
    assert "exists" in wait_for_output(
        new_project.start_process("crosslingo", "init", "my stüdy"), fails=True
    )


def test_finished_seed_is_exported_while_others_are_pending(project):
    project.edit_study(lambda study: study.update(seeds=[0, 1]))
    arguments = "export", "model", "encoder/mixed"
    assert "has not been made" in project.run_crosslingo(*arguments, "one", "--seed", 1, fails=True)
    assert "seed 0" in project.run_crosslingo(*arguments, "zero")


@pytest.mark.parametrize("name", ["someone/absent", "someone/not--an-id", "someone/model.git"])
def test_model_that_cannot_be_fetched_raises(new_project, name):
    study = f"name: x\nacceptability: {{corpus: judged.tsv, runs: [{{encoder: {name}}}]}}"
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match="Cannot get"):
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        new_project.make_tables(study)
