"""The inputs of every table: the plan, its results, and the selected predictions."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from crosslingo.corpora.statistics import tokenize_rows
from crosslingo.errors import UserError
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.overlaps import OverlapFinder
from crosslingo.evaluation.predictions import Predictions, RunPredictions
from crosslingo.evaluation.results import StudyResults
from crosslingo.evaluation.selection import ModelSelection, get_sweep_key
from crosslingo.store import Store
from crosslingo.study.plan import (
    OUT_OF_DOMAIN,
    EvaluationSet,
    Plan,
    PlannedCorpus,
    System,
)


class Evaluation:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.store = plan, store
        self.results = StudyResults(plan, store)
        self.selection = ModelSelection(self.results)
        self.overlaps = OverlapFinder(self.results)
        self.tables: dict[str, pl.DataFrame] = {}  # Computed tables, by name.
        self.missing = dict(plan.missing)  # The remedy for each unavailable output.

    def find_corpus(self, task: str, name: str | None) -> PlannedCorpus | None:
        """Return None for `gold`, and for the training corpus of a system that has none."""
        corpora = self.plan.sections[task].corpora
        is_protocol = name and name not in corpora and name.startswith(OUT_OF_DOMAIN)
        return corpora.get(OUT_OF_DOMAIN if is_protocol else name or "")

    def get_category_names(self, task: str, corpus_name: str) -> dict[str, str]:
        corpus = self.find_corpus(task, corpus_name)
        return (corpus or self.plan.study.sections[task]).category_names

    def tokenize_texts(self, task: str, rows: pl.DataFrame) -> pl.Series | None:
        """Return the words of each text; None if `task` counts none or a tokenizer is missing."""
        if not self.plan.sections[task].task.word_statistics:
            return None
        try:
            return tokenize_rows(rows)
        except UserError as error:
            remedy = f"{error} Then run the study with `--forcerun score`."
            self.missing["Sentence lengths and the share of common words"] = remedy
            return None

    def _iterate_selected_sources(self) -> Iterator[tuple[System, EvaluationSet]]:
        for system in self.plan.systems:
            failed_candidate = self.selection.find_failed_candidate(get_sweep_key(system))
            if failed_candidate and system.setting != failed_candidate.setting:
                continue
            for evaluation_set in system.evaluation_sets:
                request = evaluation_set.request
                if self.results.count_rows(request.rows) == 0:
                    continue
                if failed_candidate:  # No setting is selected, so every seed is marked as failed.
                    yield failed_candidate.model_copy(update={"seed": system.seed}), evaluation_set
                elif self.selection.is_selected(system, request.selection):
                    yield system, evaluation_set

    def _aggregate_folds(self, sources: list[tuple[System, EvaluationSet]]) -> list[Predictions]:
        """Aggregate `sources`, which are the folds of one seed on one suite."""
        # The order must not depend on the chosen settings, since seeds share their rows.
        sources.sort(key=lambda source: (source[0].fold or 0, source[1].request.selection))
        sources_by_fold = group_by(sources, lambda source: source[0].fold)
        folds = {
            fold: Predictions(self.results, fold_sources)
            for fold, fold_sources in sources_by_fold.items()
        }
        match sources[0][1].fold_aggregation:
            case "pool":
                return [*folds.values(), Predictions(self.results, sources, is_pooled=True)]
            case "best":
                best_system = self.selection.select_fold([fold.system for fold in folds.values()])
                return [folds[best_system.fold]]
        return list(folds.values())

    @cached_property
    def selected_predictions(self) -> list[Predictions]:
        """Each seed's predictions on each suite, with the settings and folds that were chosen."""
        sources_by_seed = group_by(
            self._iterate_selected_sources(),
            lambda source: (source[0].task, source[0].run, source[0].seed),
        )
        return [
            predictions
            for seed_sources in sources_by_seed.values()
            for sources in group_by(
                seed_sources, lambda source: (source[1].corpus, source[1].suite)
            ).values()
            for predictions in self._aggregate_folds(sources)
        ]

    @cached_property
    def rejected_predictions(self) -> list[Predictions]:
        """The dev predictions of the settings that were not chosen, which get no test score."""
        return [
            Predictions(self.results, [(system, evaluation_set)])
            for key, candidates in self.selection.sweeps.items()
            for system in candidates
            if self.selection.find_failed_candidate(key) or not self.selection.is_selected(system)
            for evaluation_set in system.evaluation_sets
            if evaluation_set.suite == "dev"
        ]

    @cached_property
    def _runs_on_all_suites(self) -> list[RunPredictions]:
        predictions_by_run = group_by(
            self.selected_predictions,
            lambda model: (model.system.task, model.system.run, model.corpus, model.suite),
        )
        return [RunPredictions(predictions) for predictions in predictions_by_run.values()]

    @cached_property
    def runs(self) -> list[RunPredictions]:
        """Each run on each test suite, whether or not it has a score."""
        return [run for run in self._runs_on_all_suites if run.suite not in ("dev", "gold-dev")]

    def _drop_failed(self, runs: list[RunPredictions]) -> list[RunPredictions]:
        failed_run_keys = {
            (run.task, run.run) for run in self._runs_on_all_suites if run.has_failed
        }
        return [run for run in runs if run.seeds and (run.task, run.run) not in failed_run_keys]

    @cached_property
    def scored_runs(self) -> list[RunPredictions]:
        """`runs` without runs that have a failed model, to avoid survivorship bias in means."""
        return self._drop_failed(self.runs)

    @cached_property
    def gold_runs(self) -> list[RunPredictions]:
        """The scored runs on the suites `gold` and `gold-dev`."""
        gold_suites = ("gold", "gold-dev")
        return self._drop_failed(
            [run for run in self._runs_on_all_suites if run.suite in gold_suites]
        )

    @cached_property
    def crossed_runs(self) -> list[RunPredictions]:
        """The scored runs on a suite that has its items in every pair of languages."""
        return [
            run
            for run in self.gold_runs
            if run.suite == "gold" and "pair_language" in run.rows.frame.columns
        ]
