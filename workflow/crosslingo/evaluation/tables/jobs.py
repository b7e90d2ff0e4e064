"""Job durations and failures."""

from collections.abc import Iterator

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.table import Column, Row, Topic, declare_table
from crosslingo.study.plan import Plan

TOTAL = "total"
JOB_COLUMNS = frozendict(
    stage=Column(str, "The kind of job, such as `train`."),
    result=Column(str, "What the job makes."),
)


def _get_display_names(plan: Plan) -> dict[str, str]:
    """Return the first display name of each result, by its id."""
    names: dict[str, str] = {}
    for display_name, result_id in plan.results.items():
        names.setdefault(result_id, display_name)
    return names


@declare_table(
    "cost",
    title="Cost",
    topic=Topic.COST,
    row=f"job that has run, and their `{TOTAL}`",
    description="Every attempt counts, also one that failed or was killed, and also if another "
    "study made the result.",
    columns=define_columns(
        "stage result seconds device precision warning attempts",
        **JOB_COLUMNS,
        seconds=Column(float, "The wall-clock time of all its attempts."),
        device=Column(str, "The processor that it ran on."),
        precision=Column(str, "The floating-point format."),
        warning=Column(str, "A problem that did not stop it."),
        attempts=Column(int, "The number of times that it was started."),
    ),
)
def compute_cost(evaluation: Evaluation) -> list[Row]:
    rows: list[Row] = []
    for result_id, display_name in _get_display_names(evaluation.plan).items():
        manifest = evaluation.store.find_manifest(result_id)
        if attempts := evaluation.store.read_attempts(result_id):
            rows.append(
                (manifest.metadata if manifest else {})
                | {"stage": result_id.partition("/")[0], "result": display_name}
                | {
                    "seconds": sum(attempt.seconds for attempt in attempts),
                    "attempts": len(attempts),
                }
            )
    total = {column: sum(row[column] for row in rows) for column in ("seconds", "attempts")}
    return [*rows, {"stage": TOTAL, **total}] if rows else []


@declare_table(
    "failures",
    title="Failed jobs",
    topic=Topic.PROVENANCE,
    row="job that failed or did not run, although its inputs are finished",
    description="The causes of every `failed` status in `scores`.",
    columns=define_columns(
        "stage result log",
        **JOB_COLUMNS,
        log=Column(str, "The path of its log; empty if it never started."),
    ),
)
def compute_failures(evaluation: Evaluation) -> Iterator[Row]:
    is_finished = evaluation.results.is_finished
    for result_id, display_name in _get_display_names(evaluation.plan).items():
        if is_finished(result_id):
            continue
        spec, log_path = (
            evaluation.store.read_spec(result_id),
            evaluation.store.get_log_path(result_id),
        )
        if all(map(is_finished, spec.dependencies)):
            log = str(log_path) if log_path.exists() else None
            yield {"stage": spec.stage, "result": display_name, "log": log}
