"""Accuracy in each gold language, and what holding that language out of training changes."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean, resample_means
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.significance import TEST_COLUMNS, compare_runs, conclude_family
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.jackknife import index_groups

SUITE_BY_SPLIT = frozendict(test="gold", dev="gold-dev")
EXPOSURE = Column(
    str, "Whether the run was `trained` on the language, had it `held out`, or left it `unseen`."
)


class LanguageAccuracy(NamedTuple):
    run: RunPredictions
    language: str
    exposure: str | None  # None for a system without a training corpus.
    replicates: np.ndarray
    groups: np.ndarray


def _get_exposure(evaluation: Evaluation, run: RunPredictions, language: str) -> str | None:
    corpus = evaluation.find_corpus(run.task, run.system.train_on)
    if corpus is None or run.system.training_rows is None:
        return None
    if language in corpus.held_out_languages:
        return "held out"
    training_languages = evaluation.results.read_languages(run.system.training_rows)
    return "trained" if language in training_languages else "unseen"


def _iterate_accuracies(evaluation: Evaluation) -> Iterator[LanguageAccuracy]:
    """Pool the gold splits that `transfer_splits` names."""
    sections = evaluation.plan.study.sections
    runs = [
        run
        for run in evaluation.gold_runs
        for split in sections[run.task].transfer_splits
        if run.suite == SUITE_BY_SPLIT[split] and not run.is_baseline
    ]
    for suites in group_by(runs, lambda run: (run.task, run.run)).values():
        for language in sorted({code for run in suites for code in run.rows.by_language}):
            correctness, group_ids = [], []
            for run in suites:
                if sample := run.rows.by_language.get(language):
                    correctness.append(run.compute_correctness(sample.row_indices))
                    group_ids.append(run.rows.group_ids[sample.row_indices])
            groups = index_groups(np.concatenate(group_ids))
            replicates = resample_means(np.hstack(correctness), groups)
            exposure = _get_exposure(evaluation, suites[0], language)
            yield LanguageAccuracy(suites[0], language, exposure, replicates, groups)


@declare_table(
    "transfer",
    title="Transfer to each gold language",
    topic=Topic.LANGUAGES,
    row="run and gold language",
    description="Accuracy on the gold rows whose texts are all in the language.",
    columns=define_columns(
        "run encoder train_on language exposure accuracy low high n approximate",
        "task interval_covers",
        exposure=EXPOSURE,
        accuracy=Column(float, "The share of rows that are classified correctly."),
    ),
)
def compute_transfer(evaluation: Evaluation) -> Iterator[Row]:
    for run, language, exposure, replicates, groups in _iterate_accuracies(evaluation):
        keys = run.keys | {"language": language, "exposure": exposure, "n": len(groups)}
        yield keys | estimate_mean(replicates, "accuracy", "accuracy")


@declare_table(
    "transfer_comparisons",
    title="The cost of holding out a language",
    topic=Topic.COMPARISONS,
    row="held-out language, and run of the same encoder that did not hold it out",
    description="`run_a` held the language out. These tests are one family.",
    columns=define_columns(
        "language exposure_b run_a run_b",
        TEST_COLUMNS,
        "confounds task",
        difference=Column(float, "The accuracy of `run_a` minus that of `run_b`."),
        exposure_b=EXPOSURE,
    ),
)
def compute_transfer_comparisons(evaluation: Evaluation) -> list[Row]:
    accuracies = (entry for entry in _iterate_accuracies(evaluation) if entry.run.kind != "control")
    accuracy_groups = group_by(
        accuracies, lambda entry: (entry.run.task, entry.run.system.encoder, entry.language)
    )
    return conclude_family(
        compare_runs(
            evaluation,
            {held_out.run: held_out.replicates, reference.run: reference.replicates},
            held_out.groups,
            language=held_out.language,
            exposure_b=reference.exposure,
        )
        for entries in accuracy_groups.values()
        for held_out, reference in permutations(entries, 2)
        if held_out.exposure == "held out" != reference.exposure
    )
