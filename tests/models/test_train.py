import errno
import json
import os
import resource
import stat
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from keyword_task import LABELS, create_arguments, create_examples
from safetensors import SafetensorError
from sklearn.metrics import f1_score, matthews_corrcoef
from transformers import AutoModelForMaskedLM

from crosslingo.errors import UserError
from crosslingo.models import storage
from crosslingo.models import train as training
from crosslingo.models.classifier import load_trained
from crosslingo.models.devices import Device
from crosslingo.models.examples import Examples
from crosslingo.models.predict import predict
from crosslingo.models.pretrained import load_encoder

TRAIN_EXAMPLES, DEV_EXAMPLES = create_examples(48), create_examples(30, seed=1)


@pytest.fixture
def train(encoders, tmp_path):
    def run_training(validation_sets=None, examples=TRAIN_EXAMPLES, directory=tmp_path, **changes):
        validation_sets = {"dev": DEV_EXAMPLES} if validation_sets is None else validation_sets
        arguments = create_arguments(**changes)
        return training.train(
            encoders(), LABELS, examples, validation_sets, arguments, directory, Device()
        )

    return run_training


@pytest.fixture
def set_predictions(monkeypatch):
    """Set the classes that each successive evaluation predicts."""

    def patch_predictions(*predictions):
        outputs = (torch.eye(3)[classes] for classes in predictions)
        monkeypatch.setattr(training, "compute_probabilities", lambda *_: next(outputs))

    return patch_predictions


def create_labelled_examples(*labels):
    return Examples(["cat"] * len(labels), ["yes"] * len(labels), np.array(labels))


def list_files(directory):
    return sorted(path.name for path in directory.iterdir())


def test_stored_epoch_reproduces_its_validation_score(train, encoders, tmp_path):
    output = train(examples=create_examples(200), epochs=4, metric="mcc", learning_rate=2e-3)
    best_score = output.epochs[output.best["dev"] - 1]["scores"]["dev"]
    probabilities = predict(
        load_trained(encoders(), tmp_path, "dev", Device()), DEV_EXAMPLES
    ).probabilities
    assert best_score == pytest.approx(
        matthews_corrcoef(DEV_EXAMPLES.label, probabilities.argmax(axis=1))
    )
    assert best_score > 0.9
    assert json.loads(json.dumps(asdict(output))) == asdict(output)


def test_the_output_is_pinned(train, encoders, tmp_path):
    """If this fails, training or prediction has changed: increment that stage's version."""
    output = train(class_weights=True, warmup=0.1, max_tokens=32)
    prediction = predict(load_trained(encoders(), tmp_path, "dev", Device()), DEV_EXAMPLES[:2])
    expected = [[0.36038, 0.33100, 0.30862], [0.31469, 0.33627, 0.34905]]
    assert [epoch["loss"] for epoch in output.epochs] == pytest.approx([1.11773, 1.04215], abs=1e-4)
    np.testing.assert_allclose(prediction.probabilities, expected, atol=1e-4)
    assert output.truncated == sum(len(text.split()) == 40 for text in TRAIN_EXAMPLES.text) > 0


def test_each_set_keeps_its_own_earliest_best_epoch(train, set_predictions, tmp_path):
    correct, half_correct, incorrect = [0, 1], [0, 2], [1, 0]
    set_predictions(
        *[incorrect, incorrect, half_correct],
        *[correct, half_correct, correct],
        *[correct, correct, correct],
        *[half_correct] * 3,
    )
    output = train({name: create_labelled_examples(0, 1) for name in "abc"}, epochs=4)
    assert output.best == {"a": 2, "b": 3, "c": 2}
    assert list_files(tmp_path) == ["epoch-2.safetensors", "epoch-3.safetensors", "model.json"]


def test_an_epoch_that_predicts_one_class_ranks_last(train, set_predictions):
    set_predictions([0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0])
    output = train({"dev": create_labelled_examples(0, 0, 0, 1)}, epochs=3)
    assert [epoch["scores"]["dev"] for epoch in output.epochs] == [0.75, 0.25, 0.75]
    assert output.best == {"dev": 2}


def test_accuracy_is_used_where_mcc_is_undefined(train, set_predictions):
    set_predictions([0, 1, 1, 1], [0, 0, 0, 1])
    output = train({"dev": create_labelled_examples(0, 0, 0, 0)}, metric="mcc")
    assert [epoch["scores"]["dev"] for epoch in output.epochs] == [0.25, 0.75]


