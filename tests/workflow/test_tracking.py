"""`report_to`, with the real TensorBoard, and with Weights & Biases offline."""

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from crosslingo.errors import UserError
from crosslingo.study.specs.metadata import TrainMetadata

STUDY = """
name: small
acceptability:
  corpus: {train: judged.tsv, test: other.tsv}
  runs: [{encoder: ./encoder, epochs: 2, batch_size: 36, learning_rate: 2e-3, report_to: %s}]
"""


def test_tensorboard_gets_the_curves_and_no_result_id_changes(new_project):
    plan = new_project.make_results(STUDY % "tensorboard", until="train")
    (model_id,) = plan.list_results("train")
    epochs = TrainMetadata.model_validate(new_project.store.read_manifest(model_id).metadata).epochs
    (directory,) = new_project.store.root.glob(
        "tracking/tensorboard/small/acceptability encoder seed 0*"
    )
    events = EventAccumulator(str(directory)).Reload()
    losses = [event.value for event in events.Scalars("train/loss")]
    assert losses == pytest.approx([epoch.loss for epoch in epochs])
    scores = [event.value for event in events.Scalars("dev/mcc")]
    assert scores == pytest.approx([epoch.scores["dev"] for epoch in epochs])

    new_project.study_path.write_text(STUDY % "null")
    assert new_project.plan_study().plan.results == plan.results


@pytest.mark.slow
def test_wandb_gets_the_curves(new_project, monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    new_project.make_results(STUDY % "[wandb]", until="train")
    (path,) = new_project.store.root.glob("tracking/wandb/wandb/offline-run-*/*.wandb")
    for expected in (b"acceptability encoder seed 0", b"train/loss", b"dev/mcc", b"learning_rate"):
        assert expected in path.read_bytes()


def test_a_missing_tracker_is_reported_before_any_job_runs(new_project, monkeypatch):
    monkeypatch.setattr("crosslingo.study.planning.systems.find_spec", lambda name: None)
    new_project.study_path.write_text(STUDY % "wandb")
    with pytest.raises(UserError, match="pip install wandb"):
        new_project.plan_study()
