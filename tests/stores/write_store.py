"""Write a project with a tiny store, for later releases to open.

Run it at the commit of each release:

    PYTHONPATH=tests python tests/stores/write_store.py tests/stores/VERSION.tar.xz
"""

import contextlib
import os
import signal
import sys
import tarfile
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

import tiny_models
from projects import CUES, NOUNS, VERBS, Project

from crosslingo.jobs.run import make_result
from crosslingo.models.optimization.state import TrainingState

STUDY = """\
name: old
catalog:
  translators:
    fake: {engine: translate-shell, requests_per_minute: 1000000}
nli:
  source: {train: train.tsv, matched: matched.tsv, mismatched: mismatched.tsv}
  gold: gold.tsv
  translators: [fake]
  corpora:
    mixed: {languages: [en, de, fr]}
    no-de: {from: mixed, hold_out: de}
  runs:
    - {encoder: ./encoder, train_on: [mixed], seeds: [0, 1], epochs: 3, batch_size: 8,
       learning_rate: 1e-2, max_tokens: 32}
acceptability:
  corpus: judged.tsv
  out_of_domain: other.tsv
  folds: 2
  runs:
    - {encoder: ./encoder, epochs: 2, batch_size: 8, learning_rate: 1e-2, max_tokens: 32}
"""
ENCODER_SIZE = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 32}
INTERRUPTED_STEP = 30  # In the second of three epochs.


def train_until_terminated(store, spec):
    take_step, step_numbers = TrainingState.take_step, count(1)

    def take_step_and_terminate(*arguments):
        if next(step_numbers) == INTERRUPTED_STEP:
            os.kill(os.getpid(), signal.SIGTERM)
        return take_step(*arguments)

    with (
        patch.object(TrainingState, "take_step", take_step_and_terminate),
        contextlib.suppress(SystemExit),
    ):
        make_result(store, spec, 1)


def write_project(directory):
    with patch.dict(tiny_models.ENCODER, ENCODER_SIZE):
        words = [*NOUNS, *VERBS, *CUES.values(), "the en de fr"]
        encoder = tiny_models.save_tiny_encoder(directory / "encoder", texts=words)
    (encoder / "README.md").write_text("A tiny random encoder.\n")
    project = Project.create(directory / "project", encoder)
    project.study_path.write_text(STUDY)
    planned_study, store = project.plan_study(), project.store
    interrupted_system = next(system for system in planned_study.plan.systems if system.seed == 1)
    with project.activate():
        store.freeze_specs(planned_study.specs.values())
        store.record_plan(planned_study.plan)
        for result_id, spec in planned_study.specs.items():
            if result_id == interrupted_system.trained_model.result_id:
                train_until_terminated(store, spec)
            elif result_id != interrupted_system.predictions.result_id:
                make_result(store, spec, 1)
    (project.directory / "requests.log").unlink()
    return project.directory


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        tarfile.open(sys.argv[1], "w:xz") as archive,
    ):
        archive.add(write_project(Path(temporary_directory)), ".")
