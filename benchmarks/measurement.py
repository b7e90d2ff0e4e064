"""Timing and memory measurement of a benchmark function in a subprocess."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import torch

lazy from crosslingo.diagnostics.timing import read_clock

Measurements = dict[str, float]


def measure(function: str, *arguments: Any) -> Measurements:
    """Call `benchmarks.<function>` in a new process, and return its measurements."""
    with tempfile.TemporaryDirectory() as directory:
        arguments_path, result_path = Path(directory, "call"), Path(directory, "result")
        arguments_path.write_bytes(pickle.dumps(arguments))
        process = measure_command(
            [sys.executable, "-m", __name__, function, arguments_path, result_path]
        )
        return process | json.loads(result_path.read_bytes())


def measure_command(command: list[Any]) -> Measurements:
    """A command's time from start to exit, and the peak resident memory of its largest process."""
    with tempfile.TemporaryFile("w+") as log_file:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=log_file, stderr=log_file, cwd=Path(__file__).parents[1]
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log_file.seek(0)
            raise SystemExit(f"{log_file.read()}\n{command} exited with {process.returncode}.")
    return {
        "seconds": time.perf_counter() - start_time,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }


class Stopwatch:
    def __init__(self) -> None:
        self.started = self._read_clocks()

    def read(self) -> Measurements:
        measurements = {
            clock: now - self.started[clock] for clock, now in self._read_clocks().items()
        }
        if torch.cuda.is_available():
            measurements["memory"] = torch.cuda.max_memory_allocated()
        return measurements

    @staticmethod
    def _read_clocks() -> Measurements:
        return {"seconds": read_clock(), "cpu_seconds": time.process_time()}


if __name__ == "__main__":
    function, arguments_path, result_path = sys.argv[1:]
    module, name = function.split(".")
    arguments = pickle.loads(Path(arguments_path).read_bytes())
    measurements = getattr(import_module(f"benchmarks.{module}"), name)(*arguments)
    Path(result_path).write_text(json.dumps(measurements))
