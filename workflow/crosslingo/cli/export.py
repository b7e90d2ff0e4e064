"""`crosslingo export`."""

from pathlib import Path
from typing import Annotated

import typer

from crosslingo.cli.options import refuse_to_overwrite
from crosslingo.cli.study import (
    Fold,
    Overrides,
    RunName,
    Seed,
    StudyFile,
    find_trained_model,
    open_study,
    require_result,
)
lazy from crosslingo.corpora.export import build_dataset, find_corpus, write_dataset
lazy from crosslingo.corpora.rows import list_input_columns
lazy from crosslingo.models.classifier import export_model
lazy from crosslingo.report.dataset_card import create_dataset_card
lazy from crosslingo.report.model_card import create_model_card
lazy from crosslingo.study.specs.base import ArtifactRef

app = typer.Typer(help="Take a corpus or a model out of the store.", no_args_is_help=True)
OutputDirectory = Annotated[Path, typer.Argument(help="A new directory.")]


@app.command("corpus")
def export_corpus(
    name: Annotated[
        str, typer.Argument(help="A corpus, as scores.tsv names it. TASK.NAME if tasks share it.")
    ],
    directory: OutputDirectory,
    study: StudyFile = None,
    config: Overrides = None,
) -> None:
    """Write a data set for the Hugging Face hub, with its card, provenance and licences."""
    refuse_to_overwrite(directory)
    planned_study, store = open_study(study, config)
    task, corpus_name = find_corpus(planned_study.plan, name)
    section = planned_study.plan.sections[task]
    corpus = section.corpora[corpus_name]
    for rows in corpus.splits.values():
        require_result(store, rows.result_id, f"The corpus {name}", "corpora")
    dataset = build_dataset(section.task, corpus, store)
    card = create_dataset_card(dataset, corpus_name, planned_study.plan, store)
    write_dataset(dataset, directory)
    card.save(directory / "README.md")
    print(f"Wrote {directory}")


@app.command("model")
def export_trained_model(
    run: RunName,
    directory: OutputDirectory,
    seed: Seed = None,
    fold: Fold = None,
    study: StudyFile = None,
    config: Overrides = None,
) -> None:
    """Write a run's model as an ordinary Transformers directory, with a card."""
    refuse_to_overwrite(directory)
    planned_study, store = open_study(study, config)
    system, spec, selection = find_trained_model(planned_study, store, run, seed, fold)
    input_columns = list_input_columns(
        store.scan_table(spec.training_rows[0]), spec.second_text_only
    )
    encoder_directory, model = (
        store.get_path(spec.encoder / "model"),
        ArtifactRef(result_id=spec.result_id),
    )
    export_model(
        encoder_directory, store.get_path(model), selection, directory, len(input_columns) == 2
    )
    create_model_card(system, model, planned_study.plan, store).save(directory / "README.md")
    print(f"Wrote {directory}")
