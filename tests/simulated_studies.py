"""Scoring a test project on simulated predictions."""

import polars as pl
from benchmarks.simulated_store import fill_store

from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.registry import load_tables


def evaluate_study(project, predict, seed=0):
    """Return a function from a table's name to its rows."""
    planned_study = project.plan_study()
    with project.activate():
        fill_store(project.store, planned_study, predict, seed)
    evaluation = Evaluation(planned_study.plan, project.store)
    return lambda name: load_tables()[name].compute(evaluation)


def predict_constant(system, rows, generator):
    return pl.repeat(rows["label"].min(), len(rows), eager=True)
