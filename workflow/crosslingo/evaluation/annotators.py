"""Annotators' answers, scored in the same way as a system's predictions."""

from collections.abc import Sequence

import numpy as np

from crosslingo.evaluation.samples import UNANSWERED, Sample, SuiteRows

PREFIX = "annotator_"


def encode_answers(rows: SuiteRows) -> dict[str, np.ndarray]:
    """Return the class indices of each annotator who answered a row, by the annotator's number."""
    return {
        column.name.removeprefix(PREFIX): rows.encode_labels(column)
        for column in rows.frame
        if column.name.startswith(PREFIX) and column.count()
    }


def find_majority(answers: Sequence[np.ndarray]) -> np.ndarray:
    """Return each row's most frequent answer; `UNANSWERED` for a tie."""
    answer_matrix = np.stack(answers)
    votes = np.stack([(answer_matrix == index).sum(0) for index in range(answer_matrix.max() + 1)])
    max_vote_counts = votes.max(0)
    has_majority = ((votes == max_vote_counts).sum(0) == 1) & (max_vote_counts > 0)
    return np.where(has_majority, votes.argmax(0), UNANSWERED)


def select_answered(
    rows: SuiteRows, row_indices: np.ndarray, answers: Sequence[np.ndarray]
) -> Sample | None:
    """Select those of `row_indices` that have one of `answers`; None if there are none."""
    is_answered = np.any([answer[row_indices] != UNANSWERED for answer in answers], axis=0)
    return rows.select_sample(row_indices[is_answered]) if is_answered.any() else None


def score_answers(
    sample: Sample, answers: Sequence[np.ndarray], metrics: Sequence[str]
) -> dict[str, np.ndarray]:
    """Return 1 x replicates of each metric, averaged over the annotators who have a score."""
    scores = [sample.score_predictions(answer, metrics, skip_unanswered=True) for answer in answers]
    return {
        metric: np.ma.masked_invalid([score[metric] for score in scores])
        .mean(0, keepdims=True)
        .filled(np.nan)
        for metric in metrics
    }
