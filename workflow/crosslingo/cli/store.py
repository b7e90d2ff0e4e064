"""`crosslingo status` and `crosslingo clean`."""

import contextlib
import shutil
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.filesize import decimal

from crosslingo.cli.study import Overrides, StudyFile, open_study
from crosslingo.errors import UserError
lazy from crosslingo.scheduling import unselected, unused
lazy from crosslingo.scheduling.resources import estimate_gpu_minutes
lazy from crosslingo.scheduling.status import list_statuses


def print_status(
    study: StudyFile = None,
    config: Overrides = None,
    show_all: Annotated[bool, typer.Option("--all", help="List finished results too.")] = False,
) -> None:
    """Show what is done, running and stale, why, and the work that is left."""
    planned_study, store = open_study(study, config)
    statuses = list_statuses(planned_study, store)
    print(f"Study {planned_study.plan.study.name}, in the store {store.root.absolute()}")
    for status in statuses:
        if show_all or status.state != "done":
            suffix = f"  ({status.result_id})" if show_all else ""
            print(f"{status.state:<12}{status.display_name}{suffix}")
            for reason in status.reasons:
                print(f"{'':<14}{reason}")
    print(_format_counts(Counter(status.state for status in statuses)))
    unfinished_specs = [
        planned_study.specs[status.result_id] for status in statuses if status.state != "done"
    ]
    if unfinished_specs:
        job_sizes = (planned_study.job_sizes[spec.result_id] for spec in unfinished_specs)
        hours = sum(map(estimate_gpu_minutes, unfinished_specs, job_sizes, strict=True)) / 60
        estimate = f" A cautious guess: {hours:.1f} hours on one GPU." if hours >= 0.1 else ""
        print(
            f"Left: {_format_counts(Counter(spec.stage for spec in unfinished_specs))}.{estimate}"
        )


def _format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def clean_store(
    study: StudyFile = None,
    config: Overrides = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete what is listed.")] = False,
    forget: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Treat this study as no longer in use.")
    ] = None,
    include_unselected: Annotated[
        bool,
        typer.Option("--unselected", help="Also the weights of the settings that sweeps rejected."),
    ] = False,
) -> None:
    """List what no study uses, with sizes.

    In use are the latest run of every study that shares the store, and the studies in config/ as
    they are now.
    """
    planned_study, store = open_study(study, config)
    studies = [planned_study]
    for path in Path("config").glob("*.y*ml"):
        with contextlib.suppress(UserError):  # Its latest run still protects its results.
            studies.append(open_study(path, None)[0])
    forgotten_directories = [unused.find_study(store, name) for name in forget or ()]
    studies = [
        other_study for other_study in studies if other_study.plan.study.name not in (forget or ())
    ]
    specs = [spec for other_study in studies for spec in other_study.specs.values()]
    byte_counts = {}
    for name in unused.list_unused_ids(store, specs, forgotten_directories):
        if foreign_path := unused.find_foreign_file(store, name):
            print(f"Keeping {name}, since crosslingo did not write its {foreign_path.name}.")
            continue
        byte_counts[name] = unused.measure_size((store.root / name).rglob("*"))
        print(f"{decimal(byte_counts[name]):>10}  {name}")
        if delete:
            with store.lock_result(name):
                store.delete_result(name)
            shutil.rmtree(store.get_attempts_directory(name), ignore_errors=True)
    if include_unselected:
        for result_id in unselected.list_unselected_models(store, studies, forgotten_directories):
            byte_counts[result_id] = unused.measure_size(
                unselected.list_weight_paths(store, result_id)
            )
            print(f"{decimal(byte_counts[result_id]):>10}  the weights of {result_id}")
            if delete:
                unselected.remove_weights(store, result_id)
    for directory in forgotten_directories if delete else ():
        unused.forget_study(directory)
    outcome = "Deleted." if delete else "Add --delete to remove them."
    print(
        f"{len(byte_counts)} unused, {decimal(sum(byte_counts.values()))}. "
        f"{outcome if byte_counts else ''}"
    )
