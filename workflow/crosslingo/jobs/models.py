"""The stages that fine-tune and predict."""

from dataclasses import asdict
from itertools import groupby

import polars as pl

from crosslingo.corpora.rows import TEXT_PAIR
from crosslingo.errors import UserError
from crosslingo.jobs.corpus_writer import read_classes
from crosslingo.jobs.examples import build_examples, build_predictions
from crosslingo.jobs.job import Job
from crosslingo.jobs.tracking import open_trackers
from crosslingo.models.classifier import Classifier, load_checkpoint, load_trained
from crosslingo.models.devices import Device, choose_device
from crosslingo.models.predict import predict
from crosslingo.models.train import TrainingArguments, train
from crosslingo.store import Store
from crosslingo.study.specs.metadata import PredictMetadata, RowsMetadata, TrainMetadata
from crosslingo.study.specs.systems import (
    ImportModelSpec,
    PredictionRequest,
    PredictSpec,
    TrainSpec,
)

CHECKPOINT_EPOCH = 0
NO_EPOCH = -1  # Training diverged before any epoch was saved.


def _describe_device(device: Device) -> dict[str, str | None]:
    return {"device": device.name, "precision": device.precision, "warning": device.warning}


def build_training_arguments(spec: TrainSpec) -> TrainingArguments:
    return TrainingArguments(**spec.hyperparameters.model_dump(by_alias=False, exclude={"preset"}))


def train_model(spec: TrainSpec, job: Job) -> TrainMetadata:
    device, classes = choose_device(job.threads), read_classes(job, spec.training_rows)
    rows = pl.concat(map(job.read_table, spec.training_rows), how="diagonal_relaxed")
    if spec.second_text_only and TEXT_PAIR.text not in rows.columns:
        raise UserError("`hypothesis_only` needs a pair of texts, and the corpus has one text.")
    with open_trackers(spec, job.store.root) as metric_loggers:
        output = train(
            job.store.get_path(spec.encoder / "model"),
            classes,
            build_examples(rows, classes, spec.second_text_only),
            {
                selection: build_examples(job.read_table(artifact), classes, spec.second_text_only)
                for selection, artifact in spec.validation_sets.items()
            },
            build_training_arguments(spec),
            job.output_directory,
            device,
            metric_loggers,
        )
    return TrainMetadata.model_validate(asdict(output) | _describe_device(device))


def load_classifier(
    store: Store, model: TrainSpec | ImportModelSpec, selection: str, device: Device
) -> Classifier:
    if isinstance(model, TrainSpec):
        encoder_directory = store.get_path(model.encoder / "model")
        return load_trained(encoder_directory, store.root / model.result_id, selection, device)
    classes = store.read_metadata(model.classes, RowsMetadata).labels
    directory = store.get_path(model.model / "model")
    return load_checkpoint(directory, classes, model.label_mapping, model.max_tokens, device)


def predict_requests(spec: PredictSpec, job: Job) -> PredictMetadata:
    device, model = choose_device(job.threads), job.store.read_spec(spec.model.result_id)
    assert isinstance(model, TrainSpec | ImportModelSpec)
    second_text_only = isinstance(model, TrainSpec) and model.second_text_only

    def get_epoch(request: PredictionRequest) -> int:
        if isinstance(model, ImportModelSpec):
            return CHECKPOINT_EPOCH
        best_epochs = job.store.read_metadata(spec.model, TrainMetadata).best_epochs
        return best_epochs.get(request.selection, NO_EPOCH)

    truncated_counts = {}
    for epoch, group in groupby(sorted(spec.requests, key=get_epoch), key=get_epoch):
        if epoch == NO_EPOCH:
            continue
        requests = list(group)
        classifier = load_classifier(job.store, model, requests[0].selection, device)
        cache_directory = job.store.get_cache_directory(spec) / f"epoch-{epoch}"
        for request in requests:
            rows = job.read_table(request.inputs or request.rows)
            examples = build_examples(rows, second_text_only=second_text_only)
            output = predict(classifier, examples, cache_directory)
            predictions = build_predictions(rows["id"], output.probabilities, classifier.labels)
            predictions.write_parquet(job.output_directory / request.file_name)
            truncated_counts[request.file_name] = output.truncated_count
    return PredictMetadata(truncated_counts=truncated_counts, **_describe_device(device))
