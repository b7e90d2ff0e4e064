"""The whole workflow, killed at seeded random points. tests/models kills training mid-step."""

import os
import random
import signal
import time

import polars as pl
import pytest

pytestmark = pytest.mark.slow


def test_repeatedly_killed_run_gives_identical_predictions(new_project, finished_project):
    generator = random.Random(0)
    for attempt, stage in enumerate(
        ["read", "translate", "translate", "train", "train", "predict"]
    ):
        process = new_project.start_snakemake("--quiet", "all")
        while process.poll() is None and not any(new_project.store.root.glob(f"{stage}/*")):
            time.sleep(0.05)
        time.sleep(generator.uniform(0, 4 if attempt else 0.3))
        assert process.poll() is None, "the run ended before it could be killed"
        os.killpg(process.pid, [signal.SIGKILL, signal.SIGTERM][attempt % 2])
        process.communicate(timeout=300)
    new_project.run_snakemake()

    def read_predictions(project):
        paths = sorted((project.directory / "results/small/predictions").rglob("*.parquet"))
        return [pl.read_parquet(path) for path in paths]

    assert len(read_predictions(finished_project)) == 9
    for actual, expected in zip(
        read_predictions(new_project), read_predictions(finished_project), strict=True
    ):
        assert actual.equals(expected)
