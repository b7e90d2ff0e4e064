"""A task is data: its inputs, labels and metrics. The presets are in `catalog/tasks.yaml`."""

from functools import cache
from typing import Literal

from pydantic import Field

from crosslingo.catalog.entries import read_entries
from crosslingo.study.base import FrozenModel

Metric = Literal["accuracy", "macro_f1", "mcc"]

GENERIC_TASK = "classification"


class Task(FrozenModel):
    name: str
    title: str
    description: str
    # None: one text or a pair, by the file's columns.
    inputs: Literal["single", "pair"] | None = None
    # The first selects the epoch and leads the report.
    metrics: tuple[Metric, ...]
    # Each class with its other spellings. Empty: the file's own labels.
    labels: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # The coarser class that replaces a test label where the training rows have only that one.
    label_merges: dict[str, str] = Field(default_factory=dict)
    # The label of a minimal pair's better sentence.
    preferred_label: str | None = None
    # The name that users see for a column of `corpora.rows`, where it differs.
    column_names: dict[str, str] = Field(default_factory=dict)
    # Whether rows that share their first text, such as a premise, must stay in one split.
    group_by_first_text: bool = False
    # Whether the report counts words, for sentence lengths and the share of common words.
    word_statistics: bool = False

    # The names that files give each column, in groups of space-separated spellings. An earlier
    # group wins. A column that a preset omits has the spellings of `GENERIC_TASK`.
    column_spellings: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # The columns of a well-known layout without a header, which has 0/1 labels and then a mark.
    headerless_columns: dict[str, str] = Field(default_factory=dict)
    # The label schemes that a file may follow, smallest first, with spellings that depend on it.
    label_sets: tuple[dict[str, tuple[str, ...]], ...] = ()
    # Whether a study's `labels` may introduce classes beside `labels`.
    allows_other_labels: bool = True
    # Whether texts may carry judgement marks such as `*`, which the reader removes.
    has_judgement_marks: bool = False
    # Whether the reader numbers repeated ids.
    has_unique_ids: bool = False

    # The default prompt of a language model, and the reply that stands for each label.
    prompt_template: str
    label_words: dict[str, str] = Field(default_factory=dict)

    # The defaults of a run.
    batch_size: int = 32
    class_weights: bool = False
    max_tokens: int | None = None

    def with_leading_metric(self, metric: Metric | None) -> Task:
        metrics = dict.fromkeys(filter(None, (metric, *self.metrics)))
        return self.model_copy(update={"metrics": tuple(metrics)})


@cache
def load_tasks() -> dict[str, Task]:
    presets = read_entries("tasks")
    tasks, generic_preset = {}, presets[GENERIC_TASK]
    for name, preset in presets.items():
        defaults = {"name": name, "prompt_template": generic_preset["prompt_template"]}
        spellings = generic_preset["column_spellings"] | preset.get("column_spellings", {})
        tasks[name] = Task.model_validate(defaults | preset | {"column_spellings": spellings})
    return tasks
