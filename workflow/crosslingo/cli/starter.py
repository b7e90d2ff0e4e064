"""A first study for a user's own files, validated before it is written."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from crosslingo.catalog.languages import normalize_language
from crosslingo.cli.local_data import read_paths
from crosslingo.study.config.data import Data
from crosslingo.study.config.translators import load_catalog_translators
from crosslingo.study.load import validate_study
from crosslingo.study.plan import Plan
from crosslingo.study.planning.sources import get_dataset_name
from crosslingo.study.planning.study import plan_study
from crosslingo.study.tasks import Task

HEADER = """\
# config/README.md describes every key.
# minilm is quick on a CPU. For better scores on a GPU: xlm-r-base at 2e-5 for 5 epochs.
# Add `final_model: true` to a run to also fit a model on all the rows, for `crosslingo predict`.
"""
DEFAULT_RUN = frozendict(encoder="minilm", epochs=3, learning_rate=1e-4)
SEEDS = (0, 1, 2)
# The first translator that covers a language is used, so the smallest download comes first.
TRANSLATORS = ("t5-small", "nllb-200", "madlad-400")


@dataclass(frozen=True)
class StarterData:
    task: Task
    paths: Mapping[str, str]  # By key of a study's corpus: `path`, `train`, `test` and so on.
    columns: Mapping[str, str | tuple[str, ...]]
    labels: Mapping[str, str]
    extra_columns: Path | None


def create_starter_study(
    directory: Path, sections: Sequence[StarterData], language: str | None, targets: Sequence[str]
) -> str:
    """The text of a study in `directory`. Only the first of `sections` is translated."""
    name = re.sub(r"[^\w.+-]+", "-", directory.resolve().name).strip("-.+")
    study: dict[str, Any] = {
        "name": name if name.lower() not in ("", "store") else "study",
        "seeds": list(SEEDS),
    }
    language = language and (normalize_language(language) or language)
    targets = [normalize_language(target) or target for target in targets]
    for index, data in enumerate(sections):
        study[data.task.name] = _build_section(data, language, () if index else targets)
    with tempfile.TemporaryDirectory() as temporary_store:
        settings = _relativize_paths(study, Path()) | {"store": temporary_store}
        _print_summary(plan_study(validate_study(settings, "The study for these options")).plan)
    return HEADER + yaml.safe_dump(
        _relativize_paths(study, directory),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )


def _build_section(
    data: StarterData, language: str | None, targets: Sequence[str]
) -> dict[str, Any]:
    local_paths = {key: path for key, path in data.paths.items() if not _is_hub_id(path)}
    stated_languages = _read_languages(data, list(local_paths.values()))
    dataset: dict[str, Any] = {
        **data.paths,
        **{key: Path(path).expanduser() for key, path in local_paths.items()},
        "columns": dict(data.columns),
        "labels": dict(data.labels),
        "extra_columns": data.extra_columns,
    }
    dataset = {key: value for key, value in dataset.items() if value}
    if targets or "matched" in dataset:
        default_language = min(stated_languages) if len(stated_languages) == 1 else "en"
        return _build_translated_section(dataset, language or default_language, targets)
    if language and len(stated_languages) > 1:
        corpora = {"all": dataset, language: {"from": "all", "filter_languages": [language]}}
        return {
            "corpora": corpora,
            "runs": [{**DEFAULT_RUN, "train_on": [*corpora], "evaluate_on": ["all"]}],
        }
    corpus = dataset["path"] if dataset.keys() == {"path"} else dataset
    return {
        "corpus": corpus,
        **({"language": language} if language else {}),
        "runs": [dict(DEFAULT_RUN)],
    }


def _is_hub_id(path: str) -> bool:
    return get_dataset_name(Data(path=(path,))) is not None and not Path(path).expanduser().exists()


def _read_languages(data: StarterData, paths: Sequence[str]) -> set[str]:
    """Return the language codes in `paths`. Raise `UserError` if a file is invalid."""
    if not paths:
        return set()
    rows = read_paths(data.task, paths, data.columns, data.labels, data.extra_columns).table
    return set(rows["language"].drop_nulls().unique())


def _build_translated_section(
    source: dict[str, Any], language: str, targets: Sequence[str]
) -> dict[str, Any]:
    corpora = {"original": {"languages": [language]}}
    section: dict[str, Any] = {"source": source, "source_language": language}
    if targets:
        catalog = load_catalog_translators()
        selected_translators = {
            next((name for name in TRANSLATORS if catalog[name].covers(language, target)), None)
            for target in targets
        }
        section["translators"] = [name for name in TRANSLATORS if name in selected_translators] or [
            *TRANSLATORS
        ]
        corpora["mixed"] = {"languages": list(dict.fromkeys([language, *targets]))}
        licences = (f"{name}, {catalog[name].licence}" for name in section["translators"])
        print(f"Translators: {'; '.join(licences)}")
    return section | {"corpora": corpora, "runs": [{**DEFAULT_RUN, "train_on": list(corpora)}]}


def _relativize_paths(value: Any, directory: Path) -> Any:
    """Write paths relative to `directory`, so that a project and its data can move together."""
    if isinstance(value, dict):
        return {key: _relativize_paths(item, directory) for key, item in value.items()}
    if isinstance(value, Path):
        return os.path.relpath(value.resolve(), directory.resolve())
    return list(value) if isinstance(value, tuple) else value


def _print_summary(plan: Plan) -> None:
    for task_name, section in plan.sections.items():
        corpus = next(iter(section.corpora.values()))
        if corpus.fold_count:
            print(f"{task_name}: the data has no test split, so it gets {corpus.fold_count} folds.")
        elif corpus.split_method == "predefined":
            print(f"{task_name}: the data's own split is used.")
