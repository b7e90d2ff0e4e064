"""Scores as a function of the number of training rows, or of examples in the prompt."""

from collections.abc import Iterator

from crosslingo.evaluation.columns import define_columns
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.estimates import estimate_mean
from crosslingo.evaluation.grouping import group_by
from crosslingo.evaluation.predictions import RunPredictions
from crosslingo.evaluation.table import Column, Row, Topic, declare_table


def _locate_corpus(evaluation: Evaluation, task: str, name: str) -> tuple[str, int] | None:
    """Return the family and size of a sample, or of a corpus that is made from one sample."""
    if (corpus := evaluation.find_corpus(task, name)) is None:
        return None
    if corpus.train_size:
        return name.removesuffix(f"-{corpus.train_size}"), corpus.train_size
    points = {parent: _locate_corpus(evaluation, task, parent) for parent in corpus.parents}
    sizes = [point[1] for point in points.values() if point]
    if len(points) < 2 or len(sizes) != 1:
        return None
    return " + ".join(point[0] if point else parent for parent, point in points.items()), sizes[0]


def _locate_run(evaluation: Evaluation, run: RunPredictions) -> Row | None:
    if (shot_count := run.system.num_fewshot) is not None:
        system = run.keys["system"].replace(f"+num_fewshot={shot_count}", "")
        return {"system": system, "family": None, "by": "num_fewshot", "size": shot_count}
    if point := _locate_corpus(evaluation, run.task, run.system.train_on or ""):
        return {"family": point[0], "by": "train_size", "size": point[1]}
    return None


@declare_table(
    "size_curves",
    title="Learning curves over training size and shots",
    topic=Topic.SAMPLE_SIZE,
    row="run on a curve, and suite",
    description="The leading metric of runs that differ only in `train_size` or in `num_fewshot`.",
    columns=define_columns(
        "task system family by size run kind corpus suite metric mean low high sd n",
        "interval_covers",
        family=Column(str, "The training corpora's name without their size; empty for shots."),
        by=Column(str, "What varies: `train_size` or `num_fewshot`."),
        size=Column(int, "Its value."),
    ),
)
def compute_size_curves(evaluation: Evaluation) -> Iterator[Row]:
    points: list[Row] = [
        run.keys
        | location
        | {"metric": run.metrics[0], "n": run.row_count}
        | estimate_mean(run.replicates[run.metrics[0]], run.metrics[0])
        for run in evaluation.scored_runs
        if (location := _locate_run(evaluation, run))
    ]
    curve_columns = ("task", "system", "family", "corpus", "suite")
    for curve in group_by(points, lambda point: tuple(map(point.get, curve_columns))).values():
        if len(curve) > 1:
            yield from sorted(curve, key=lambda point: point["size"])
