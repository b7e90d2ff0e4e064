"""The scores of single models, and their means over seeds."""

from collections.abc import Iterator

import polars as pl

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.predictions import Predictions
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.plan import IN_DOMAIN, System

TRAIN_ON = Column(str, "The training corpus; empty for a section's single `corpus`.")


def _get_named_corpus(system: System) -> str | None:
    return None if system.train_on == IN_DOMAIN else system.train_on


def _list_scores(predictions: Predictions, run_name: str) -> Iterator[Row]:
    system = predictions.system
    for metric in predictions.metrics:
        row = {
            "task": system.task,
            "run": run_name,
            "encoder": system.encoder,
            "train_on": _get_named_corpus(system),
            "seed": system.seed,
            "fold": predictions.fold,
            "corpus": predictions.corpus,
            "suite": predictions.suite,
            "metric": metric,
            "n": predictions.row_count,
            "status": predictions.status,
        }
        if predictions.is_complete:
            row |= estimate_mean(predictions.replicates[metric][None], metric, "value")
        yield row


@declare_table(
    "scores",
    title="Scores of single models",
    topic=Topic.SCORES,
    row="model, suite and metric",
    description="A setting that a sweep did not choose has only its dev rows, as `run [setting]`.",
    columns=define_columns(
        "task run encoder train_on seed fold corpus suite metric value low high n status",
        train_on=TRAIN_ON,
        value=Column(float, "The score."),
        status=Column(
            str,
            "`ok`; `collapsed` if it predicts one class for everything; `diverged` if its loss "
            "stopped being finite; `failed` if its model or its predictions are unfinished.",
        ),
    ),
)
def compute_scores(evaluation: Evaluation) -> Iterator[Row]:
    for predictions in evaluation.selected_predictions:
        if predictions.suite != "gold-dev":
            yield from _list_scores(predictions, predictions.system.run)
    for predictions in evaluation.rejected_predictions:
        system = predictions.system
        yield from _list_scores(predictions, f"{system.run} [{system.setting}]")


def _collect_values(models: list[Predictions], metric: str) -> pl.Series:
    values = [model.replicates[metric][0] for model in models if model.is_complete]
    return pl.Series(values, dtype=pl.Float64).drop_nans()


@declare_table(
    "summary",
    title="Scores of runs",
    topic=Topic.SCORES,
    row="run, suite and metric",
    description=(
        "Each run's score over its seeds and folds. On a crossed `gold` suite it is the mean over "
        "all pairs of languages; XNLI's average is in `same_language_average`."
    ),
    columns=define_columns(
        "task run kind encoder train_on corpus suite metric mean low high approximate n seeds",
        "models model_mean sd min max failed mean_without_failed interval_covers",
        train_on=TRAIN_ON,
        models=Column(int, "The number of single models: one for each seed and fold."),
        model_mean=Column(float, "The mean of the single models' scores."),
        sd=Column(float, "The standard deviation of the single models' scores."),
        min=Column(float, "The lowest score of a single model."),
        max=Column(float, "The highest score of a single model."),
        failed=Column(int, "The number of models that collapsed, diverged or failed."),
        mean_without_failed=Column(float, "The mean of the other models' scores."),
    ),
)
def compute_summary(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.runs:
        ok_models = [model for model in run.models if model.status == "ok"]
        for metric in run.metrics:
            values = _collect_values([] if run.has_failed else run.models, metric)
            estimate = estimate_mean(run.replicates[metric], metric) if run.seeds else {}
            yield {
                **run.keys,
                "train_on": _get_named_corpus(run.system),
                "metric": metric,
                "seeds": 0,
                "approximate": False,
                **estimate,
                "n": run.row_count,
                "models": len(run.models),
                "model_mean": values.mean(),
                "sd": values.std(),
                "min": values.min(),
                "max": values.max(),
                "failed": len(run.models) - len(ok_models),
                "mean_without_failed": _collect_values(ok_models, metric).mean(),
            }
