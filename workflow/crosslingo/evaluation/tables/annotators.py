"""The annotators against the label, and against each other."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl
import polars.selectors as cs

from crosslingo.evaluation.annotators import PREFIX, encode_answers, find_majority
from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.samples import UNANSWERED, SuiteRows
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.stats.metrics import compute_score

MEASURES = frozendict(
    mcc=Column(float, "The Matthews correlation coefficient."),
    kappa=Column(float, "Cohen's kappa."),
    accuracy=Column(float, "The share of rows with the same answer."),
)


def _measure_agreement(first: np.ndarray, second: np.ndarray) -> Row:
    is_answered = (first != UNANSWERED) & (second != UNANSWERED)
    first, second = first[is_answered], second[is_answered]
    scores = {measure: compute_score(measure, first, second) for measure in MEASURES}
    return scores | {"n": len(first), "disagreements": int((first != second).sum())}


def _iterate_answers(
    evaluation: Evaluation,
) -> Iterator[tuple[Row, SuiteRows, dict[str, np.ndarray]]]:
    for task, corpus, scan in evaluation.results.scan_original_corpora():
        if any(column.startswith(PREFIX) for column in scan.collect_schema()):
            rows = SuiteRows(scan.select("label", "group", cs.starts_with(PREFIX)).collect())
            yield {"task": task, "corpus": corpus}, rows, encode_answers(rows)


@declare_table(
    "human_agreement",
    title="Annotators against the label",
    topic=Topic.ANNOTATORS,
    row="corpus and annotator",
    description="How well people reproduce the corpus's labels: an upper reference for a model.",
    columns=define_columns(
        "annotator mcc kappa accuracy n disagreements task corpus",
        **MEASURES,
        annotator=Column(str, "The annotator's number, their `mean` or their `majority`."),
        disagreements=Column(int, "The number of rows whose answer is not the label."),
    ),
)
def compute_human_agreement(evaluation: Evaluation) -> Iterator[Row]:
    for keys, rows, answers in _iterate_answers(evaluation):
        agreements = [
            keys | {"annotator": annotator} | _measure_agreement(rows.labels, answer)
            for annotator, answer in answers.items()
        ]
        yield from agreements
        if len(answers) > 1:
            answer_arrays = list(answers.values())
            mean = pl.DataFrame(agreements).select(*MEASURES).fill_nan(None).mean()
            answered_count = int((np.max(answer_arrays, axis=0) != UNANSWERED).sum())
            yield keys | {"annotator": "mean", "n": answered_count} | mean.row(0, named=True)
            majority = _measure_agreement(rows.labels, find_majority(answer_arrays))
            yield keys | {"annotator": "majority"} | majority


@declare_table(
    "human_pairwise",
    title="Annotators against each other",
    topic=Topic.ANNOTATORS,
    row="corpus and pair of annotators",
    description="Agreement on the rows that both annotators answered.",
    columns=define_columns(
        "annotator_a annotator_b mcc kappa accuracy n task corpus",
        **MEASURES,
        annotator_a=Column(str, "The first annotator's number."),
        annotator_b=Column(str, "The second annotator's number."),
    ),
)
def compute_human_pairwise(evaluation: Evaluation) -> Iterator[Row]:
    for keys, _, answers in _iterate_answers(evaluation):
        for first, second in combinations(answers, 2):
            agreement = _measure_agreement(answers[first], answers[second])
            yield keys | {"annotator_a": first, "annotator_b": second} | agreement
