"""The pairs of runs to compare on one suite. Extra tests reduce the corrected tests' power."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.study.config.systems import Comparison

type RunPair = tuple[RunPredictions, RunPredictions]


def drop_repeated_pairs(
    pairs: Iterable[RunPair], excluded: Iterable[RunPair] = ()
) -> list[RunPair]:
    """Keep the first of each unordered pair that is not in `excluded`."""
    pairs_by_runs, excluded_runs = group_by(pairs, frozenset), set(map(frozenset, excluded))
    return [
        duplicate_pairs[0]
        for runs, duplicate_pairs in pairs_by_runs.items()
        if runs not in excluded_runs
    ]


def iterate_declared_pairs(
    evaluation: Evaluation, runs: Sequence[RunPredictions]
) -> Iterator[tuple[Comparison, RunPair]]:
    runs_by_name = {run.run: run for run in runs}
    for comparison in evaluation.plan.study.sections[runs[0].task].comparisons:
        first, second = map(runs_by_name.get, comparison.systems)
        if first and second and comparison.includes_corpus(first.corpus):
            yield comparison, (first, second)


def _find_reference(
    evaluation: Evaluation, run: RunPredictions, earlier_runs: Sequence[RunPredictions]
) -> RunPredictions:
    """Return the run on the previous `train_size`, else on a parent corpus, else the first."""
    corpus = evaluation.find_corpus(run.task, run.system.train_on)
    previous_corpus = evaluation.find_corpus(run.task, earlier_runs[-1].system.train_on)
    if (
        corpus
        and previous_corpus
        and corpus.train_size
        and corpus.family == (previous_corpus.family or "")
    ):
        return earlier_runs[-1]
    parents = corpus.parents if corpus else ()
    return next(
        (earlier_run for earlier_run in earlier_runs if earlier_run.system.train_on in parents),
        earlier_runs[0],
    )


def iterate_corpus_pairs(
    evaluation: Evaluation, runs: Sequence[RunPredictions]
) -> Iterator[RunPair]:
    """Pair the runs of one system that differ in their training corpus."""
    for system_runs in group_by(runs, lambda run: run.keys["system"]).values():
        for index, run in enumerate(system_runs[1:], 1):
            yield _find_reference(evaluation, run, system_runs[:index]), run


def iterate_system_pairs(runs: Sequence[RunPredictions]) -> Iterator[RunPair]:
    """Pair the first run on a training corpus, or of a language model, with each later one."""
    runs_by_corpus = group_by(runs, lambda run: run.system.train_on)
    language_model_runs = (run for run in runs if run.kind == "language_model")
    runs_by_model = group_by(language_model_runs, lambda run: run.system.encoder)
    for first_run, *other_runs in [*runs_by_corpus.values(), *runs_by_model.values()]:
        yield from ((first_run, other_run) for other_run in other_runs)


def iterate_leading_pair(runs: Sequence[RunPredictions]) -> Iterator[RunPair]:
    """Pair the two highest-scoring runs, if there are two."""
    means = np.array([run.replicates[run.metrics[0]][:, 0].mean() for run in runs])
    if len(runs) > 1:
        first_index, second_index = sorted(np.argsort(-means, kind="stable")[:2])
        yield runs[first_index], runs[second_index]


def iterate_control_pairs(runs: Sequence[RunPredictions]) -> Iterator[RunPair]:
    """Pair each run with the controls of its training corpus, or of the first if it has none."""
    controls = group_by(
        (run for run in runs if run.kind == "control"), lambda run: run.system.train_on
    )
    default_controls = controls.get(runs[0].corpus) or next(iter(controls.values()), [])
    for run in runs:
        for control in controls.get(run.system.train_on, default_controls):
            # A hypothesis-only control is tested against the baselines.
            if run.kind != "control" or (control.is_baseline and not run.is_baseline):
                yield run, control
