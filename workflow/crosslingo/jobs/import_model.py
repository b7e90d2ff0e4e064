"""Checking, before any costly job, that a fine-tuned checkpoint has the corpus's classes."""

from crosslingo.jobs.corpus_writer import read_classes
from crosslingo.jobs.job import Job
from crosslingo.models.classes import match_classes
from crosslingo.study.specs.metadata import StageMetadata
from crosslingo.study.specs.systems import ImportModelSpec


def import_model(spec: ImportModelSpec, job: Job) -> StageMetadata:
    classes = read_classes(job, [spec.classes])
    match_classes(job.store.get_path(spec.model / "model"), classes, spec.label_mapping)
    return StageMetadata()
