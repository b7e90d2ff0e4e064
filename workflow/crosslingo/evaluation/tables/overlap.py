"""The rows that a training set shares with the suites that score its models."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.plan import IN_DOMAIN, EvaluationSet, System


def _is_listed(evaluation: Evaluation, system: System, evaluation_set: EvaluationSet) -> bool:
    """Translations of one source have the same examples, so a corpus's own splits suffice."""
    names = system.train_on, evaluation_set.corpus
    corpora = [evaluation.find_corpus(system.task, name) for name in names]
    is_sibling = names[0] != names[1] and all(
        corpus and corpus.source_language for corpus in corpora
    )
    return evaluation_set.request.selection != "test" and not is_sibling


def _name_training_set(system: System) -> str:
    corpus = "" if system.fold and system.train_on in (None, IN_DOMAIN) else system.train_on
    return f"{corpus} fold {system.fold}".strip() if system.fold else corpus or IN_DOMAIN


@declare_table(
    "overlap",
    title="Overlap with the training rows",
    topic=Topic.DATA,
    row="training set and suite",
    description="Texts are compared before translation, without case, spacing and punctuation.",
    columns=define_columns(
        "task train_on suite n same_example same_group near_duplicate corpus",
        same_example=Column(int, "The number of rows whose texts are also in the training set."),
        same_group=Column(int, "The number whose group, such as a premise, is."),
        near_duplicate=Column(int, "The number that differ from a training row by at most a word."),
    ),
)
def compute_overlap(evaluation: Evaluation) -> list[Row]:
    rows = {}
    for system in evaluation.plan.systems:
        for evaluation_set in system.evaluation_sets:
            corpus, suite = evaluation_set.corpus, evaluation_set.suite
            key = system.training_rows, corpus, suite
            if key in rows or not _is_listed(evaluation, system, evaluation_set):
                continue
            if (overlap := evaluation.overlaps.get_overlap(system, evaluation_set)) is not None:
                rows[key] = {
                    "task": system.task,
                    "train_on": _name_training_set(system),
                    "corpus": corpus,
                    "suite": corpus if suite == "ood" else suite,
                    "n": overlap.row_count,
                    "same_example": overlap.same_example_count,
                    "same_group": None if suite == "ood" else overlap.same_group_count,
                    "near_duplicate": len(overlap.near_duplicate_items),
                }
    return list(rows.values())


def _mark_near_duplicates(evaluation: Evaluation, run: RunPredictions) -> np.ndarray:
    """Return whether each row is a near-duplicate of a training row of its model."""
    sources = (source for predictions in run.seeds[0] for source in predictions.sources)
    overlaps = filter(None, (evaluation.overlaps.get_overlap(*source) for source in sources))
    items = [overlap.near_duplicate_items for overlap in overlaps]
    if not any(map(len, items)):
        return np.zeros(0, dtype=bool)
    return run.rows.frame["item"].is_in(pl.concat(items).implode()).to_numpy()


@declare_table(
    "near_duplicate_scores",
    title="Scores with and without near-duplicates",
    topic=Topic.DATA,
    row="run, suite with near-duplicates of its training rows, and subset",
    description="The subsets also differ in length and labels, so a gap alone proves no leak.",
    columns=define_columns(
        "task run corpus suite metric subset mean low high n interval_covers",
        subset=Column(str, "`all` rows, those that are a `near_duplicate`, or the `other` rows."),
    ),
)
def compute_near_duplicate_scores(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        if not (is_near := _mark_near_duplicates(evaluation, run)).any():
            continue
        metric = run.metrics[0]
        subsets = {"all": np.ones_like(is_near), "near_duplicate": is_near, "other": ~is_near}
        for subset, mask in subsets.items():
            if mask.any():
                replicates = run.score_sample(
                    run.rows.select_sample(np.flatnonzero(mask)), [metric]
                )[metric]
                keys = {"metric": metric, "subset": subset, "n": int(mask.sum())}
                yield run.keys | keys | estimate_mean(replicates, metric)
