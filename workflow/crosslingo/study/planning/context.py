"""The shared state for planning one section."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from crosslingo.study.config.section import Section
from crosslingo.study.plan import PlannedCorpus
from crosslingo.study.planning.planner import Planner
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.corpora import Grouping
from crosslingo.study.tasks import Task


@dataclass(frozen=True)
class SectionContext:
    planner: Planner
    task: Task
    section: Section

    @property
    def seed(self) -> int:
        return self.planner.study.data_seed

    @cached_property
    def source_language(self) -> str:
        config_key = f"{self.task.name}.source_language"
        return self.planner.resolve_language(config_key, self.section.source_language)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping(
            by_first_text=self.task.group_by_first_text,
            drop_overlap=self.section.overlap == "drop",
            source_language=self.source_language,
        )

    def get_max_rows(self, split: str) -> int | None:
        limits = (getattr(self.section.max_rows, split), self.planner.study.sample)
        return min(filter(None, limits), default=None)


@dataclass(frozen=True)
class Origin:
    """Rows that were read and split together, so that no example is in two of their splits.

    Every corpus derived from them inherits that. Rows of different origins may overlap.
    """

    seen_rows: tuple[ArtifactRef, ...]  # The training and validation rows.
    test_rows: tuple[ArtifactRef, ...]
    is_cross_validated: bool = False


def list_seen_rows(
    training_origins: Iterable[Sequence[Origin]], excluded_origin: Origin | None = None
) -> tuple[ArtifactRef, ...]:
    """List the origins' `seen_rows`, sorted so that ids do not depend on the study's order."""
    origins = set().union(*training_origins) - {excluded_origin}
    return tuple(sorted((rows for origin in origins for rows in origin.seen_rows), key=repr))


@dataclass(frozen=True)
class CorpusNode:
    """A planned corpus, with the origins of its training and of its test rows."""

    corpus: PlannedCorpus
    training_origins: tuple[Origin, ...]
    test_origins: tuple[Origin, ...]

    def update_corpus(self, **fields: Any) -> CorpusNode:
        return replace(self, corpus=self.corpus.model_copy(update=fields))
