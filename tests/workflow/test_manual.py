"""The tutorial's commands and the recipes' studies, as the manual prints them.

A directory that has a hub id as its path replaces that model with a tiny one.
"""

import re
import shlex
import shutil
from itertools import product

import polars as pl
import pytest
import yaml
from projects import BIN, CUES, NOUNS, VERBS, Project, sample_sentences, wait_for_output
from tiny_language_models import create_language_model

from crosslingo.bundle import get_bundle_directory
from crosslingo.catalog.entries import read_entries
from crosslingo.report.glossary_page import PAGE_PATH, generate_page

MINILM = read_entries("encoders")["minilm"]["model"]
SPLIT_RANGES = {"train": range(75), "dev": range(75, 90), "test": range(90, 120)}


def list_code_blocks(page_name):
    text = (get_bundle_directory() / "docs" / page_name).read_text()
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def create_labelled_texts(indices):
    """The first word of a text determines its label."""
    sentences, cues = sample_sentences(120, seed=0), list(CUES.values())
    return pl.DataFrame(
        {"id": index, "text": f"{cues[index % 3]} {sentences[index]}", "label": cues[index % 3]}
        for index in indices
    )


@pytest.mark.slow
def test_tutorial_commands_produce_a_paper_table_and_predictions(tmp_path, encoder):
    reviews = create_labelled_texts(range(120)).select(review="text", sentiment="label")
    reviews.write_csv(tmp_path / "reviews.csv")
    (tmp_path / "new.txt").write_text("never the cat sees the dog\n")
    project, outputs = Project(tmp_path), []
    for syntax, block in list_code_blocks("tutorial.md"):
        if syntax == "yaml":
            project.study_path.write_text(block)
        for program, *arguments in map(shlex.split, block.splitlines() if syntax == "sh" else ()):
            if program == "cd":
                project = Project(tmp_path / arguments[0])
                project.study_path = project.directory / "config/config.yaml"
                shutil.copytree(encoder, project.directory / MINILM)
                continue
            if program == "snakemake":
                project.make_results()  # In-process, to avoid the startup time of 70 jobs.
            path = shutil.which(program, path=BIN) or shutil.which(program)
            outputs.append(wait_for_output(project.start_process(path, *arguments)))
    assert any(r"\toprule" in output and "weighted" in output for output in outputs)
    assert (
        "Do class weights help?" in (project.directory / "results/reviews/report.html").read_text()
    )
    assert len(pl.read_csv(project.directory / "predictions.tsv", separator="\t")) == 1
    assert (project.directory / "my-model/config.json").exists()


RECIPES = [
    yaml.safe_load(block) for syntax, block in list_code_blocks("recipes.md") if syntax == "yaml"
]
EXPECTED_RUNS = {
    "zero-shot": {"minilm/english", "minilm/translated"},
    "few-shot": {"minilm/english", "minilm/few-shot-4", "minilm/few-shot-16", "minilm/few-shot-64"},
    "language-pairs": {"minilm/only-en", "minilm/only-de", "minilm/only-fr", "minilm/only-yo"},
    "prompting": {"minilm/sib"},
}


@pytest.mark.parametrize("study", RECIPES, ids=lambda study: study["name"])
def test_recipe_scores_its_runs(new_project, encoder, study):
    for code, split in product(("eng_Latn", "deu_Latn", "fra_Latn", "yor_Latn"), SPLIT_RANGES):
        (directory := new_project.directory / "sib-200" / code).mkdir(parents=True, exist_ok=True)
        rows = create_labelled_texts(SPLIT_RANGES[split])
        rows = rows.select(index_id="id", category="label", text=pl.col("text") + f" {code[:2]}")
        rows.write_csv(directory / f"{split}.tsv", separator="\t")
    shutil.copytree(encoder, new_project.directory / MINILM)
    language_models = study["classification"].get("language_models", ())
    for entry in language_models:
        directory = create_language_model(
            new_project.directory, "gpt2", [*NOUNS, *VERBS, *CUES.values()]
        )
        shutil.copytree(directory, new_project.directory / entry["model"])
    translator = {"engine": "translate-shell", "requests_per_minute": 1e6}
    overrides = {"seeds": 0, "catalog": {"translators": {"t5-small": translator}}}

    summary = new_project.make_tables(yaml.safe_dump(study | overrides))["summary"].drop_nulls(
        "mean"
    )
    assert set(summary.filter(kind="model")["run"]) == EXPECTED_RUNS[study["name"]]
    assert summary.filter(kind="language_model")["run"].n_unique() == 2 * len(language_models)


def test_glossary_page_is_up_to_date():
    assert PAGE_PATH.read_text() == generate_page(), "run `make docs`"
