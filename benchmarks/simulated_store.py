"""A store with real corpora and simulated predictions, to measure and test scoring alone."""

from collections.abc import Callable

import numpy as np
import polars as pl

from crosslingo.jobs.run import make_result
from crosslingo.store import FORMAT, Store
from crosslingo.store.manifest import Manifest
from crosslingo.study.plan import System
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.metadata import (
    DownloadMetadata,
    EpochMetadata,
    PredictMetadata,
    StageMetadata,
    TrainMetadata,
)
from crosslingo.study.specs.systems import ImportModelSpec, TrainSpec

# Returns a system's predicted label for each row.
type Predictor = Callable[[System, pl.DataFrame, np.random.Generator], pl.Series]


def predict_with_accuracy(
    rows: pl.DataFrame, accuracy: float | np.ndarray, generator: np.random.Generator
) -> pl.Series:
    """Predict each label with probability `accuracy`, and otherwise any other class."""
    classes = rows["label"].unique().sort()
    labels = rows["label"].cast(pl.Enum(classes)).to_physical().to_numpy()
    offsets = generator.integers(1, len(classes), len(rows)) * (
        generator.random(len(rows)) >= accuracy
    )
    return classes.gather((labels + offsets) % len(classes))


def _commit_result(store: Store, spec: Spec, metadata: StageMetadata) -> None:
    (store.root / spec.result_id).mkdir(parents=True, exist_ok=True)
    manifest = Manifest(
        format=FORMAT,
        stage=spec.stage,
        version=spec.version,
        spec=spec.model_dump(mode="json"),
        libraries={},
        finished="",
        seconds=0,
        threads=1,
        metadata=metadata.model_dump(mode="json"),
        files={},
    )
    store.commit_manifest(spec.result_id, manifest)


def _simulate_training(spec: TrainSpec) -> TrainMetadata:
    return TrainMetadata(
        epochs=(EpochMetadata(epoch=1, loss=0, scores=dict.fromkeys(spec.validation_sets, 0)),),
        best_epochs=dict.fromkeys(spec.validation_sets, 1),
        diverged=False,
        truncated_count=0,
        examples_per_second=1,
    )


def fill_store(store: Store, planned: PlannedStudy, predict: Predictor, seed: int = 0) -> None:
    """Run the stages that make corpora, and store `predict`'s output for every system."""
    store.freeze_specs(planned.specs.values())
    specs = planned.specs.values()
    encoder_ids = {spec.encoder.result_id for spec in specs if isinstance(spec, TrainSpec)}
    encoder_ids |= {spec.model.result_id for spec in specs if isinstance(spec, ImportModelSpec)}
    for spec in specs:
        if isinstance(spec, TrainSpec):
            _commit_result(store, spec, _simulate_training(spec))
        elif spec.result_id in encoder_ids:
            _commit_result(store, spec, DownloadMetadata(origin="simulated"))
        elif spec.stage in ("adopt", "predict", "control"):
            _commit_result(store, spec, PredictMetadata(truncated_counts={}))
        else:
            make_result(store, spec, 1)
    generator = np.random.default_rng(seed)
    for system in planned.plan.systems:
        for request in dict.fromkeys(
            evaluation_set.request for evaluation_set in system.evaluation_sets
        ):
            rows = store.scan_table(request.rows).drop(pl.selectors.contains("text")).collect()
            predictions = rows.select("id", predicted=predict(system, rows, generator))
            probabilities = {
                f"p_{label}": (pl.col("predicted") == label).cast(pl.Float32)
                for label in rows["label"].unique().sort()
            }
            path = store.get_path(system.predictions / request.file_name)
            predictions.with_columns(**probabilities).write_parquet(path)
