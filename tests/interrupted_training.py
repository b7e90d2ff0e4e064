"""A small training run, importable by a child process that receives a signal."""

import os
import signal
import threading

from keyword_task import LABELS, create_arguments, create_examples

from crosslingo.models import train as training
from crosslingo.models.devices import choose_device
from crosslingo.models.optimization.state import TrainingState

TRAIN_EXAMPLES = create_examples(70)
VALIDATION_SETS = {"dev": create_examples(20, seed=1), "test": create_examples(20, seed=2)}


def run_training(encoder, directory):
    arguments = create_arguments(epochs=3, warmup=0.2, class_weights=True)
    training.train(
        encoder, LABELS, TRAIN_EXAMPLES, VALIDATION_SETS, arguments, directory, choose_device(1)
    )


def train_until_signalled(encoder, directory, signal_number, step_count, delay):
    """Send `signal_number` to this process `delay` seconds after `step_count` steps."""
    os.environ["CROSSLINGO_CHECKPOINT_SECONDS"] = "0" if signal_number == signal.SIGKILL else "600"
    take_step, calls = TrainingState.take_step, []

    def take_step_and_signal(*arguments):
        calls.append(1)
        if len(calls) == step_count:
            timer = threading.Timer(delay, os.kill, [os.getpid(), signal_number])
            timer.daemon = True
            timer.start()
        elif len(calls) > step_count + 2:
            os.kill(os.getpid(), signal_number)
        return take_step(*arguments)

    TrainingState.take_step = take_step_and_signal
    run_training(encoder, directory)
