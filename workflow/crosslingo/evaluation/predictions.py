"""Predictions joined to their rows: those of one model, and those of a run's seeds."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from crosslingo.evaluation.cells import Cells
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.results import STATUSES, StudyResults, is_baseline
from crosslingo.evaluation.samples import Sample, SuiteRows
from crosslingo.evaluation.table import Row
from crosslingo.study.plan import EvaluationSet, System

POOLED = "pooled"


class Predictions:
    """The predictions of one seed of a run on one suite, for one fold or pooled over folds."""

    def __init__(
        self,
        results: StudyResults,
        sources: Sequence[tuple[System, EvaluationSet]],
        is_pooled: bool = False,
    ) -> None:
        self._results, self.sources, self.is_pooled = results, sources, is_pooled
        self.system, evaluation_set = sources[0]
        self.corpus, self.suite = evaluation_set.corpus, evaluation_set.suite
        self.metrics = results.plan.sections[self.system.task].task.metrics
        self.fold = POOLED if is_pooled else self.system.fold and str(self.system.fold)
        # False for a single fold whose rows are scored as part of the pooled predictions.
        self.covers_suite = is_pooled or evaluation_set.fold_aggregation != "pool"
        self._predicted: np.ndarray | None = None

    @cached_property
    def status(self) -> str:
        statuses = (self._results.get_status(system) for system, _ in self.sources)
        return max(statuses, key=STATUSES.index)

    @cached_property
    def row_count(self) -> int | None:
        counts = [self._results.count_rows(source.request.rows) for _, source in self.sources]
        return None if None in counts else sum(filter(None, counts))

    @cached_property
    def is_complete(self) -> bool:
        return all(self._results.find_predictions(*source) for source in self.sources)

    @cached_property
    def rows(self) -> SuiteRows:
        files = tuple(
            (evaluation_set.request.rows, system.fold if self.is_pooled else None)
            for system, evaluation_set in self.sources
        )
        return self._results.read_suite_rows(files)

    def read_rows(self) -> pl.DataFrame:
        """Return the rows with `predicted`, the probabilities and any `fold`."""
        files = filter(None, (self._results.find_predictions(*source) for source in self.sources))
        scans = [self._results.store.scan_table(file) for file in files]
        predictions, rows = pl.concat(scans, how="diagonal_relaxed").collect(), self.rows.frame
        if predictions["id"].equals(rows["id"]):  # The usual case, and much faster than a join.
            joined_rows = rows.hstack(predictions.drop("id"))
        else:
            joined_rows = rows.join(predictions, on="id", how="left", maintain_order="left")
        self._predicted = self.rows.encode_labels(joined_rows["predicted"])
        is_single_fold = self.system.fold and not self.is_pooled
        return joined_rows.with_columns(fold=self.system.fold) if is_single_fold else joined_rows

    @property
    def predicted(self) -> np.ndarray:
        """The class index for each of `rows`. Only this is kept in memory."""
        if self._predicted is None:
            self.read_rows()
        assert self._predicted is not None
        return self._predicted

    @cached_property
    def replicates(self) -> dict[str, np.ndarray]:
        return self.rows.all_rows.score_predictions(self.predicted, self.metrics)


def _stack_seeds(scores: list[list[dict[str, np.ndarray]]]) -> dict[str, np.ndarray]:
    """Average each seed's folds, and return seeds x replicates by metric."""
    return {
        metric: np.stack([np.mean([fold[metric] for fold in folds], axis=0) for folds in scores])
        for metric in scores[0][0]
    }


class RunPredictions:
    """The predictions of all seeds of one run on one suite."""

    def __init__(self, predictions: Sequence[Predictions]) -> None:
        first = predictions[0]
        self.system, self.corpus, self.suite = first.system, first.corpus, first.suite
        self.task, self.run, self.kind = self.system.task, self.system.run, self.system.kind
        self.metrics, self.is_baseline = first.metrics, is_baseline(self.system)
        self.has_failed = any(model.status == "failed" for model in predictions)
        self.models = [model for model in predictions if not model.is_pooled]
        covering_models = [model for model in predictions if model.covers_suite]
        self.row_count = covering_models[0].row_count
        # Each seed that has a score. It has several entries if each fold predicts all the rows.
        self.seeds = [
            folds
            for folds in group_by(covering_models, lambda model: model.system.seed).values()
            if not self.has_failed and all(fold.is_complete for fold in folds)
        ]

    @cached_property
    def keys(self) -> Row:
        """The key columns of this run and suite in a table."""
        return describe_run(self.system) | {"corpus": self.corpus, "suite": self.suite}

    @property
    def rows(self) -> SuiteRows:
        return self.seeds[0][0].rows

    @cached_property
    def replicates(self) -> dict[str, np.ndarray]:
        """Seeds x replicates of each metric, on all rows."""
        return _stack_seeds([[fold.replicates for fold in folds] for folds in self.seeds])

    def score_sample(self, sample: Sample, metrics: Iterable[str] = ()) -> dict[str, np.ndarray]:
        """Return seeds x replicates of each of `metrics` (default: the task's) on `sample`."""
        metrics = tuple(metrics) or self.metrics
        return _stack_seeds(
            [
                [sample.score_predictions(fold.predicted, metrics) for fold in folds]
                for folds in self.seeds
            ]
        )

    def compute_correctness(self, row_indices: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return seeds x rows: the share of a seed's folds that predict the row's label."""
        labels = self.rows.labels[row_indices]
        return np.array(
            [
                np.mean([fold.predicted[row_indices] == labels for fold in folds], axis=0)
                for folds in self.seeds
            ]
        )

    @cached_property
    def cells(self) -> Cells:
        return Cells.from_correctness(self.rows, self.compute_correctness())


def describe_run(system: System) -> Row:
    return {
        "task": system.task,
        "run": system.run,
        "system": system.run.removesuffix(f"/{system.train_on}"),
        "kind": system.kind,
        "encoder": system.encoder,
        "train_on": system.train_on,
    }
