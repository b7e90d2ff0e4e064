"""The provenance of the results, and the study's missing components."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import TABLES, Column, Row, Topic, declare_table
from crosslingo.study.config.study import Study
from crosslingo.study.specs.base import FileRef
from crosslingo.study.specs.metadata import DownloadMetadata
from crosslingo.study.specs.sources import DownloadSpec, ReadSpec

HASH_LENGTH = 16


@declare_table(
    "missing",
    title="What could not run",
    topic=Topic.PROVENANCE,
    row="part of the study that could not run",
    description="The rest of the study is complete without these.",
    columns=define_columns(
        "what remedy",
        what=Column(str, "The part."),
        remedy=Column(str, "What to do about it."),
    ),
    is_deferred=True,
)
def compute_missing(evaluation: Evaluation) -> list[Row]:
    return [
        {"what": component, "remedy": remedy} for component, remedy in evaluation.missing.items()
    ]


def _iterate_settings(study: Study) -> Iterator[tuple[str, str]]:
    """Yield each section's keys, with the defaults filled in."""
    for task, section in study.sections.items():
        for key, value in section.model_dump(mode="json", by_alias=True, exclude_none=True).items():
            if key in ("runs", "corpora"):
                for name, entry in enumerate(value) if key == "runs" else value.items():
                    yield f"{task}.{key}.{name}", json.dumps(entry, ensure_ascii=False)
            elif value not in ([], {}):
                yield f"{task}.{key}", json.dumps(value, ensure_ascii=False)


def _iterate_inputs(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    """Yield each download's commit, each file's hash and each library's version."""
    libraries = {("crosslingo", version("crosslingo"))}
    for display_name, _, manifest in evaluation.results.iterate_manifests():
        libraries.update(manifest.libraries.items())
        if manifest.stage == DownloadSpec.stage:
            origin = DownloadSpec.model_validate(manifest.spec).origin
            name = (
                origin if isinstance(origin, str) else f"local copy {origin.sha256[:HASH_LENGTH]}"
            )
            yield display_name, DownloadMetadata.model_validate(manifest.metadata).commit or name
        if manifest.stage == ReadSpec.stage:
            spec = ReadSpec.model_validate(manifest.spec)
            files = [source.file for source in (*spec.sources, spec.extra_columns) if source]
            for file in files:
                if isinstance(file, FileRef):
                    yield (
                        display_name,
                        f"{Path(file.path).name}, SHA-256 {file.sha256[:HASH_LENGTH]}",
                    )
    yield from sorted(libraries)


def _iterate_items(evaluation: Evaluation) -> Iterator[tuple[str, object]]:
    plan, study = evaluation.plan, evaluation.plan.study
    yield from {"study": study.name, "plan": plan.id, "data_seed": study.data_seed}.items()
    yield "seeds", ", ".join(map(str, study.seeds))
    if study.note:
        yield "note", study.note
    corpora = [corpus for section in plan.sections.values() for corpus in section.corpora.values()]
    for language in sorted(
        {corpus.source_language for corpus in corpora if corpus.source_language}
    ):
        yield "source_language", language
    yield from _iterate_settings(study)
    for licence in sorted({licence for corpus in corpora for licence in corpus.licences}):
        yield "licence", licence
    yield from _iterate_inputs(evaluation)
    # The report reads this list to detect a deleted table.
    file_stems = [
        file_stem
        for name, rows in evaluation.tables.items()
        for file_stem in TABLES[name].split_by_task(rows)
    ]
    yield "tables", " ".join(sorted([*file_stems, "provenance"]))


@declare_table(
    "provenance",
    title="Provenance",
    topic=Topic.PROVENANCE,
    row="setting, file, commit or library, and the list of `tables`",
    description="All that is needed to repeat the study.",
    columns=define_columns(
        "item value",
        item=Column(str, "What is recorded."),
        value=Column(str, "Its value, commit, hash or version."),
    ),
    is_deferred=True,
)
def compute_provenance(evaluation: Evaluation) -> list[Row]:
    return [{"item": item, "value": str(value)} for item, value in _iterate_items(evaluation)]
