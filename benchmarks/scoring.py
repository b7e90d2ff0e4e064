"""Time the scoring of ten runs with five seeds on a gold grid of XNLI's size."""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.scale import PAIRS, generate_texts, write_pairs
from benchmarks.simulated_store import fill_store, predict_with_accuracy
from crosslingo.evaluation.outputs import write_scores
from crosslingo.store import Store
from crosslingo.study.config.study import Study
from crosslingo.study.plan import Plan
from crosslingo.study.planning.study import plan_study

GOLD_ITEM_COUNT = 5010
LANGUAGES = "en fr es de el bg ru tr ar vi th zh hi sw ur".split()  # noqa: SIM905
SECTION = {
    "corpus": {"train": "train.parquet", "matched": "matched.parquet", "language": "en"},
    "gold": "gold.parquet",
    "runs": [{"encoder": "mbert", "epochs": epochs} for epochs in range(1, 11)],
}


def _write_gold(directory: Path) -> None:
    items = np.arange(GOLD_ITEM_COUNT)
    tables = [
        pl.DataFrame(
            {
                "pairID": items,
                "language": language,
                "premise": generate_texts(GOLD_ITEM_COUNT // 3, 19, 100 + index).gather(items // 3),
                "hypothesis": generate_texts(GOLD_ITEM_COUNT, 10, 200 + index),
                "label": pl.Series(["entailment", "neutral", "contradiction"]).gather(items % 3),
            }
        )
        for index, language in enumerate(LANGUAGES)
    ]
    pl.concat(tables).write_parquet(directory / "gold.parquet")


def create_results(store: Store) -> Plan:
    """Write the inputs to the working directory, and fill `store` with simulated predictions."""
    write_pairs(Path(), PAIRS)
    _write_gold(Path())
    planned_study = plan_study(
        Study.model_validate({"name": "scale", "seeds": [*range(5)], "nli": SECTION})
    )
    fill_store(
        store, planned_study, lambda _, rows, generator: predict_with_accuracy(rows, 0.7, generator)
    )
    return planned_study.plan


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        store = Store(Path(directory, "results/store"))
        plan = create_results(store)
        start_time, start_cpu_time = time.monotonic(), time.process_time()
        write_scores(plan, store, Path("results/scale"))
        seconds, cpu_seconds = time.monotonic() - start_time, time.process_time() - start_cpu_time
        print(f"  Scoring: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU time")


if __name__ == "__main__":
    main()
