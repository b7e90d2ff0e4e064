"""Read access to the stored results of a plan, any of which may be unfinished."""

from collections.abc import Iterator
from functools import cache

import polars as pl
import polars.selectors as cs

from crosslingo.evaluation.data_files import list_splits
from crosslingo.evaluation.samples import SuiteRows
from crosslingo.store import Store
from crosslingo.store.manifest import Manifest
from crosslingo.study.plan import EvaluationSet, Plan, PlannedCorpus, System
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.metadata import TrainMetadata

STATUSES = ("ok", "collapsed", "diverged", "failed")  # From best to worst.
GRID_FILE = "grid.parquet"


class StudyResults:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.store = plan, store
        self.is_finished = cache(store.is_finished)
        self.count_rows = cache(self._count_rows)
        self.read_suite_rows = cache(self._read_suite_rows)
        self.read_language_shares = cache(self._read_language_shares)
        self._read_training = cache(lambda model: store.read_metadata(model, TrainMetadata))
        self._failures: dict[tuple[ArtifactRef, int | None], bool] = {}
        self._statuses: dict[tuple[ArtifactRef, int | None], str] = {}

    def _count_rows(self, rows: ArtifactRef) -> int | None:
        if not self.is_finished(rows.result_id):
            return None
        return self.store.scan_table(rows).select(pl.len()).collect().item()

    def _read_suite_rows(self, files: tuple[tuple[ArtifactRef, int | None], ...]) -> SuiteRows:
        """Concatenate `files`, each of which is given with the fold to mark its rows with."""
        scans = []
        for file, fold in files:
            scan = self.store.scan_table(file)
            if file.file_name == GRID_FILE:  # It can have millions of rows.
                scan = scan.drop(cs.contains("text"))
            scans.append(scan.with_columns(fold=fold) if fold else scan)
        return SuiteRows(pl.concat(scans).collect())

    def iterate_manifests(self) -> Iterator[tuple[str, str, Manifest]]:
        """Yield the display name, id and manifest of each finished result."""
        for display_name, result_id in self.plan.results.items():
            if self.is_finished(result_id):
                yield display_name, result_id, self.store.read_manifest(result_id)

    def scan_splits(self, corpus: PlannedCorpus) -> dict[str, pl.LazyFrame]:
        """Scan the finished splits that together hold each row of `corpus` once."""
        return {
            split: self.store.scan_table(rows)
            for split, rows in list_splits(corpus).items()
            if self.is_finished(rows.result_id)
        }

    def list_languages(self, corpus: PlannedCorpus) -> list[str]:
        """Return the languages of the rows in `corpus`, sorted."""
        files = [rows for rows in list_splits(corpus).values() if self.is_finished(rows.result_id)]
        return sorted({code for rows in files for code in self.read_languages(rows)})

    def read_languages(self, rows: ArtifactRef) -> set[str]:
        return set(self.read_language_shares(rows))

    def _read_language_shares(self, rows: ArtifactRef) -> dict[str, float]:
        """Return each known language's share of the texts in `rows`."""
        columns = self.store.scan_table(rows).select(cs.ends_with("language")).collect()
        shares = pl.concat(columns.get_columns()).value_counts(normalize=True)
        return dict(shares.drop_nulls().iter_rows())

    def scan_original_corpora(self) -> Iterator[tuple[str, str, pl.LazyFrame]]:
        """Yield the task, name and rows of each corpus that is not made from another."""
        for task, section in self.plan.sections.items():
            for name, corpus in section.corpora.items():
                if not corpus.parents and (splits := self.scan_splits(corpus)):
                    scans = [
                        scan if len(splits) == 1 else scan.with_columns(split=pl.lit(split))
                        for split, scan in splits.items()
                    ]
                    yield task, name, pl.concat(scans, how="diagonal_relaxed")

    def read_training(self, system: System) -> TrainMetadata | None:
        """Return None unless `system` is fine-tuned and its training has finished."""
        model = system.trained_model
        return self._read_training(model) if model and self.is_finished(model.result_id) else None

    def find_predictions(self, system: System, evaluation_set: EvaluationSet) -> ArtifactRef | None:
        """Return None if `system` failed, or diverged before its first checkpoint."""
        file = system.predictions / evaluation_set.request.file_name
        return file if not self.has_failed(system) and self.store.get_path(file).exists() else None

    def has_failed(self, system: System) -> bool:
        """Whether the model, the predictions or the rows to score are unfinished."""
        key = system.predictions, system.fold
        if key not in self._failures:
            rows = [evaluation_set.request.rows for evaluation_set in system.evaluation_sets]
            required_artifacts = filter(None, [system.predictions, system.trained_model, *rows])
            self._failures[key] = not all(
                self.is_finished(file.result_id) for file in required_artifacts
            )
        return self._failures[key]

    def get_status(self, system: System) -> str:
        """Return one of `STATUSES`. A control that is not fine-tuned cannot collapse."""
        key = system.predictions, system.fold
        if key not in self._statuses:
            self._statuses[key] = self._compute_status(system)
        return self._statuses[key]

    def _compute_status(self, system: System) -> str:
        if self.has_failed(system):
            return "failed"
        if is_baseline(system):
            return "ok"
        if (training := self.read_training(system)) and training.diverged:
            return "diverged"
        selections = {
            evaluation_set.request.selection
            for evaluation_set in system.evaluation_sets
            if evaluation_set.suite != "ood"
        }
        is_collapsed = any(self.is_collapsed(system, selection) for selection in selections)
        return "collapsed" if is_collapsed else "ok"

    def is_collapsed(self, system: System, selection: str) -> bool:
        """Whether the epoch kept for `selection` predicts a single class. It reads no label."""
        suites = ("ood",) if selection == "ood" else ("dev", "test", "mismatched")
        classes: set[str | None] = set()
        for evaluation_set in system.evaluation_sets:
            is_relevant = (
                evaluation_set.request.selection == selection and evaluation_set.suite in suites
            )
            if is_relevant and (file := self.find_predictions(system, evaluation_set)):
                predicted = self.store.scan_table(file).select("predicted").unique().collect()
                classes.update(predicted.to_series())
                if len(classes) > 1:
                    return False
        return bool(classes)


def is_baseline(system: System) -> bool:
    """Whether `system` is a control with no encoder: the majority class or character n-grams."""
    return system.kind == "control" and system.trained_model is None
