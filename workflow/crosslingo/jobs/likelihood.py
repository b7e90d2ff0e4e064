"""The stages that judge sentences by their probability under a language model."""

import numpy as np
import polars as pl

from crosslingo.errors import UserError
from crosslingo.jobs.examples import build_predictions
from crosslingo.jobs.job import Job
from crosslingo.jobs.model_sources import open_local_model
from crosslingo.language_models.inference import score_sentences
from crosslingo.language_models.threshold import ThresholdClassifier, fit_threshold_classifier
from crosslingo.study.specs.base import ArtifactRef
from crosslingo.study.specs.language_models import LikelihoodSpec, ThresholdSpec
from crosslingo.study.specs.metadata import LanguageModelMetadata, StageMetadata, ThresholdMetadata

SCORE_COLUMNS = ("log_probability", "token_count")
_LOG_PROBABILITY = pl.col("log_probability")


def score_likelihoods(spec: LikelihoodSpec, job: Job) -> StageMetadata:
    model = open_local_model(spec.model, job)
    texts = pl.concat(job.read_table(rows)["text"] for rows in spec.rows).unique().sort()
    scores = score_sentences(model, texts.to_list(), job.store.get_cache_directory(spec))
    table = pl.DataFrame(scores, SCORE_COLUMNS, orient="row").fill_nan(None)
    job.write_table("scores", table.with_columns(texts))
    return StageMetadata.model_validate(model.describe_device())


def _compute_pair_logits(rows: pl.DataFrame) -> pl.Series:
    """Subtract the other sentence's log-probability. Null outside a complete minimal pair."""
    if "minimal_pair" not in rows.columns:
        return pl.repeat(None, len(rows), dtype=pl.Float64, eager=True)
    difference = pl.when(_LOG_PROBABILITY.count() == 2).then(
        2 * _LOG_PROBABILITY - _LOG_PROBABILITY.sum()
    )
    logits = pl.when(pl.col("minimal_pair").is_not_null()).then(
        difference.over("minimal_pair", "language")
    )
    return rows.select(logits).to_series()


def _judge_rows(
    spec: ThresholdSpec, rows: pl.DataFrame, classifier: ThresholdClassifier | None
) -> pl.DataFrame:
    """Predict by threshold. In a minimal pair, probabilities are normalized over the pair."""
    decision_logits = logits = _compute_pair_logits(rows)
    if classifier:
        decision_logits = pl.Series(
            classifier.compute_logits(rows.select(SCORE_COLUMNS).to_numpy())
        )
        logits = logits.fill_null(decision_logits)
    elif "minimal_pair" not in rows.columns or rows["minimal_pair"].has_nulls():
        raise UserError(
            "`method: likelihood` needs training rows to set a threshold for single sentences. "
            "Give a corpus `train: FILE`, or cross-validate it with `folds: 5`."
        )

    def build_table(values: pl.Series) -> pl.DataFrame:
        probabilities = np.exp(-np.logaddexp(0, np.outer(values.to_numpy(), [1, -1])))
        return build_predictions(
            rows["id"], probabilities, [spec.other_label, spec.preferred_label]
        )

    with np.errstate(invalid="ignore"):  # A sentence that is too long is NaN.
        return build_table(logits).with_columns(build_table(decision_logits)["predicted"])


def apply_threshold(spec: ThresholdSpec, job: Job) -> LanguageModelMetadata:
    scores = job.read_table(spec.scores / "scores.parquet")

    def read_scored_rows(artifact: ArtifactRef) -> pl.DataFrame:
        return job.read_table(artifact).join(scores, "text", "left", maintain_order="left")

    def read_arrays(artifact: ArtifactRef) -> tuple[np.ndarray, np.ndarray]:
        if (rows := read_scored_rows(artifact).drop_nulls(SCORE_COLUMNS)).is_empty():
            raise UserError("Every train or dev sentence is too long for the language model.")
        is_preferred = rows["label"] == spec.preferred_label
        return rows.select(SCORE_COLUMNS).to_numpy(), is_preferred.to_numpy()

    classifiers = {
        selection: fit_threshold_classifier(
            *read_arrays(spec.training_rows), *read_arrays(rows), spec.metric
        )
        for selection, rows in spec.validation_sets.items()
        if spec.training_rows
    }
    too_long_counts = {}
    for request in spec.requests:
        rows = read_scored_rows(request.rows)
        predictions = _judge_rows(spec, rows, classifiers.get(request.selection))
        predictions.write_parquet(job.output_directory / request.file_name)
        too_long_counts[request.file_name] = rows["log_probability"].null_count()
    thresholds = {
        selection: ThresholdMetadata(
            normalization=classifier.normalization, value=classifier.threshold
        )
        for selection, classifier in classifiers.items()
    }
    return LanguageModelMetadata(too_long_counts=too_long_counts, thresholds=thresholds)
