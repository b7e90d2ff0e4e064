"""Counts of the rows that were read, dropped, used, truncated and predicted."""

from collections.abc import Iterator

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.results import is_baseline
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.plan import Plan, System
from crosslingo.study.specs.metadata import PredictMetadata, RowsMetadata


def _name_corpus_splits(plan: Plan) -> dict[tuple[str, str], str]:
    """Name each split, by result id and split, after the first corpus that has it."""
    names: dict[tuple[str, str], str] = {}
    for section in plan.sections.values():
        for name, corpus in section.corpora.items():
            for split, rows in corpus.splits.items():
                names.setdefault((rows.result_id, split), f"corpus {name}: {split}")
    return names


def _iterate_data_events(evaluation: Evaluation) -> Iterator[Row]:
    tasks = {
        result_id: task
        for task, section in evaluation.plan.sections.items()
        for result_id in section.result_ids
    }
    split_names = _name_corpus_splits(evaluation.plan)
    for display_name, result_id, manifest in evaluation.results.iterate_manifests():
        if "row_counts" not in manifest.metadata:
            continue
        for row_count in RowsMetadata.model_validate(manifest.metadata).row_counts:
            default_name = f"{display_name}: {row_count.split}".removesuffix(": ")
            yield {
                "task": tasks.get(result_id),
                "data": split_names.get((result_id, row_count.split), default_name),
                "event": row_count.event,
                "reason": row_count.reason,
                "rows": row_count.count,
            }


def _iterate_system_events(evaluation: Evaluation, system: System) -> Iterator[Row]:
    details = {"fold": system.fold, "seed": system.seed, "with": system.setting}
    suffix = "".join(f" {key} {value}" for key, value in details.items() if value is not None)
    truncated_counts = evaluation.store.read_metadata(
        system.predictions, PredictMetadata
    ).truncated_counts
    requests = [evaluation_set.request for evaluation_set in system.evaluation_sets]
    requests = [request for request in requests if request.file_name in truncated_counts]
    training = evaluation.results.read_training(system)
    events = [
        ("truncated", "in training", training.truncated_count if training else 0),
        (
            "truncated",
            "in prediction",
            sum(truncated_counts[request.file_name] for request in requests),
        ),
        (
            "predicted",
            None,
            sum(evaluation.results.count_rows(request.rows) or 0 for request in requests),
        ),
    ]
    for event, reason, row_count in events:
        keys = {"task": system.task, "data": system.run + suffix}
        yield keys | {"event": event, "reason": reason, "rows": row_count}


@declare_table(
    "accounts",
    title="Row counts",
    topic=Topic.DATA,
    row="thing that happened to rows",
    description="Every row that was read is used, or dropped for a reason.",
    columns=define_columns(
        "task data event reason rows",
        data=Column(str, "The file, corpus or model."),
        event=Column(str, "`read`, `dropped`, `used`, `truncated` or `predicted`."),
        reason=Column(str, "Why the rows were dropped, or when they were truncated."),
        rows=Column(int, "The number of rows."),
    ),
)
def compute_accounts(evaluation: Evaluation) -> list[Row]:
    events = list(_iterate_data_events(evaluation))
    for system in evaluation.plan.systems:
        is_encoder = not is_baseline(system) and system.kind != "language_model"
        if is_encoder and not evaluation.results.has_failed(system):
            events += _iterate_system_events(evaluation, system)
    return [event for event in events if event["rows"] or not event["reason"]]
