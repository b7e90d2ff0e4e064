"""A planned study and the state of its store, as an interface for the Snakemake rules."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from crosslingo.bundle import get_default_study_path
from crosslingo.errors import UserError, handle_user_errors
from crosslingo.jobs.results_directory import ResultsDirectory
from crosslingo.jobs.steps import PAGE_STEP, SCORE_STEP, USAGE_STEP, Step
from crosslingo.scheduling import resources
from crosslingo.scheduling.partial_report import write_partial_report
from crosslingo.scheduling.predecessors import reuse_predecessors
from crosslingo.scheduling.repair import reconcile_manifests
from crosslingo.store import Store
from crosslingo.store.estimates import Estimate, StudyEstimate, read_estimate
from crosslingo.store.manifest import MANIFEST
from crosslingo.store.migration import keep_corpus_files
from crosslingo.store.plans import get_plan_lock_name
from crosslingo.store.stages import STAGES
from crosslingo.study.config.study import Study
from crosslingo.study.hashing import list_files
from crosslingo.study.load import load_study, validate_study
from crosslingo.study.plan import Plan
from crosslingo.study.planning.study import PlannedStudy, plan_study
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.sources import DownloadSpec
from crosslingo.study.specs.systems import PredictSpec, TrainSpec
from crosslingo.study.specs.translation import TranslateSpec
lazy from crosslingo.annotation.submissions import read_submissions
lazy from crosslingo.corpora.frequency import read_frequency_list
lazy from crosslingo.scheduling.readiness import check_translator

PLAN_VARIABLE = "CROSSLINGO_PLAN"  # The path of the frozen plan, for the run's jobs.
MIN_ANNOUNCED_BYTES = 20e9


class Schedule:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow = workflow
        self._is_module = not workflow.modifier.is_main_snakefile()
        self.requested_steps: list[Step] = []
        self._plan_path: Path | None = None
        os.environ["CROSSLINGO_PYTHON"] = sys.executable  # Also if its environment is not active.
        # Use huge pages for the jobs' heaps, which makes training on a CPU 3 to 4% faster.
        os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        with handle_user_errors():
            if workflow.remote_exec:  # The study and its files may have changed since submission.
                plan = Plan.model_validate_json(Path(os.environ[PLAN_VARIABLE]).read_bytes())
                self.store, self.planned = Store(plan.study.store), PlannedStudy(plan, {}, {})
                self.unfinished_ids: set[str] = set()
            else:
                study = self._load_study(config)
                self.store = Store(study.store)
                self.planned = plan_study(study)
                unfinished_ids = reconcile_manifests(self.store, self.planned.specs)
                self.unfinished_ids = reuse_predecessors(self.planned, self.store, unfinished_ids)
                self._announce_disk_use()
        self.plan = self.planned.plan
        self.results_directory = ResultsDirectory(self.plan, self.store)

    def _load_study(self, config: Mapping[str, Any]) -> Study:
        """Prefer the files to `config`, in which Snakemake has read `no` as false."""
        workflow = self.workflow
        paths, settings = workflow.overwrite_configfiles, workflow.config_settings
        is_overridden = paths and config is workflow.modifier_stack[0].globals["config"]
        if config and config != settings.overwrite_config and not is_overridden:
            return validate_study(config, "The importing workflow's `config`")
        if not paths and self._is_module and get_default_study_path().is_absolute():
            raise UserError("The crosslingo module has no study. Give it one as `config`.")
        return load_study(paths or [get_default_study_path()], settings.config)

    @property
    def _is_executing(self) -> bool:
        """False for a dry run, `--dag` and the like, and in a queued job. Unknown while parsing."""
        workflow = self.workflow
        return bool(workflow.executor_plugin and workflow.is_main_process and not workflow.dryrun)

    @property
    def local_cores(self) -> int:
        settings = self.workflow.resource_settings
        return int((settings.local_cores if self.workflow.non_local_exec else settings.cores) or 1)

    def _start_run(self) -> None:
        """Called by the input functions, since a module or an idle run skips `onstart`."""
        if self._plan_path or not self._is_executing:
            return
        keep_corpus_files(self.store, self.results_directory.path)
        self.store.freeze_specs(self.planned.specs.values())
        self._plan_path = self.store.record_plan(self.plan)
        os.environ[PLAN_VARIABLE] = str(self._plan_path)
        self.workflow.config_settings.configfiles = []  # Or each queued job would parse them.
        self._plan_lock = self.store.get_lock(get_plan_lock_name(self._plan_path))
        with suppress(OSError):  # Another run of this plan holds it, or the store is read-only.
            self._plan_lock.acquire(blocking=False)
        if not self.results_directory.is_fresh(PAGE_STEP, self.unfinished_ids):
            self.results_directory.mark_report_outdated()

    def _announce_disk_use(self) -> None:
        """Warn before a large sweep. This bound needs no model, and `crosslingo check` is exact."""
        model_bytes = sum(
            4e6
            * self.planned.job_sizes[result_id].million_parameters
            * max(1, len(spec.validation_sets))
            for result_id in self.unfinished_ids
            if isinstance(spec := self.planned.specs[result_id], TrainSpec)
            and not spec.hyperparameters.lora_rank
        )
        if model_bytes >= MIN_ANNOUNCED_BYTES:
            print(
                f"The models that are left to train may take up to {model_bytes / 1e9:,.0f} GB in "
                f"{self.store.root}. `crosslingo check` gives a closer estimate.",
                file=sys.stderr,
            )

    def handle_failure(self) -> None:
        scheduler = self.workflow.scheduler
        # After an interruption, an unfinished result has not failed.
        if scheduler.failed and not (scheduler.running or scheduler.open_jobs):
            threads = self.allocate_step_cores().threads
            write_partial_report(self.planned, self.store, self.requested_steps, threads)

    def get_spec(self, result_id: str) -> Spec:
        with handle_user_errors():
            return self.planned.specs.get(result_id) or self.store.read_spec(result_id)

    @cached_property
    def _estimate(self) -> StudyEstimate | None:
        return read_estimate(self.store.root, self.plan.study.name)

    def get_estimate(self, result_id: str) -> Estimate | None:
        return self._estimate.results.get(result_id) if self._estimate else None

    def find_estimate(self, spec: Spec) -> Estimate | None:
        """Find what `crosslingo check` measured, unless that was on a login node's CPU."""
        estimate = self._estimate
        is_representative = estimate and (estimate.gpu_count or estimate.is_from_job)
        return self.get_estimate(spec.result_id) if is_representative else None

    def needs_rule(self, result_id: str) -> bool:
        """A module lacks the default profile, so its finished jobs would have rerun triggers."""
        spec = self.planned.specs[result_id]
        model_id = spec.model.result_id if isinstance(spec, PredictSpec) else None
        return not self._is_module or not self.unfinished_ids.isdisjoint({result_id, model_id})

    def list_manifests(self, result_ids: Iterable[str]) -> list[str]:
        return [
            str(self.store.root / result_id / MANIFEST) for result_id in dict.fromkeys(result_ids)
        ]

    def list_stage_manifests(self, *stages: str) -> list[str]:
        return self.list_manifests(self.plan.list_results(*stages))

    def list_job_inputs(self, spec: Spec) -> list[str]:
        if self.workflow.remote_exec:
            return []
        with handle_user_errors():
            self._start_run()
            if spec.result_id not in self.unfinished_ids:
                # Nothing missing upstream may restart a finished job, except a deleted model.
                model_ids = [spec.model.result_id] if isinstance(spec, PredictSpec) else []
                dependencies = sorted(set(spec.dependencies) - self.unfinished_ids)
                return self.list_manifests([*dependencies, *model_ids])
            if self._is_executing and isinstance(spec, TranslateSpec) and not spec.translator.model:
                check_translator(spec)
        checks = self._pending_checks if STAGES[spec.stage].is_costly else []
        usage = self.list_step_outputs(USAGE_STEP) if spec.uses_endpoint else []
        return self.list_manifests([*spec.dependencies, *checks]) + usage

    @cached_property
    def _pending_checks(self) -> list[str]:
        """The checks of the user's data. An unavailable model must not block other jobs."""
        checks: dict[str, Spec] = {}
        for result_id, spec in self.planned.specs.items():  # In topological order.
            if (
                result_id in self.unfinished_ids
                and STAGES[spec.stage].kind == "check"
                and not (isinstance(spec, DownloadSpec) and spec.kind == "model")
                and checks.keys() >= self.unfinished_ids.intersection(spec.dependencies)
            ):
                checks[result_id] = spec
        implied_ids = {result_id for spec in checks.values() for result_id in spec.dependencies}
        return [result_id for result_id in checks if result_id not in implied_ids]

    def list_estimate_inputs(self, wildcards: Any) -> list[str]:
        """`crosslingo check` has made what the job reads, apart from the frozen plan."""
        with handle_user_errors():
            self._start_run()
        return []

    def list_step_outputs(self, step: Step | None) -> list[str]:
        names = step.list_outputs(self.plan) if step else []
        return [str(self.results_directory.path / name) for name in names]

    def list_usage_inputs(self, step: Step) -> list[str]:
        """List the usage table, if both it and `step` are stale.

        Snakemake does not check whether a job downstream of a scheduled one is forced, and
        `ancient` inputs do not propagate the rerun. So `step` needs a direct dependency.
        """
        if step is USAGE_STEP or self.unfinished_ids.isdisjoint(self.plan.endpoint_results):
            return []
        is_fresh = self.results_directory.is_fresh(step, self.unfinished_ids)
        return [] if is_fresh else self.list_step_outputs(USAGE_STEP)

    def create_step_input(self, step: Step, rules: Any) -> Callable[[Any], list[str]]:
        """Create an input function, which Snakemake calls only if the targets need `step`."""

        def list_inputs(wildcards: Any) -> list[str]:
            if step not in self.requested_steps:
                self.requested_steps.append(step)
                with handle_user_errors():
                    self._prepare_step(step, getattr(rules, step.rule_name).rule)
            return self.list_manifests(step.list_inputs(self.plan))

        return list_inputs

    def _prepare_step(self, step: Step, rule: Any) -> None:
        self._start_run()
        if self._is_executing:
            self.results_directory.acquire_lock()
            self.workflow.iocache.clear()  # Another run may have written files meanwhile.
            if step is SCORE_STEP and self.unfinished_ids:
                self._check_report_inputs()
        # Each attempt adds replies to the cache, which changes what is left to send.
        is_outdated = step is USAGE_STEP and self.unfinished_ids & {*self.plan.endpoint_results}
        if is_outdated or not self.results_directory.is_fresh(step, self.unfinished_ids):
            self.workflow.dag.forcerules.add(rule)

    def _check_report_inputs(self) -> None:
        """Only scoring reads these files, and it runs after every costly job."""
        for section in self.plan.sections.values():
            if section.frequency_list:
                read_frequency_list(self.store.locate_file(section.frequency_list))
            if section.annotations:
                read_submissions(list_files(self.store.locate_file(section.annotations)))

    def allocate_step_cores(self) -> resources.CoreAllocation:
        return resources.allocate_cores(self.local_cores, resources.BASE_MEMORY_MB)
