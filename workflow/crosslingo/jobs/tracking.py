"""Sending training curves to TensorBoard and to Weights & Biases, as a model trains."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

lazy import wandb
lazy from torch.utils.tensorboard import SummaryWriter

from crosslingo.errors import UserError
from crosslingo.models.train import MetricLogger
from crosslingo.study.specs.systems import Tracking, TrainSpec


@contextmanager
def open_trackers(spec: TrainSpec, store_root: Path) -> Iterator[list[MetricLogger]]:
    """Yield a function that logs metrics for each tracker in the run's `report_to`."""
    openers = {"tensorboard": _open_tensorboard, "wandb": _open_wandb}
    with ExitStack() as stack:
        yield [
            stack.enter_context(openers[name](spec, tracking, store_root / "tracking" / name))
            for tracking in filter(None, [spec.tracking])
            for name in tracking.trackers
        ]


@contextmanager
def _open_tensorboard(spec: TrainSpec, tracking: Tracking, root: Path) -> Iterator[MetricLogger]:
    # With the hash, a model whose settings have changed does not extend its predecessor's curves.
    name = f"{tracking.model_name.replace('/', '-')} {spec.result_id.rpartition('-')[2][:8]}"
    with SummaryWriter(root / tracking.study_name / name, flush_secs=15) as writer:

        def log_metrics(step: int, metrics: Mapping[str, float]) -> None:
            for metric, value in metrics.items():
                writer.add_scalar(metric, value, step)

        yield log_metrics


@contextmanager
def _open_wandb(spec: TrainSpec, tracking: Tracking, root: Path) -> Iterator[MetricLogger]:
    root.mkdir(parents=True, exist_ok=True)
    try:
        run = wandb.init(
            dir=root,
            project=os.environ.get("WANDB_PROJECT", tracking.study_name),
            name=tracking.model_name,
            group=tracking.run_name,
            config=spec.hyperparameters.model_dump() | {"result": spec.result_id},
            settings=wandb.Settings(console="off", disable_git=True, save_code=False),
        )
    except wandb.Error as error:
        raise UserError(
            f"report_to: Weights & Biases did not start: {error}\n"
            "Run `wandb login`, or set WANDB_MODE=offline on a node without a network."
        ) from None
    with run:
        yield lambda step, metrics: run.log(dict(metrics), step=step)
