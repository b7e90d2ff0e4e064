"""The choice of a sweep's setting and of the best fold, by one ranking on validation rows."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import Predictions
from crosslingo.evaluation.results import StudyResults
from crosslingo.study.plan import System


class Rank(NamedTuple):
    """The sort key of a candidate: non-collapsed seed count first, then validation score."""

    usable_seed_count: int  # Seeds that kept an epoch which predicts more than one class.
    validation_score: float  # The mean over seeds; -inf if any of them has no score.


class SweepKey(NamedTuple):
    """Each fold chooses its own setting, since one fold's dev rows are another's training rows."""

    task: str
    run: str
    fold: int | None


def get_sweep_key(system: System) -> SweepKey:
    return SweepKey(system.task, system.run, system.fold)


class ModelSelection:
    """Selects sweep settings and folds, reading their results lazily."""

    def __init__(self, results: StudyResults) -> None:
        self._results = results
        swept_systems = (system for system in results.plan.systems if system.setting)
        self.sweeps = group_by(swept_systems, get_sweep_key)
        self.rank_settings = cache(self._rank_settings)
        self.find_failed_candidate = cache(self._find_failed_candidate)

    def _get_validation_score(self, system: System, selection: str) -> float | None:
        if system.trained_model:
            training = self._results.read_training(system)
            epoch = training.best_epochs.get(selection) if training else None
            return training.epochs[epoch - 1].scores[selection] if training and epoch else None
        # With no epochs, the validation rows are the suite that the selection is named after.
        # The other half of a fold is pooled, unlike the test rows of an unrelated corpus.
        sorted_sets = sorted(
            system.evaluation_sets, key=lambda item: item.corpus != system.train_on
        )
        for evaluation_set in (item for item in sorted_sets if item.fold_aggregation != "average"):
            if (evaluation_set.suite, evaluation_set.request.selection) == (selection, "dev"):
                predictions = Predictions(self._results, [(system, evaluation_set)])
                if predictions.is_complete:
                    return float(predictions.replicates[predictions.metrics[0]][0])
                break
        return None

    def rank_candidate(self, seeds: Iterable[System], selection: str = "dev") -> Rank:
        """Rank the `seeds` of one candidate on the validation set named `selection`."""
        scores, usable_seed_count = [], 0
        for system in seeds:
            score = self._get_validation_score(system, selection)
            if score is None or math.isnan(score):
                scores.append(-math.inf)
            else:
                scores.append(score)
                usable_seed_count += not self._results.is_collapsed(system, selection)
        return Rank(usable_seed_count, fmean(scores))

    def _rank_settings(self, key: SweepKey, selection: str) -> dict[str | None, Rank]:
        systems_by_setting = group_by(self.sweeps[key], lambda system: system.setting)
        return {
            setting: self.rank_candidate(seeds, selection)
            for setting, seeds in systems_by_setting.items()
        }

    def _find_failed_candidate(self, key: SweepKey) -> System | None:
        """Return the first failed system in the sweep `key`. Such a sweep selects no setting."""
        return next(filter(self._results.has_failed, self.sweeps.get(key, ())), None)

    def is_selected(self, system: System, selection: str = "dev") -> bool:
        """Whether `system` has the best setting of its sweep, or is in no sweep."""
        if not system.setting:
            return True
        ranks = self.rank_settings(get_sweep_key(system), selection)
        return system.setting == max(ranks, key=ranks.__getitem__)

    def select_fold(self, folds: Sequence[System]) -> System:
        """Return the first failed system in `folds`, or else the one with the best dev rank."""
        failed_fold = next(filter(self._results.has_failed, folds), None)
        return failed_fold or max(folds, key=lambda system: self.rank_candidate([system]))