def test_validation_sets_are_independent(train, tmp_path):
    other_examples = create_examples(9, seed=5, fillers=["zebra"])
    first_output = train({"test": DEV_EXAMPLES, "dev": DEV_EXAMPLES}, directory=tmp_path / "a")
    second_output = train(
        {"test": replace(other_examples, label=other_examples.label[::-1]), "dev": DEV_EXAMPLES},
        directory=tmp_path / "b",
    )
    assert first_output.best["dev"] == second_output.best["dev"]
    epoch_contents = [
        storage.get_epoch_path(tmp_path / name, first_output.best["dev"]).read_bytes()
        for name in "ab"
    ]
    assert epoch_contents[0] == epoch_contents[1]


def test_without_validation_sets_the_last_epoch_is_stored(train, encoders, tmp_path):
    assert train({}, epochs=3, max_tokens=None).best == {"final": 3}
    assert list_files(tmp_path) == ["epoch-3.safetensors", "model.json"]
    assert load_trained(encoders(), tmp_path, "final", Device()).max_tokens == 512


def test_macro_f1_with_many_classes_and_one_absent(encoders, tmp_path):
    labels = [f"intent-{index}" for index in range(60)]
    examples = replace(TRAIN_EXAMPLES, label=np.arange(len(TRAIN_EXAMPLES)))
    arguments = create_arguments(epochs=1, metric="macro_f1", class_weights=True)
    output = training.train(
        encoders(), labels, examples, {"dev": examples}, arguments, tmp_path, Device()
    )
    classifier = load_trained(encoders(), tmp_path, "dev", Device())
    probabilities = predict(classifier, examples).probabilities
    assert probabilities.shape == (48, 60)
    expected = f1_score(examples.label, probabilities.argmax(1), average="macro")
    assert output.epochs[0]["scores"]["dev"] == pytest.approx(expected) and expected > 0


def test_seeds_differ(train, tmp_path):
    first_output, second_output = (
        train(seed=seed, epochs=1, directory=tmp_path / str(seed)) for seed in (0, 1)
    )
    assert first_output.epochs[0]["loss"] != second_output.epochs[0]["loss"]


def test_divergence_in_the_first_epoch_leaves_no_model(train, encoders, tmp_path):
    output = train(learning_rate=1e30)
    assert (output.diverged, output.best, output.epochs) == (True, {}, [])
    with pytest.raises(UserError, match="diverged"):
        load_trained(encoders(), tmp_path, "dev", Device())


@pytest.mark.parametrize("step", [7, 11])  # No loss is computed after the last step, 11.
def test_earlier_epoch_is_kept_after_divergence(train, encoders, tmp_path, monkeypatch, step):
    monkeypatch.setattr(
        training,
        "compute_learning_rate",
        lambda _, current_step, __: 1e38 if current_step == step else 1e-3,
    )
    output = train()
    assert (output.diverged, output.best, len(output.epochs)) == (True, {"dev": 1}, 1)
    classifier = load_trained(encoders(), tmp_path, "dev", Device())
    assert np.isfinite(predict(classifier, DEV_EXAMPLES).probabilities).all()


def test_a_finished_run_is_not_repeated(train, monkeypatch):
    output = train()
    monkeypatch.delattr(training, "Trainer")
    assert train() == output


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "deberta-v2", "t5"])
@pytest.mark.parametrize("classes", [tuple("ab"), tuple("abc")])
def test_an_existing_head_is_replaced(encoders, architecture, classes):
    torch.manual_seed(1)
    directory = encoders(architecture, classes=classes)
    first_model, second_model = (load_encoder(directory, LABELS) for _ in range(2))
    for (name, first_weight), second_weight in zip(
        first_model.named_parameters(), second_model.parameters(), strict=True
    ):
        if name.endswith("weight"):
            assert first_weight.equal(second_weight) == name.startswith(
                first_model.base_model_prefix
            ), name


def test_modernbert_keeps_its_pretrained_prediction_head(encoders, tmp_path):
    pretrained_model = AutoModelForMaskedLM.from_pretrained(encoders("modernbert"))
    pretrained_model.head.norm.weight.detach().uniform_()
    pretrained_model.save_pretrained(tmp_path)
    head = load_encoder(tmp_path, LABELS).head
    torch.testing.assert_close(head.state_dict(), pretrained_model.head.state_dict())


def test_failed_write_raises_os_error(train, encoders, tmp_path):
    encoders()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(OSError) as error:
            train()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert error.value.errno == errno.EFBIG
    assert list_files(tmp_path) == []


def test_a_full_disk_is_enospc(train, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise SafetensorError("I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(storage, "save_file", raise_disk_full)
    with pytest.raises(OSError) as error:
        train()
    assert error.value.errno == errno.ENOSPC
    assert list_files(tmp_path) == []


def test_stored_files_follow_the_umask(train, tmp_path):
    previous_umask = os.umask(0o027)
    try:
        train(epochs=1)
    finally:
        os.umask(previous_umask)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o640}
