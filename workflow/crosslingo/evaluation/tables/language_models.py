"""The rows that language models left unanswered, and the thresholds that they were given."""

from collections.abc import Iterator

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.plan import System
from crosslingo.study.specs.metadata import LanguageModelMetadata


def _read_metadata(evaluation: Evaluation, system: System) -> LanguageModelMetadata:
    return evaluation.store.read_metadata(system.predictions, LanguageModelMetadata)


@declare_table(
    "unanswered",
    title="Rows that a language model did not answer",
    topic=Topic.SCORES,
    row="language-model run and suite",
    description=(
        "These rows count as wrong, so a large share means that the score measures the prompt's "
        "length or the reply's format. Counts are summed over seeds and folds."
    ),
    columns=define_columns(
        "task run corpus suite predictions too_long unparsed share",
        predictions=Column(int, "The number of predictions that were asked for."),
        too_long=Column(int, "Those whose prompt or sentence exceeds the model's context."),
        unparsed=Column(int, "Those whose reply does not start with a label word."),
        share=Column(float, "The share of predictions that are too long or unparsed."),
    ),
)
def compute_unanswered(evaluation: Evaluation) -> Iterator[Row]:
    for run in evaluation.scored_runs:
        if run.kind != "language_model":
            continue
        too_long_count = unparsed_count = 0
        for system, evaluation_set in (source for model in run.models for source in model.sources):
            metadata = _read_metadata(evaluation, system)
            too_long_count += metadata.too_long_counts[evaluation_set.request.file_name]
            unparsed_count += metadata.unparsed_counts.get(evaluation_set.request.file_name, 0)
        prediction_count = sum(model.row_count or 0 for model in run.models)
        counts = {
            "predictions": prediction_count,
            "too_long": too_long_count,
            "unparsed": unparsed_count,
        }
        yield run.keys | counts | {"share": (too_long_count + unparsed_count) / prediction_count}


@declare_table(
    "thresholds",
    title="Likelihood thresholds",
    topic=Topic.TRAINING,
    row="run with `method: likelihood`, and fold",
    description="A sentence is judged acceptable if its normalized log-probability is higher.",
    columns=define_columns(
        "task run fold normalization threshold",
        normalization=Column(str, "`sum`, `mean` (per token) or `penalty`, as chosen on dev."),
        threshold=Column(float, "The best threshold on the training rows."),
    ),
)
def compute_thresholds(evaluation: Evaluation) -> Iterator[Row]:
    for system in evaluation.plan.systems:
        is_scored = system.kind == "language_model" and not evaluation.results.has_failed(system)
        if is_scored and (threshold := _read_metadata(evaluation, system).thresholds.get("dev")):
            keys = system.model_dump(include={"task", "run", "fold"})
            yield keys | {"normalization": threshold.normalization, "threshold": threshold.value}
