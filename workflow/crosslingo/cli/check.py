"""`crosslingo check`."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.filesize import decimal

from crosslingo.cli.study import Overrides, StudyFile, open_study
lazy from crosslingo.bundle import get_bundle_directory, get_default_study_path
lazy from crosslingo.diagnostics.run import run_diagnostics
lazy from crosslingo.jobs.endpoint_usage import report_endpoint_usage
lazy from crosslingo.progress import format_duration
lazy from crosslingo.scheduling import readiness
lazy from crosslingo.scheduling.readiness import Finding
lazy from crosslingo.store import Store
lazy from crosslingo.store.estimates import Estimate, StudyEstimate, read_estimate
lazy from crosslingo.study.planning.study import PlannedStudy

REPORT_SECONDS = 15  # Snakemake's start, the tables, the figures and the page.


def check_study(
    study: StudyFile = None,
    config: Overrides = None,
    profile: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Time a job through this Snakemake profile. Repeatable."),
    ] = None,
    gpu: Annotated[
        bool, typer.Option("--gpu", help="Instead, compare the GPU's code path with Transformers'.")
    ] = False,
) -> None:
    """Check what the study needs, and estimate its time and disk from a few timed steps.

    It fetches the study's models and data, as the run would. With --gpu it needs no study, uses
    random weights and prints a report to paste.
    """
    if gpu:
        raise typer.Exit(0 if run_diagnostics() else 1)
    planned_study, store = open_study(study, config)
    all_passed = _print_findings(readiness.check_programs(planned_study, bool(profile)))
    if profile:
        all_passed &= _print_findings(readiness.check_partitions())
    has_data = _print_findings(
        readiness.check_inputs(planned_study, store), required_subject="data"
    )
    if not (all_passed and has_data):
        raise typer.Exit(1)
    arguments = _list_snakemake_arguments(study, config, profile) if profile else []
    if error := readiness.time_jobs(planned_study, store, arguments):
        _print_findings([Finding("device", error, passed=False)])
        raise typer.Exit(1)
    estimate = read_estimate(store.root, planned_study.plan.study.name)
    assert estimate
    device_finding = Finding("device", f"{estimate.device}, {estimate.core_count} cores")
    all_passed = _print_findings([device_finding, readiness.check_disk(store, estimate)])
    _print_estimate(planned_study, store, estimate, bool(profile))
    if planned_study.plan.endpoint_results:
        report_endpoint_usage(planned_study.plan, store)
    has_models = all(map(store.is_finished, planned_study.plan.list_results("download", "adopt")))
    raise typer.Exit(0 if all_passed and has_models else 1)


def _list_snakemake_arguments(
    study: Path | None, overrides: list[str] | None, profiles: list[str]
) -> list[str]:
    snakefile = get_bundle_directory() / "Snakefile"
    return [
        *(f"--profile={name}" for name in profiles),
        *([] if Path("Snakefile").exists() else [f"--snakefile={snakefile}"]),
        f"--configfile={study or get_default_study_path()}",
        *(["--config", *overrides] if overrides else []),
    ]


def _print_findings(findings: Iterable[Finding], required_subject: str | None = None) -> bool:
    """Return whether all `findings` passed; only those of `required_subject` count, if set."""
    all_passed = True
    for finding in findings:
        outcome = "ok" if finding.passed else "FAILED"
        print(f"{outcome:<8}{finding.subject:<12}{finding.message}", flush=True)
        all_passed &= finding.passed or required_subject not in (None, finding.subject)
    return all_passed


def _print_estimate(
    planned_study: PlannedStudy, store: Store, estimate: StudyEstimate, uses_profile: bool
) -> None:
    estimates_by_stage: dict[str, list[Estimate | None]] = defaultdict(list)
    for result_id, spec in planned_study.specs.items():
        if not store.is_finished(result_id):
            estimates_by_stage[spec.stage].append(estimate.results.get(result_id))
    print(f"\n{'stage':<16}{'jobs':>6}{'job time':>12}{'disk':>12}")
    for stage, jobs in estimates_by_stage.items():
        timed_jobs = [job for job in jobs if job]
        duration = format_duration(sum(job.seconds for job in timed_jobs))
        disk_size = decimal(sum(job.disk_bytes for job in timed_jobs))
        note = (
            f"  and {len(jobs) - len(timed_jobs)} not timed" if len(timed_jobs) < len(jobs) else ""
        )
        print(f"{stage:<16}{len(jobs):>6}{duration:>12}{disk_size:>12}{note}")
    jobs_seconds = [job.seconds for job in estimate.results.values()]
    if uses_profile:
        max_duration = format_duration(max(jobs_seconds, default=0))
        duration = (
            f"{format_duration(sum(jobs_seconds))} of job time (the longest job: {max_duration})"
        )
    else:
        seconds = REPORT_SECONDS + estimate.compute_wall_seconds()
        duration = format_duration(seconds)
    print(
        f"\nThe study will take about {duration}, and {decimal(estimate.disk_bytes)} of disk. "
        f"A model needs up to {decimal(estimate.checkpoint_bytes)} more while it trains."
    )
