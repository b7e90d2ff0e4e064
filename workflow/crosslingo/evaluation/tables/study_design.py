"""The study's tasks, corpora, languages and systems."""

from collections.abc import Iterator
from pathlib import Path

from crosslingo.catalog.languages import get_language
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import describe_run
from crosslingo.evaluation.results import STATUSES
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.config.data import SPLIT_KEYS, Data, Dataset
from crosslingo.study.config.section import Section
from crosslingo.study.plan import GOLD, IN_DOMAIN, OUT_OF_DOMAIN, PlannedCorpus
from crosslingo.study.specs.base import ArtifactRef

MAX_LISTED_FILES = 3
FOLD_COUNT = Column(int, "The number of folds of cross-validation.")


def _list_task_languages(evaluation: Evaluation, task: str) -> list[str]:
    languages = compute_corpora(evaluation).filter(task=task)["languages"]
    return sorted({code for codes in languages for code in codes.split()})


@declare_table(
    "tasks",
    title="Tasks",
    topic=Topic.DATA,
    row="section of the study",
    description="What the systems are asked to do, and how they are scored.",
    columns=define_columns(
        "task title description metric metrics labels inputs corpora languages runs",
        description=Column(str, "What a system has to decide."),
        title=Column(str, "The task's name for readers."),
        metric=Column(str, "The metric that selects the epoch and leads the report."),
        metrics=Column(str, "All the metrics that are reported."),
        labels=Column(str, "The classes."),
        inputs=Column(str, "The texts that a system reads."),
        corpora=Column(int, "The number of corpora."),
        languages=Column(int, "The number of languages."),
        runs=Column(int, "The number of runs, without controls."),
    ),
)
def compute_tasks(evaluation: Evaluation) -> Iterator[Row]:
    for name, section in evaluation.plan.sections.items():
        task, results = section.task, evaluation.results
        scans = [
            scan
            for corpus in section.corpora.values()
            for scan in results.scan_splits(corpus).values()
        ]
        labels = {
            label for scan in scans for label in scan.select("label").unique().collect()[:, 0]
        }
        columns = scans[0].collect_schema() if scans else ()
        inputs = [column for column in ("text", "text_pair") if column in columns]
        systems = [system for system in evaluation.plan.systems if system.task == name]
        yield {
            "task": name,
            "title": task.title,
            "description": task.description,
            "metric": task.metrics[0],
            "metrics": ", ".join(task.metrics),
            "labels": ", ".join(sorted(labels)),
            "inputs": ", ".join(task.column_names.get(column, column) for column in inputs),
            "corpora": len(section.corpora),
            "languages": len(_list_task_languages(evaluation, name)),
            "runs": len({system.run for system in systems if system.kind != "control"}),
        }


def _list_source_paths(data: Data | Dataset | None) -> list[str]:
    """Return the hub ids and file paths that the study gives for `data`."""
    if data is None:
        return []
    paths = data.path.values() if isinstance(data.path, dict) else data.path or ()
    splits = [getattr(data, key, None) for key in SPLIT_KEYS]
    return list(
        dict.fromkeys([*paths, *(path for split in splits for path in _list_source_paths(split))])
    )


def _shorten_path(path: str) -> str:
    """Drop the directories of a path outside the project, except a template's last fixed one."""
    parts = Path(path).expanduser().parts
    if not (Path(*parts).is_absolute() or ".." in parts):
        return path
    template_index = next((index for index, part in enumerate(parts) if "{" in part), len(parts))
    return str(Path(*parts[max(template_index - 1, 0) :]))


def _describe_files(data: Data | Dataset | None) -> str:
    names = [_shorten_path(path) for path in _list_source_paths(data)]
    hidden_count = len(names[MAX_LISTED_FILES:])
    return ", ".join(names[:MAX_LISTED_FILES]) + f" and {hidden_count} more" * bool(hidden_count)


def _describe_origin(section: Section, name: str, corpus: PlannedCorpus) -> str:
    entry = section.corpora.get(name) or section.corpora.get(corpus.family or "")
    if entry is None:
        return _describe_files(
            {IN_DOMAIN: section.corpus, OUT_OF_DOMAIN: section.out_of_domain}.get(name)
        )
    if entry.parent or entry.concat:
        origin = " + ".join(entry.concat or [entry.parent or ""])
        return f"translated from {origin}" if entry.languages else f"from {origin}"
    origin = _describe_files(entry if entry.has_files else section.source)
    return f"translated from {origin}" if corpus.translators else origin


def _describe_splitting(corpus: PlannedCorpus) -> str:
    if not corpus.fold_count and "train" not in corpus.splits:
        return "test only"
    return "random" if corpus.split_method == "divided" else corpus.split_method


