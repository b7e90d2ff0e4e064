"""A resumed run's output is bitwise identical to that of an uninterrupted run."""

import multiprocessing
import signal
from random import Random

import pytest
from interrupted_training import run_training, train_until_signalled

from crosslingo.models import train as training
from crosslingo.models.optimization.state import TrainingState
from crosslingo.models.storage import read_record


def read_result(directory):
    output = read_record(directory)["outcome"]
    del output["examples_per_second"]
    return output, {
        path.name: path.read_bytes() for path in directory.iterdir() if path.name != "model.json"
    }


@pytest.fixture(scope="module")
def expected(encoders, tmp_path_factory):
    directory = tmp_path_factory.mktemp("expected")
    run_training(encoders(), directory)
    return read_result(directory)


@pytest.mark.parametrize(
    ("signal_number", "exit_code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_signals_at_random_points(encoders, tmp_path, expected, capsys, signal_number, exit_code):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["transformers.models.bert.modeling_bert"])
    random = Random(signal_number)
    for step_count in (2, 9, 4):
        delay = random.uniform(0, 0.03)
        arguments = encoders(), tmp_path, signal_number, step_count, delay
        process = context.Process(target=train_until_signalled, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == exit_code
    run_training(encoders(), tmp_path)
    assert capsys.readouterr().out.startswith("Resuming")
    assert read_result(tmp_path) == expected


def interrupt_at_call(
    monkeypatch, owner, name, call_number, encoder, directory, signal_number=signal.SIGTERM
):
    original_function, calls = getattr(owner, name), []

    def raise_signal_once(*arguments):
        calls.append(1)
        if len(calls) == call_number:
            signal.raise_signal(signal_number)
        return original_function(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(owner, name, raise_signal_once)
        run_training(encoder, directory)


def test_sigterm_during_evaluation(encoders, tmp_path, expected, monkeypatch, capsys):
    interrupt_at_call(monkeypatch, training, "compute_probabilities", 4, encoders(), tmp_path)
    run_training(encoders(), tmp_path)
    assert "Resuming after step 18." in capsys.readouterr().out
    assert read_result(tmp_path) == expected


def test_ctrl_c_saves_a_checkpoint(encoders, tmp_path, expected, monkeypatch, capsys):
    interrupt_at_call(
        monkeypatch, TrainingState, "take_step", 4, encoders(), tmp_path, signal.SIGINT
    )
    assert "Stopped by SIGINT" in capsys.readouterr().err
    run_training(encoders(), tmp_path)
    assert capsys.readouterr().out.startswith("Resuming after step 4.")
    assert read_result(tmp_path) == expected


def test_corrupt_checkpoint_falls_back_to_the_previous_one(
    encoders, tmp_path, expected, monkeypatch, capsys
):
    interrupt_at_call(monkeypatch, TrainingState, "take_step", 11, encoders(), tmp_path)
    interrupt_at_call(monkeypatch, TrainingState, "take_step", 10, encoders(), tmp_path)
    latest_checkpoint_path = max(tmp_path.glob("resume-*"))
    latest_checkpoint_path.write_bytes(latest_checkpoint_path.read_bytes()[:-100])
    (tmp_path / ".0123.partial").write_bytes(b"half")
    capsys.readouterr()
    run_training(encoders(), tmp_path)
    assert capsys.readouterr().out.startswith("Resuming after step 11.")
    assert read_result(tmp_path) == expected
