"""Confounds: differences between two runs other than their methods."""

import math
from collections.abc import Iterator

from crosslingo.catalog.entries import read_entries
from crosslingo.evaluation.context import Evaluation
from crosslingo.study.config.study import Encoder
from crosslingo.study.plan import System
from crosslingo.study.specs.systems import TrainSpec

# Smaller differences, such as a few dropped rows, are not reported.
COUNT_TOLERANCE = 0.02  # Relative.
SHARE_TOLERANCE = 0.02
MAX_LISTED_LANGUAGES = 3


def _count_steps(evaluation: Evaluation, system: System, row_count: int) -> int:
    if not system.trained_model:
        return 0
    spec = evaluation.store.read_spec(system.trained_model.result_id)
    assert isinstance(spec, TrainSpec)
    return spec.hyperparameters.epochs * math.ceil(row_count / spec.hyperparameters.batch_size)


def _iterate_training_differences(
    evaluation: Evaluation, first: System, second: System
) -> Iterator[str]:
    # A language model's `training_rows` only supply a few examples, or a threshold.
    is_fitted = "language_model" not in (first.kind, second.kind)
    if not (is_fitted and first.training_rows and second.training_rows):
        return
    results, files = evaluation.results, (first.training_rows, second.training_rows)
    row_counts = [results.count_rows(file) or 0 for file in files]
    step_counts = [
        _count_steps(evaluation, system, row_count)
        for system, row_count in zip((first, second), row_counts, strict=True)
    ]
    for unit, (count, other_count) in {"rows": row_counts, "steps": step_counts}.items():
        if count and other_count and not math.isclose(count, other_count, rel_tol=COUNT_TOLERANCE):
            yield f"{unit} ({count:,} and {other_count:,})"
    shares, other_shares = map(results.read_language_shares, files)
    gaps = {
        code: abs(shares.get(code, 0) - other_shares.get(code, 0))
        for code in sorted(shares | other_shares)
    }
    codes = [code for code in gaps if gaps[code] > SHARE_TOLERANCE]
    codes.sort(key=gaps.__getitem__, reverse=True)
    descriptions = [
        f"{code}: {shares.get(code, 0):.0%} and {other_shares.get(code, 0):.0%}"
        for code in codes[:MAX_LISTED_LANGUAGES]
    ]
    if (unlisted_count := len(codes) - MAX_LISTED_LANGUAGES) > 0:
        descriptions.append(f"{unlisted_count} more")
    if descriptions:
        yield f"language shares ({'; '.join(descriptions)})"


def _find_prior_exposure(evaluation: Evaluation, system: System) -> str | None:
    """Look `system.encoder` up by its catalogue name or by its hub id."""
    built_in = {
        name: Encoder.model_construct(**entry) for name, entry in read_entries("encoders").items()
    }
    for name, encoder in (built_in | evaluation.plan.study.catalog.encoders).items():
        if system.encoder in (name, encoder.model) and system.task in encoder.prior_exposure:
            exposure = encoder.prior_exposure[system.task]
            return f"`{system.encoder}` is not new to this task. {exposure}"
    return None


def describe_confounds(evaluation: Evaluation, first: System, second: System) -> str | None:
    """Return sentences for the `confounds` column, or None if there are no confounds."""
    sentences = [_find_prior_exposure(evaluation, system) for system in (first, second)]
    if differences := ", ".join(_iterate_training_differences(evaluation, first, second)):
        sentences.insert(0, f"`{first.run}` and `{second.run}` differ in training {differences}.")
    return " ".join(dict.fromkeys(filter(None, sentences))) or None