@declare_table(
    "corpora",
    title="Corpora",
    topic=Topic.DATA,
    row="corpus",
    description="The size of each corpus, and how it was split. With cross-validation, the "
    "training and dev rows are those of fold 1, and the test rows are those of all folds.",
    columns=define_columns(
        "task corpus origin splitting folds train_rows dev_rows test_rows language_count",
        "languages translators licences",
        origin=Column(str, "Its files or hub data set, or the corpora that it is made from."),
        splitting=Column(
            str,
            "`predefined` by the data, `cross-validated`, `random` (dev and test divided from "
            "`matched`) or `test only`.",
        ),
        folds=FOLD_COUNT,
        train_rows=Column(int, "The number of training rows."),
        dev_rows=Column(int, "The number of rows that select the epoch and the settings."),
        test_rows=Column(int, "The number of test rows."),
        language_count=Column(int, "The number of languages."),
        languages=Column(str, "Their codes, separated by spaces."),
        translators=Column(str, "The machine translators that it uses."),
        licences=Column(str, "The credit and licence of its sources, where they are known."),
    ),
)
def compute_corpora(evaluation: Evaluation) -> Iterator[Row]:
    results = evaluation.results

    def count_rows(rows: ArtifactRef | None) -> int | None:
        return results.count_rows(rows) if rows else None

    for task, section in evaluation.plan.sections.items():
        config = evaluation.plan.study.sections[task]
        for name, corpus in section.corpora.items():
            languages, prefix = results.list_languages(corpus), "1-" if corpus.fold_count else ""
            yield {
                "task": task,
                "corpus": name,
                "origin": _describe_origin(config, name, corpus),
                "splitting": _describe_splitting(corpus),
                "folds": corpus.fold_count,
                "train_rows": count_rows(corpus.splits.get(f"{prefix}train")),
                "dev_rows": count_rows(corpus.splits.get(f"{prefix}dev")),
                "test_rows": count_rows(corpus.splits.get("test")),
                "language_count": len(languages),
                "languages": " ".join(languages),
                "translators": ", ".join(sorted({*corpus.translators.values()})) or None,
                "licences": " ".join(corpus.licences) or None,
            }
        gold_run = next((run for run in evaluation.gold_runs if run.task == task), None)
        if gold_run and config.gold:
            yield {
                "task": task,
                "corpus": GOLD,
                "origin": _describe_files(config.gold.test),
                "splitting": "test only",
                "test_rows": sum(map(len, gold_run.rows.by_language.values())),
                "language_count": len(gold_run.rows.by_language),
                "languages": " ".join(gold_run.rows.by_language),
            }


@declare_table(
    "languages",
    title="Languages",
    topic=Topic.DATA,
    row="language of the study",
    description="The languages behind the codes in the other tables.",
    columns=define_columns(
        "language name family script",
        name=Column(str, "Its English name."),
        family=Column(str, "Its language family; `Other` if that is unknown."),
        script=Column(str, "Its writing system."),
    ),
)
def compute_languages(evaluation: Evaluation) -> Iterator[Row]:
    tasks = evaluation.plan.sections
    for code in sorted({code for task in tasks for code in _list_task_languages(evaluation, task)}):
        yield vars(get_language(code)) | {"language": code}


@declare_table(
    "systems",
    title="Systems",
    topic=Topic.TRAINING,
    row="run",
    description="Everything that was scored.",
    columns=define_columns(
        "task run system kind encoder train_on train_rows num_fewshot seeds folds settings status",
        train_rows=Column(int, "The number of training rows; with folds, that of fold 1."),
        num_fewshot=Column(int, "The number of examples in a language model's prompt."),
        seeds=Column(int, "The number of seeds; empty if it takes none."),
        folds=FOLD_COUNT,
        settings=Column(int, "The number of settings in its sweep."),
        status=Column(str, "The worst `status` in `scores` of the models that it was tested with."),
    ),
)
def compute_systems(evaluation: Evaluation) -> Iterator[Row]:
    predictions_by_run = group_by(
        evaluation.selected_predictions, lambda model: (model.system.task, model.system.run)
    )
    for key, systems in group_by(
        evaluation.plan.systems, lambda system: (system.task, system.run)
    ).items():
        first_system = systems[0]
        statuses = [model.status for model in predictions_by_run.get(key, ())]
        yield describe_run(first_system) | {
            "train_rows": first_system.training_rows
            and evaluation.results.count_rows(first_system.training_rows),
            "num_fewshot": first_system.num_fewshot,
            "seeds": len({system.seed for system in systems} - {None}) or None,
            "folds": len({system.fold for system in systems} - {None}) or None,
            "settings": len({system.setting for system in systems} - {None}) or None,
            "status": max(statuses, key=STATUSES.index, default=None),
        }
