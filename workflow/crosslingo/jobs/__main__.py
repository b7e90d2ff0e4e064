"""The entry point of jobs: `python -m crosslingo.jobs COMMAND THREADS ARGUMENT...`."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from crosslingo.errors import handle_user_errors
from crosslingo.hardware import limit_threads
from crosslingo.store import Store
lazy from crosslingo.jobs.results_directory import ResultsDirectory
lazy from crosslingo.jobs.run import make_result
lazy from crosslingo.jobs.steps import STEPS
lazy from crosslingo.study.plan import Plan


def run_stage(threads: int, manifest_path: str) -> None:
    directory = Path(manifest_path).parent
    store = Store(directory.parents[1])
    make_result(store, store.read_spec(f"{directory.parent.name}/{directory.name}"), threads)


def run_step(threads: int, plan_path: str, step_name: str) -> None:
    plan = Plan.model_validate_json(Path(plan_path).read_bytes())
    ResultsDirectory(plan, Store(plan.study.store)).run_step(STEPS[step_name])


def reuse_results(threads: int, store_root: str) -> None:
    """Build the results whose ids are on stdin, if they need no training or translation."""
    store = Store(store_root)
    unfinished_ids: set[str] = set()
    for result_id in sys.stdin.read().split():  # In topological order.
        spec = store.read_spec(result_id)
        if unfinished_ids.isdisjoint(spec.dependencies) and not store.is_locked(result_id):
            with suppress(
                Exception
            ):  # A cache miss, or an error that the result's job will report.
                make_result(store, spec, threads, cache_only=True)
        if not store.find_manifest(result_id):
            unfinished_ids.add(result_id)
            with suppress(OSError):  # An empty directory would look like an interrupted job.
                (store.root / result_id).rmdir()


COMMANDS: Mapping[str, Callable[..., None]] = frozendict(
    stage=run_stage, step=run_step, reuse=reuse_results
)

if __name__ == "__main__":
    _, command, thread_count, *arguments = sys.argv
    with handle_user_errors():
        # Libraries read the thread limit on import, which the lazy imports defer until now.
        COMMANDS[command](limit_threads(int(thread_count)), *arguments)
