"""`crosslingo init`."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

import typer

from crosslingo.bundle import get_bundle_directory
from crosslingo.cli.options import (
    TASK_HELP,
    Columns,
    ExtraColumnsFile,
    Labels,
    parse_columns,
    parse_labels,
    parse_task,
)
from crosslingo.errors import UserError
lazy from crosslingo.cli.starter import StarterData, create_starter_study

PROJECT_PATHS = (
    "Snakefile",
    "workflow/Snakefile",
    "workflow/rules",
    "workflow/envs",
    "config",
    "docs",
    "results/README.md",
    "profiles",
    "slurm",
)
DATA_HELP = (
    "Your labelled data: a file, a data set's directory or a hub id. A quoted path may hold "
    "{language} and {split}."
)


def _create_path_option(help_text: str) -> Any:
    return typer.Option(metavar="PATH", help=help_text)


def create_project(
    directory: Annotated[Path, typer.Argument(help="Where to put the project.")],
    data: Annotated[str | None, _create_path_option(DATA_HELP)] = None,
    task: Annotated[
        str | None,
        typer.Option(help=f"{TASK_HELP} Default: classification, or nli with --matched."),
    ] = None,
    train: Annotated[
        str | None, _create_path_option("In place of --data: the training rows.")
    ] = None,
    dev: Annotated[str | None, _create_path_option("The rows that select the epoch.")] = None,
    test: Annotated[str | None, _create_path_option("The rows to score on.")] = None,
    matched: Annotated[str | None, _create_path_option("Rows to divide into dev and test.")] = None,
    acceptability: Annotated[
        str | None, _create_path_option("Short for --task acceptability --data PATH.")
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(help="The language of your files: es. Of several, the one to transfer from."),
    ] = None,
    translate_to: Annotated[
        str | None, typer.Option(help="Also train on machine translations into these: de,fr.")
    ] = None,
    column: Columns = None,
    label: Labels = None,
    extra_columns: ExtraColumnsFile = None,
) -> None:
    """Start a project that runs the demo, or a study of your own files."""
    path_options = {"path": data, "train": train, "dev": dev, "test": test, "matched": matched}
    paths_by_task = {"acceptability": {"path": acceptability}} if acceptability else {}
    if paths := {key: path for key, path in path_options.items() if path}:
        task = task or ("nli" if matched else "classification")
        if task in paths_by_task or bool(data) == bool(train):
            raise UserError("Name each task's training rows once, with either --data or --train.")
        paths_by_task = {task: paths} | paths_by_task
    elif not acceptability and any((task, language, translate_to, column, label, extra_columns)):
        raise UserError("These options describe your data. Name it with --data or --train.")
    bundle_directory = get_bundle_directory()
    source_paths = [path for name in PROJECT_PATHS for path in _list_files(bundle_directory / name)]
    destinations = {path: directory / path.relative_to(bundle_directory) for path in source_paths}
    if existing_paths := [path for path in destinations.values() if path.exists()]:
        raise UserError(f"{existing_paths[0]} exists. Name a new directory.")
    layout = parse_columns(column), parse_labels(label), extra_columns
    sections = [
        StarterData(parse_task(name), paths, *layout) for name, paths in paths_by_task.items()
    ]
    target_languages = (translate_to or "").replace(",", " ").split()
    study = (
        create_starter_study(directory, sections, language, target_languages) if sections else None
    )
    for source, destination in destinations.items():
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
    study_path = directory / "config/config.yaml"
    if study:
        study_path.rename(directory / "config/demo.yaml")
        study_path.write_text(study, encoding="utf-8")
    print(f"The study is {study_path}. To run it:")
    print(f"  cd {shlex.quote(str(directory))}\n  snakemake --cores 8")


def _list_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
