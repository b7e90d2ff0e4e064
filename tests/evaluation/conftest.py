"""One study with every optional feature, run once in this process."""

import polars as pl
import pytest
from projects import CUES, NOUNS, VERBS, Project, create_judgements, sample_sentences
from scored_studies import score_study
from tiny_models import save_tiny_encoder

from crosslingo.cli import annotate
from crosslingo.evaluation.data_files import write_corpora
from crosslingo.tables.read import read_table
from crosslingo.tables.write import write_table

WORDS = [*NOUNS, *VERBS, *CUES.values(), "the en de fr"]
STUDY = """
name: small
seeds: [0, 1]
compare_with: cross-language
catalog:
  translators:
    fake: {engine: translate-shell, requests_per_minute: 1000000, retries: 0}
nli:
  source: {train: train.tsv, matched: matched.tsv}
  gold: gold.tsv
  gold_languages: [en, de, fr, ru]
  translators: [fake]
  corpora:
    mixed: {languages: [en, de, fr]}
    no-de: {from: mixed, hold_out: de}
  runs:
    - {encoder: ./encoder, train_on: [mixed, no-de], epochs: 2, batch_size: 16, learning_rate: 2e-3}
    - encoder: ./encoder
      train_on: [mixed]
      hypothesis_only: true
      seeds: [0]
      epochs: 3
      batch_size: 8
      learning_rate: 2e-3
  checkpoints: [./published]
acceptability:
  corpus: judged.tsv
  out_of_domain: other.tsv
  language: en
  folds: 2
  runs:
    - {encoder: ./encoder, epochs: 2, batch_size: 8, learning_rate: [1e-6, 2e-3]}
    - {encoder: ./encoder, name: plain, epochs: 2, batch_size: 8, learning_rate: 2e-3}
"""


def extend_inputs(directory):
    """Add the inputs that the optional tables require to `directory`."""
    corpus = create_judgements(sample_sentences(240, seed=0))
    conflicting_duplicate = corpus.head(1).with_columns(label=1 - pl.col("label"))
    subtype = pl.when(pl.col("category") == "0").then(pl.lit("rare")).otherwise(pl.lit("plain"))
    corpus = pl.concat([corpus, conflicting_duplicate]).with_columns(subtype=subtype)
    corpus.write_csv(directory / "judged.tsv", separator="\t")
    out_of_domain_corpus = create_judgements(sample_sentences(40, seed=1))
    out_of_domain_corpus.write_csv(directory / "other.tsv", separator="\t")

    gold = pl.read_csv(directory / "gold.tsv", separator="\t")
    russian_rows = gold.filter(language="en").with_columns(
        pl.col("premise", "hypothesis").str.replace(" en$", " да"), language=pl.lit("ru")
    )
    pl.concat([gold, russian_rows]).write_csv(directory / "gold.tsv", separator="\t")

    # The translator returns no output for a few French sentences.
    script = (directory / "bin/trans").read_text()
    failure_snippet = 'case "$target $text" in *fr*"maybe poet"*) exit;; esac\nfor word'
    (directory / "bin/trans").write_text(script.replace("for word", failure_snippet))


def fill_sheets(project):
    """Annotator 1 reads each label from its cue word. Annotator 2 does too, except in 2 rows."""
    results_directory = project.directory / "results/small"
    write_corpora(project.plan_study().plan, project.store, results_directory)
    corpus = results_directory / "data/mixed/train.parquet"
    annotate.write_round(corpus, project.directory / "sheets", languages=["de"], size=10)
    labels = {cue: label for label, cue in CUES.items()}
    correct_label = pl.col("hypothesis").str.extract(f"({'|'.join(labels)})").replace_strict(labels)
    incorrect_label = (
        pl.when(correct_label == "neutral").then(pl.lit("entailment")).otherwise(pl.lit("neutral"))
    )
    for name, error_count in (("de-1", 0), ("de-2", 2)):
        path = project.directory / "sheets" / f"{name}.xlsx"
        answer = (
            pl.when(pl.row_index() < error_count).then(incorrect_label).otherwise(correct_label)
        )
        sheet = read_table(path, ("item", "answer")).drop("_row")
        write_table(sheet.with_columns(answer=answer), path)
    project.edit_study(lambda study: study["nli"].update(annotations="sheets"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), texts=WORDS)


@pytest.fixture
def empty_project(tmp_path, encoder):
    """A project with input files and no results."""
    return Project.create(tmp_path / "project", encoder)


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory, encoder):
    """A shared, read-only project. Tests that modify it use the `project` fixture."""
    project = Project.create(tmp_path_factory.mktemp("evaluation") / "project", encoder)
    save_tiny_encoder(project.directory / "published", texts=WORDS, classes=list(CUES)[::-1])
    extend_inputs(project.directory)
    project.make_results(STUDY)
    fill_sheets(project)
    return project


@pytest.fixture(scope="session")
def tables(finished_project):
    return score_study(finished_project)


@pytest.fixture
def project(finished_project, tmp_path):
    return finished_project.copy_to(tmp_path / "project")
