"""The report on the systems that finished, after a run in which only other systems failed."""

import json
import subprocess
import sys
from contextlib import suppress
from tempfile import NamedTemporaryFile

from crosslingo.jobs.steps import FIGURES_STEP, PAGE_STEP, SCORE_STEP, Step
from crosslingo.store import Store
from crosslingo.store.stages import STAGES
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import ImportModelSpec


def write_partial_report(
    planned_study: PlannedStudy, store: Store, requested_steps: list[Step], threads: int
) -> None:
    unfinished_specs = {
        result_id: spec
        for result_id, spec in planned_study.specs.items()
        if not store.is_finished(result_id)
    }
    steps = [step for step in (SCORE_STEP, FIGURES_STEP, PAGE_STEP) if step in requested_steps]
    if not (unfinished_specs and steps and all(map(_belongs_to_system, unfinished_specs.values()))):
        return
    missing_systems = planned_study.plan.missing | {
        f"Runs of {name.removeprefix('model ')}": _read_error(store, result_id)
        for name, result_id in planned_study.plan.results.items()
        if isinstance(unfinished_specs.get(result_id), DownloadSpec)
    }
    with NamedTemporaryFile("w", encoding="utf-8") as plan_file:
        json.dump(
            json.loads(planned_study.plan.json_text) | {"missing": missing_systems}, plan_file
        )
        plan_file.flush()
        for step in steps:
            arguments = ["step", str(threads), plan_file.name, step.rule_name]
            if subprocess.run([sys.executable, "-Pum", "crosslingo.jobs", *arguments]).returncode:
                return
    print(
        f"results/{planned_study.plan.study.name} covers the systems that finished.",
        file=sys.stderr,
    )


def _belongs_to_system(spec: Spec) -> bool:
    """A translator's model is also a download, but its failure leaves a conversion unfinished."""
    is_model = isinstance(spec, DownloadSpec) and spec.kind == "model"
    return is_model or isinstance(spec, ImportModelSpec) or STAGES[spec.stage].kind == "system"


def _read_error(store: Store, result_id: str) -> str:
    path = store.get_log_path(result_id)
    with suppress(FileNotFoundError):
        _, separator, message = path.read_text(errors="replace").partition("Error: ")
        if separator:
            return " ".join(message.split())
    return f"The model could not be downloaded. See {path}."
