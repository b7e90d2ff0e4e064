"""`crosslingo check --gpu`, with the reduced model size used on a CPU."""

import re
import subprocess
import sys

import pytest

from crosslingo.diagnostics.run import run_checks
from crosslingo.diagnostics.synthetic import SyntheticData
from crosslingo.models.devices import Device
from crosslingo.models.optimization.eager import EagerTrainingState
from crosslingo.models.optimization.state import TrainingState

OTHER_DEPENDENCIES = ("snakemake", "polars", "pydantic", "datasets", "ctranslate2", "matplotlib")


@pytest.mark.slow
def test_the_module_runs_without_the_other_dependencies():
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({OTHER_DEPENDENCIES}));"
        "runpy.run_module('crosslingo.diagnostics', run_name='__main__')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert result.stdout.count("  ok     resumption") == 3
    implementations = re.findall(r"^  (\w+).* rows/s", result.stdout, re.MULTILINE)
    assert [
        implementation for implementation in implementations if implementation != "compiled"
    ] == [
        *["crosslingo", "Trainer"] * 2,
        *["crosslingo", "sorted"],
    ]


def disable_state_loading(monkeypatch):
    monkeypatch.setattr(TrainingState, "load_state_dict", lambda *_: None)


def remove_dropout(monkeypatch):
    monkeypatch.setattr(
        "crosslingo.models.optimization.dropout.FastDropout.forward", lambda _, values: values
    )


def double_fast_path_learning_rate(monkeypatch):
    def take_step(state, rows, rate):
        return state._take_step(rows, rate * (1 + state.network.is_packed))

    monkeypatch.setattr(EagerTrainingState, "take_step", take_step)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (lambda _: None, []),
        (disable_state_loading, ["resumption"]),
        (remove_dropout, ["dropout"]),
        (double_fast_path_learning_rate, ["weights after training"]),
    ],
)
def test_checks_detect_an_injected_fault(tmp_path, monkeypatch, capsys, fault, expected):
    synthetic_data = SyntheticData(is_small=True)
    fault(monkeypatch)
    encoder = synthetic_data.save_encoder("XLM-R base", tmp_path, "cpu")
    assert run_checks("XLM-R base", encoder, synthetic_data, Device()) == len(expected)
    assert re.findall(r"FAILED ([^:]+):", capsys.readouterr().out) == expected
