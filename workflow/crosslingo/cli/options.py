"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from crosslingo.errors import UserError, suggest_name
lazy from crosslingo.study.tasks import Task, load_tasks

TASK_HELP = "The section of a study that the data is for, such as nli or acceptability."

Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="OURS=THEIRS", help="Name a column, as in text=Frase. Repeatable."),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(metavar="THEIRS=OURS", help="Map a label, as in 0=entailment. Repeatable."),
]
ExtraColumnsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A file whose columns are joined to the rows by id."),
]


def parse_task(name: str) -> Task:
    if name not in (tasks := load_tasks()):
        raise UserError(f"--task {name}: there is no such task. {suggest_name(name, tasks)}")
    return tasks[name]


def parse_columns(options: Sequence[str] | None) -> dict[str, str | tuple[str, ...]]:
    """Parse `--column` values. A repeated column maps to a tuple, an empty value to `()`."""
    columns: dict[str, list[str]] = {}
    for column, name in _parse_assignments(options, "--column"):
        columns.setdefault(column, []).extend(filter(None, [name]))
    return {
        column_key: names[0] if len(names) == 1 else tuple(names)
        for column_key, names in columns.items()
    }


def parse_labels(options: Sequence[str] | None) -> dict[str, str]:
    return dict(_parse_assignments(options, "--label"))


def _parse_assignments(options: Sequence[str] | None, flag: str) -> list[tuple[str, str]]:
    assignments = []
    for option in options or ():
        name, separator, value = option.partition("=")
        if not separator:
            raise UserError(f"{flag} {option}: write it as {flag} NAME=VALUE.")
        assignments.append((name, value))
    return assignments


def refuse_to_overwrite(path: Path) -> None:
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise UserError(f"{path} exists. Name another output, or remove it first.")
