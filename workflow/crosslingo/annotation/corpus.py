"""The corpus file that annotation sheets are sampled from and scored against."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosslingo.corpora.reading.corpus import read_file
from crosslingo.corpora.rows import list_text_columns
from crosslingo.errors import UserError, suggest_name
from crosslingo.study.tasks import GENERIC_TASK, Task, load_tasks

TEXT_SEPARATOR = "\n"


@dataclass(frozen=True)
class Corpus:
    path: Path
    task: Task
    rows: pl.DataFrame

    @property
    def text_columns(self) -> list[str]:
        return [side.text for side in list_text_columns(self.rows)]

    @property
    def display_names(self) -> dict[str, str]:
        """The header that each text column has in a sheet."""
        names = {"text": "sentence"} if self.task.inputs == "single" else self.task.column_names
        return {column: names.get(column, column) for column in self.text_columns}

    @property
    def labels(self) -> tuple[str, ...]:
        """The possible answers, in the task's order."""
        labels = set(self.rows["label"])
        if not self.task.allows_other_labels:
            labels.update(self.task.labels)
        ordered_labels = [label for label in self.task.labels if label in labels]
        return (*ordered_labels, *sorted(labels.difference(ordered_labels)))

    @property
    def is_translated(self) -> bool:
        return any(
            (self.rows[side.text] != self.rows[side.source_text]).any()
            for side in list_text_columns(self.rows)
            if side.source_text in self.rows.columns
        )

    def list_views(self) -> pl.DataFrame:
        """Return each row as annotators see it, with `row_index`, `language` and `source_text`.

        A translated pair has two views: either text, with the original of the other.
        """
        sides = list_text_columns(self.rows)
        return pl.concat(
            self.rows.with_row_index("row_index").select(
                *("row_index", "source_id", "label"),
                *(
                    pl.col(other_side.text if other_side == side else other_side.source_text).alias(
                        other_side.text
                    )
                    if self.is_translated
                    else other_side.text
                    for other_side in sides
                ),
                language=side.language,
                translated_column=pl.lit(side.text),
                source_text=sides[0].source_text if self.is_translated else "text",
            )
            for side in (sides if self.is_translated else sides[:1])
        ).with_columns(content=join_texts(self.text_columns))


def join_texts(columns: list[str]) -> pl.Expr:
    """Join an item's texts into the `content` that identifies it. Only spacing may vary."""
    texts = [pl.col(name).str.replace_all(r"\s+", " ").str.strip_chars() for name in columns]
    return pl.concat_str(texts, separator=TEXT_SEPARATOR, ignore_nulls=True)


def load_corpus(path: Path, task_name: str | None) -> Corpus:
    """Without `task_name`, use the first preset whose columns and labels the file has."""
    tasks = load_tasks()
    if task_name is None:
        for task in (task for task in tasks.values() if task.labels):
            with suppress(UserError):
                return Corpus(path, task, read_file(task.name, path))
        raise UserError(
            f"{path} is not a corpus of a task with fixed labels. For labels of your own, add "
            f"`--task {GENERIC_TASK}`. Otherwise name the task, to see what is wrong with the file."
        )
    if task_name not in tasks:
        raise UserError(f"--task {task_name} is not a task. {suggest_name(task_name, tasks)}")
    return Corpus(path, tasks[task_name], read_file(task_name, path))
