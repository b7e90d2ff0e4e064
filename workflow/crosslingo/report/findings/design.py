"""Descriptions of a task, its data and its systems."""

import polars as pl

from crosslingo.report.formatting import (
    METRIC_NAMES,
    Row,
    capitalize_first,
    format_count,
    format_list,
    format_names,
)
from crosslingo.report.study_tables import StudyTables, list_unique

MAX_DESCRIBED_CORPORA = 3
MAX_NAMED_LANGUAGES = 4
SPLITTING_DESCRIPTIONS = frozendict(
    {
        "predefined": "its own split",
        "cross-validated": "cross-validated",
        "random": "split at random",
        "test only": "test only",
    }
)


def describe_design(tables: StudyTables, task: str) -> dict[str, str]:
    """Map the headings Task, Data and Systems to a sentence or two each."""
    descriptions = {
        "Task": _describe_task(
            tables["tasks"].row(by_predicate=pl.col("task") == task, named=True)
        ),
        "Data": _describe_corpora(tables, task),
        "Systems": _describe_systems(tables["systems"].filter(task=task)),
    }
    return {heading: text for heading, text in descriptions.items() if text}


def _describe_task(task: Row) -> str:
    inputs = format_list(
        f"a {name.strip().replace('_', ' ')}" for name in task["inputs"].split(",") if name
    )
    labels = [label.strip() for label in task["labels"].split(",")] if task["labels"] else []
    choice = f"one of {len(labels)} labels: {format_list(labels)}" if labels else "a label"
    sentences = [
        task["description"],
        f"Given {inputs or 'a text'}, a system predicts {choice}.",
        f"The score is {METRIC_NAMES[task['metric']]}.",
    ]
    return " ".join(filter(None, sentences))


def describe_splitting(corpus: Row) -> str:
    description = SPLITTING_DESCRIPTIONS.get(corpus["splitting"], corpus["splitting"] or "")
    return f"{description} in {corpus['folds']} folds" if corpus["folds"] else description


def describe_languages(tables: StudyTables, corpus: Row) -> str:
    codes = (corpus["languages"] or "").split()
    if len(codes) > MAX_NAMED_LANGUAGES:
        return format_count(len(codes), "language")
    return format_list(map(tables.get_language_name, codes))


def _describe_corpora(tables: StudyTables, task: str) -> str:
    corpora = {row["corpus"]: row for row in tables["corpora"].filter(task=task).to_dicts()}
    sources = [
        name for name, row in corpora.items() if not (row["origin"] or "").startswith("from ")
    ]
    candidates = [
        *(suite.corpus for suite in tables.list_main_suites(task)[:1]),
        *sources[:1],
        *list_unique(tables.select_featured_rows("systems", task), "train_on"),
        *corpora,
    ]
    names = [name for name in dict.fromkeys(candidates) if name in corpora]
    sentences = [_describe_corpus(tables, corpora[name]) for name in names[:MAX_DESCRIBED_CORPORA]]
    if other_names := names[MAX_DESCRIBED_CORPORA:]:
        sentences.append(f"Also {format_names(other_names)}.")
    return "\n".join(sentences)


def _describe_corpus(tables: StudyTables, corpus: Row) -> str:
    sizes = [
        f"{corpus[column]:,} {split}"
        for split, column in (("training", "train_rows"), ("test", "test_rows"))
        # With folds, every row is a test row once, and `train_rows` counts only those of fold 1.
        if corpus[column] and (split == "test" or not corpus["folds"])
    ]
    parts = [
        describe_languages(tables, corpus),
        f"{' and '.join(sizes)} rows" if sizes else "",
        describe_splitting(corpus) if corpus["train_rows"] else "",
    ]
    origin = f" ({corpus['origin']})" if corpus["origin"] else ""
    return f"`{corpus['corpus']}`{origin}: {'; '.join(filter(None, parts))}."


def _describe_systems(systems: pl.DataFrame) -> str:
    sentences = []
    if len(models := systems.filter(kind="model")):
        seed_counts = sorted(list_unique(models, "seeds")) or [1]
        seeds = format_count(seed_counts[-1], "seed")
        if len(seed_counts) > 1:
            seeds = f"{seed_counts[0]} to {seeds}"
        corpora = list_unique(models, "train_on")
        data = f" on {'each of ' * (len(corpora) > 1)}{format_names(corpora)}" if corpora else ""
        if len(models) < models["system"].n_unique() * len(corpora):
            data = data.replace("each of", "some of", 1)
        sentences.append(f"{format_names(models['system'])}, fine-tuned{data}, with {seeds}.")
    for kind, noun in (
        ("language_model", "language model"),
        ("checkpoint", "checkpoint"),
        ("control", "control"),
    ):
        if names := list_unique(systems.filter(kind=kind), "system"):
            sentences.append(
                f"{capitalize_first(noun)}{'s' * (len(names) > 1)}: {format_names(names)}."
            )
    return " ".join(sentences)
