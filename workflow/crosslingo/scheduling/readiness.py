"""The checks of `crosslingo check`: what a study needs from this machine or from a cluster."""

import io
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from tempfile import NamedTemporaryFile

from rich.filesize import decimal

from crosslingo import hardware
from crosslingo.errors import UserError
from crosslingo.jobs.run import make_result
from crosslingo.scheduling import slurm
from crosslingo.store import Store
from crosslingo.store.estimates import StudyEstimate
from crosslingo.store.stages import STAGES
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.translation import ConvertSpec, TranslateSpec
from crosslingo.translation.factory import check_backend_installed

MAX_CONVERTED_MILLION_PARAMETERS = 300  # A larger translator's conversion takes minutes.
ESTIMATE_RULE = "estimate"


@dataclass(frozen=True)
class Finding:
    subject: str
    message: str
    passed: bool = True


def check_inputs(planned_study: PlannedStudy, store: Store) -> Iterator[Finding]:
    """Fetch the models and data, and make the corpora that need no translation."""
    store.freeze_specs(planned_study.specs.values())
    display_names = {result_id: name for name, result_id in planned_study.plan.results.items()}
    unfinished_ids: set[str] = set()
    failed_subjects, model_count = set(), 0
    for result_id, spec in planned_study.specs.items():
        subject = "models" if isinstance(spec, DownloadSpec) and spec.kind == "model" else "data"
        if not (
            unfinished_ids.isdisjoint(spec.dependencies) and _is_cheap_job(planned_study, spec)
        ):
            if not store.is_finished(result_id):
                unfinished_ids.add(result_id)
            continue
        try:
            with redirect_stdout(io.StringIO()):
                make_result(store, spec, hardware.count_cores())
            model_count += subject == "models"
        except UserError as error:
            unfinished_ids.add(result_id)
            failed_subjects.add(subject)
            yield Finding(subject, f"{display_names[result_id]}: {error}", passed=False)
    messages = {"models": f"{model_count} in the store", "data": "every file is readable"}
    for subject, message in messages.items():
        if subject not in failed_subjects:
            yield Finding(subject, message)
    for name, remedy in planned_study.plan.missing.items():
        yield Finding("models", f"{name} will be left out. {remedy}")


def _is_cheap_job(planned_study: PlannedStudy, spec: Spec) -> bool:
    if isinstance(spec, ConvertSpec):
        size = planned_study.job_sizes[spec.result_id]
        return size.million_parameters <= MAX_CONVERTED_MILLION_PARAMETERS
    return not STAGES[spec.stage].is_costly and STAGES[spec.stage].kind != "system"


def check_translator(spec: TranslateSpec) -> None:
    """Raise `UserError` if the translator is a program that is not installed."""
    translator = spec.translator
    check_backend_installed(translator.settings, translator.source_language, spec.target_languages)


def check_programs(planned_study: PlannedStudy, uses_profile: bool) -> Iterator[Finding]:
    errors = []
    for spec in planned_study.specs.values():
        try:
            if isinstance(spec, TranslateSpec):
                check_translator(spec)
        except UserError as error:
            errors.append(str(error))
    if uses_profile and not shutil.which("sbatch"):
        errors.append("`sbatch` is not on the PATH. Run this on the cluster's login node.")
    for message in dict.fromkeys(errors):
        yield Finding("programs", message, passed=False)
    if not errors:
        yield Finding("programs", "all that the study calls are installed")


def check_partitions() -> Iterator[Finding]:
    """Check the partitions in environment variables. `sbatch` validates those of a profile."""
    limits = slurm.query_time_limits()
    for partition in dict.fromkeys(filter(None, map(slurm.get_partition_override, (True, False)))):
        if unknown_names := [name for name in partition.split(",") if name not in limits]:
            message = (
                f"`sinfo` lists no `{unknown_names[0]}`. It has {', '.join(filter(None, limits))}."
            )
            yield Finding("partitions", message, passed=False)
        else:
            minutes = slurm.get_max_minutes(partition)
            yield Finding("partitions", f"{partition}, for up to {minutes:,} minutes a job")


def time_jobs(
    planned_study: PlannedStudy, store: Store, snakemake_arguments: Sequence[str]
) -> str | None:
    """Store an estimate, measured here or in a job of `snakemake_arguments`. Return any error."""
    if snakemake_arguments:
        log_path = store.get_log_path(ESTIMATE_RULE)
        log_path.unlink(missing_ok=True)
        process = _run_python("snakemake", ESTIMATE_RULE, "--retries=0", *snakemake_arguments)
        output = log_path.read_text(errors="replace") if log_path.exists() else process.stdout
    else:
        with NamedTemporaryFile("w", encoding="utf-8") as plan_file:
            print(planned_study.plan.json_text, file=plan_file, flush=True)
            process = _run_python(
                "crosslingo.estimation", str(hardware.count_cores()), plan_file.name
            )
        output = process.stdout
    if not process.returncode:
        return None
    return output.rpartition("\nError: ")[2].removeprefix("Error: ").strip()[-2000:]


def _run_python(module: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-Pm", module, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def check_disk(store: Store, estimate: StudyEstimate) -> Finding:
    free_bytes = shutil.disk_usage(store.root).free
    required_bytes = estimate.disk_bytes + estimate.checkpoint_bytes * max(1, estimate.gpu_count)
    message = f"{decimal(free_bytes)} free in {store.root.absolute()}"
    if free_bytes >= required_bytes:
        return Finding("disk", f"{message}, quotas aside")
    remedy = "Move `store`, or see `crosslingo clean --unselected`"
    return Finding("disk", f"{message}, of {decimal(required_bytes)} needed. {remedy}.", False)
