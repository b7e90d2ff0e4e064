"""`crosslingo predict`."""

from __future__ import annotations  # Or `NamedTuple` would resolve the lazy imports.

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
lazy import polars as pl

from crosslingo.cli.options import Columns, parse_columns, refuse_to_overwrite
from crosslingo.cli.study import Fold, Overrides, Seed, StudyFile, find_trained_model, open_study
from crosslingo.errors import UserError
lazy from crosslingo.corpora.reading.unlabelled import append_columns, read_inputs
lazy from crosslingo.corpora.rows import list_input_columns
lazy from crosslingo.hardware import count_cores
lazy from crosslingo.jobs.examples import build_examples, build_predictions
lazy from crosslingo.jobs.models import load_classifier
lazy from crosslingo.models.classifier import Classifier, load_exported
lazy from crosslingo.models.devices import choose_device
lazy from crosslingo.models.predict import predict
lazy from crosslingo.study.specs.base import Spec
lazy from crosslingo.study.specs.sources import ReadSpec
lazy from crosslingo.study.tasks import GENERIC_TASK, Task, load_tasks
lazy from crosslingo.tables.columns import ColumnMapping
lazy from crosslingo.tables.write import get_writer

MODEL_HELP = "A run, as scores.tsv names it (minilm/cli-4), or an exported model's directory."


class LoadedModel(NamedTuple):
    classifier: Classifier
    task: Task
    input_columns: Sequence[str] | None  # None if the model does not record them.
    training_columns: ColumnMapping


def predict_file(
    model: Annotated[str, typer.Argument(help=MODEL_HELP)],
    file: Annotated[Path, typer.Argument(help="A table, or a .txt file with a text a line.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".tsv, .csv, .xlsx, .jsonl or .parquet")
    ],
    seed: Seed = None,
    fold: Fold = None,
    column: Columns = None,
    study: StudyFile = None,
    config: Overrides = None,
) -> None:
    """Apply a trained model to a new file. Every row and column of the file is kept."""
    refuse_to_overwrite(output)
    write_output, columns = get_writer(output), parse_columns(column)
    if not _is_fine_tuned_directory(Path(model)):
        loaded_model = _load_run(model, seed, fold, study, config)
    elif any(option is not None for option in (seed, fold, study, config)):
        raise UserError(f"{model} is one model. --seed, --fold and a study select among a run's.")
    else:
        loaded_model = _load_directory(Path(model))
    classifier, task, input_columns, training_columns = loaded_model
    table, column_names = read_inputs(file, task, input_columns, columns, training_columns)
    texts = pl.DataFrame(
        table[name].str.strip_chars().replace("", None).alias(column)
        for column, name in zip(("text", "text_pair"), column_names.values(), strict=False)
    ).with_row_index("id")
    non_null_texts = texts.drop_nulls()
    result = predict(classifier, build_examples(non_null_texts))
    predictions = build_predictions(non_null_texts["id"], result.probabilities, classifier.labels)
    aligned_predictions = texts.select("id").join(
        predictions, on="id", how="left", maintain_order="left"
    )
    write_output(append_columns(table, aligned_predictions.drop("id")), output)
    print(
        f"{len(non_null_texts):,} rows predicted ({result.truncated_count:,} truncated, "
        f"{len(table) - len(non_null_texts):,} more without text): {output}"
    )


def _is_fine_tuned_directory(path: Path) -> bool:
    """A run can have the name of its encoder's directory, whose configuration has no classes."""
    with suppress(OSError, ValueError):
        return bool(
            {"id2label", "has_text_pair"} & {*json.loads((path / "config.json").read_bytes())}
        )
    return False


def _load_directory(directory: Path) -> LoadedModel:
    classifier, tasks = load_exported(directory, choose_device(count_cores())), load_tasks()
    matching_tasks = (task for task in tasks.values() if {*classifier.labels} <= {*task.labels})
    task = next(matching_tasks, tasks[GENERIC_TASK])
    input_columns = None
    if classifier.has_text_pair:
        input_columns = ["text", "text_pair"]
    elif classifier.has_text_pair is not None:
        input_columns = ["text_pair" if task.inputs == "pair" else "text"]  # Hypothesis-only.
    return LoadedModel(classifier, task, input_columns, {})


def _load_run(
    run: str, seed: int | None, fold: int | None, study: Path | None, overrides: list[str] | None
) -> LoadedModel:
    planned_study, store = open_study(study, overrides)
    system, spec, selection = find_trained_model(planned_study, store, run, seed, fold)
    training_rows = spec.training_rows[0]
    return LoadedModel(
        load_classifier(store, spec, selection, choose_device(count_cores())),
        load_tasks()[system.task],
        list_input_columns(store.scan_table(training_rows), spec.second_text_only),
        _find_configured_columns(training_rows.result_id, planned_study.specs),
    )


def _find_configured_columns(result_id: str, specs: Mapping[str, Spec]) -> ColumnMapping:
    """Return the `columns` of the nearest `ReadSpec` among the ancestors of `result_id`."""
    result_ids = [result_id]
    for ancestor_id in result_ids:
        spec = specs[ancestor_id]
        if isinstance(spec, ReadSpec) and spec.task:
            return spec.sources[0].columns
        result_ids += [id_ for id_ in spec.dependencies if id_ not in result_ids]
    return {}
