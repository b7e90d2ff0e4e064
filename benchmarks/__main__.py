"""Run crosslingo and its baselines alternately, in separate processes, and print the ratios."""

import argparse
import platform
import subprocess
import sys
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.measurement import Measurements, measure
from benchmarks.scale import run_scale_benchmark
from benchmarks.workloads import COMPARISONS, Comparison, create_accuracy_job

SEPARATE_MODULES = ["translation", "language_models"]
DEFAULT_NAMES = ["mnli", "escola", "vocabulary", "process", "grid", *SEPARATE_MODULES]
ALL_NAMES = [*COMPARISONS, *SEPARATE_MODULES, "accuracy", "scale"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"of {', '.join(ALL_NAMES)}; default: {' '.join(DEFAULT_NAMES)}",
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the corpora")
    parser.add_argument("--rounds", type=int, help="pairs of runs; default 3, or 1 for long ones")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, on one thread")
    options = parser.parse_args()
    if unknown_names := set(options.names) - set(ALL_NAMES):
        parser.error(
            f"unknown benchmark {', '.join(unknown_names)}. Choose from {', '.join(ALL_NAMES)}."
        )
    if not (options.data / "hub").is_dir():
        parser.error(
            f"{options.data} has no `hub` directory: see docs/performance.md, and use --data."
        )
    data_directory, clock = options.data.resolve(), "cpu_seconds" if options.cpu_time else "seconds"

    hardware = measure("hardware.measure_matmul")
    print(
        f"{hardware['device']}, {hardware['threads']} threads, {platform.system()}; "
        f"torch {version('torch')}, transformers {version('transformers')}\n"
        f"Matrix multiplication in {hardware['precision']}: "
        f"{hardware['flop'] / hardware[clock] / 1e9:,.0f} GFLOP/s",
        flush=True,
    )
    for name in options.names or DEFAULT_NAMES:
        if name in SEPARATE_MODULES:
            print(f"\n{name}", flush=True)
            subprocess.run(
                [sys.executable, "-m", f"benchmarks.{name}", "--data", data_directory],
                check=True,
            )
        elif name == "scale":
            run_scale_benchmark()
        elif name == "accuracy":
            compare_accuracy(data_directory, seeds=options.rounds or 3)
        else:
            comparison = COMPARISONS[name](data_directory)
            runs = run_alternating(comparison, options.rounds or comparison.rounds)
            print_comparison(comparison, runs, clock, hardware["flop"] / hardware[clock])


def run_alternating(comparison: Comparison, round_count: int) -> dict[str, list[Measurements]]:
    """Alternate `candidate` and `tuned`. The much slower `stock` baseline runs only once."""
    print(f"\n{comparison.title}", flush=True)
    runs: dict[str, list[Measurements]] = {"crosslingo": [], "tuned": []}
    functions = {"crosslingo": comparison.candidate, "tuned": comparison.tuned}
    for round_index in range(round_count):
        for implementation in sorted(runs, reverse=round_index % 2 == 1):
            runs[implementation].append(functions[implementation]())
    return runs | ({"stock": [comparison.stock()]} if comparison.stock else {})


def print_comparison(
    comparison: Comparison, runs: dict[str, list[Measurements]], clock: str, peak_flop_rate: float
) -> None:
    rates = {
        implementation: [run["examples"] / run[clock] for run in runs[implementation]]
        for implementation in runs
    }
    for implementation, measurements in runs.items():
        line = f"  {implementation:11}{median(rates[implementation]):9.1f} examples/s"
        line += f"{max(run['memory'] for run in measurements) / 1e9:7.1f} GB at peak"
        if implementation != "crosslingo":
            ratios = [
                candidate / baseline
                for candidate, baseline in zip(rates["crosslingo"], cycle(rates[implementation]))
            ]
            line += f"   crosslingo is {median(ratios):.2f}x as fast"
            line += f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
        elif "flop" in measurements[0]:
            share = median(run["flop"] / run[clock] for run in measurements) / peak_flop_rate
            line += f"   {share:.0%} of the matrix-multiply rate"
        print(line, flush=True)


def compare_accuracy(data_directory: Path, seeds: int) -> None:
    print("\nAccuracy of MiniLM after one epoch on 12,000 MNLI pairs", flush=True)
    for seed in range(seeds):
        job = create_accuracy_job(data_directory, seed)
        candidate, baseline = (
            measure("candidate.measure_epoch", job),
            measure("baseline.measure_epoch", job, False),
        )
        print(
            f"  seed {seed}: crosslingo {candidate['accuracy']:.4f}, "
            f"Trainer {baseline['accuracy']:.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
