"""The Snakemake rules of the stages: which results each makes, and with which resources."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crosslingo.scheduling import resources, slurm
from crosslingo.scheduling.resources import CoreAllocation
from crosslingo.store.manifest import MANIFEST
from crosslingo.store.stages import STAGES, Stage, uses_gpu
from crosslingo.study.planning.planner import JobSize
from crosslingo.study.specs.base import Spec
from crosslingo.study.specs.translation import TranslateSpec
lazy from crosslingo.scheduling.schedule import Schedule

NO_MATCH = "(?!)"
PROBE_MEMORY_MB = 16_000


def create_stage_rules(schedule: Schedule) -> dict[str, StageRule]:
    rules = {rule.name: rule for rule in _iterate_stage_rules(schedule)}
    slurm.export_clusters([rule.site_resources for rule in rules.values()])
    return rules


def _iterate_stage_rules(schedule: Schedule) -> Iterator[StageRule]:
    for stage in STAGES.values():
        yield StageRule(schedule, stage, stage.rule_name, is_queued=stage.is_costly)
        if stage.is_unqueued:
            yield StageRule(schedule, stage, f"{stage.rule_name}_unqueued", is_queued=False)


@dataclass(frozen=True)
class StageRule:
    schedule: Schedule
    stage: Stage
    name: str
    is_queued: bool

    @property
    def output(self) -> str:
        stage_directory = self.schedule.store.root / self.stage.spec_type.stage
        return str(stage_directory / "{result}" / MANIFEST)

    @property
    def log(self) -> str:
        return str(self.schedule.store.get_log_path(f"{self.stage.spec_type.stage}/{{result}}"))

    @property
    def result_pattern(self) -> str:
        """Match this rule's results. It lists only exceptions, since Snakemake rescans it often."""
        if self.schedule.workflow.remote_exec:  # The job's command names its rule.
            return "[^/]+"
        included_names: list[str] = []
        excluded_names: list[str] = []
        for spec in self._specs:
            is_included = self.stage.is_queued(spec) == self.is_queued
            is_included &= self.schedule.needs_rule(spec.result_id)
            (included_names if is_included else excluded_names).append(
                spec.result_id.partition("/")[2]
            )
        if len(included_names) <= len(excluded_names):
            return "|".join(map(re.escape, included_names)) or NO_MATCH
        return "".join(f"(?!{re.escape(name)})" for name in excluded_names) + "[^/]+"

    @cached_property
    def _specs(self) -> list[Spec]:
        specs = self.schedule.planned.specs.values()
        return [spec for spec in specs if isinstance(spec, self.stage.spec_type)]

    def _get_spec(self, wildcards: Any) -> Spec:
        return self.schedule.get_spec(f"{self.stage.spec_type.stage}/{wildcards.result}")

    def _get_size(self, spec: Spec) -> JobSize:
        return self.schedule.planned.job_sizes.get(spec.result_id, JobSize())

    def list_inputs(self, wildcards: Any) -> list[str]:
        return self.schedule.list_job_inputs(self._get_spec(wildcards))

    def get_threads(self, wildcards: Any) -> int:
        return self._allocate_cores(self._get_spec(wildcards)).snakemake_threads

    def _allocate_cores(self, spec: Spec) -> CoreAllocation:
        workflow = self.schedule.workflow
        if self.is_queued and (workflow.non_local_exec or workflow.remote_exec):
            return CoreAllocation(resources.CLUSTER_THREADS, resources.CLUSTER_THREADS)
        memory_mb = resources.request_memory_mb(spec, self._get_size(spec))
        peer_count = self._count_peers(spec) if uses_gpu(spec) else None
        return resources.allocate_cores(self.schedule.local_cores, memory_mb, peer_count)

    def _estimate_minutes(self, spec: Spec) -> float:
        return resources.estimate_gpu_minutes(spec, self._get_size(spec))

    @cached_property
    def _remaining_minutes(self) -> float:
        specs = (spec for spec in self._specs if spec.result_id in self.schedule.unfinished_ids)
        return sum(map(self._estimate_minutes, filter(uses_gpu, specs)))

    def _count_peers(self, spec: Spec) -> int:
        if isinstance(spec, TranslateSpec) or not (minutes := self._estimate_minutes(spec)):
            return 1  # A translator runs a batch on each core by itself.
        return max(1, round(self._remaining_minutes / minutes))

    @cached_property
    def site_resources(self) -> dict[str, str]:
        """The resources that a profile or the command line gives this rule, as they are written."""
        settings = self.schedule.workflow.resource_settings
        configured_resources = {
            **(settings.default_resources or {}),
            **settings.overwrite_resources.get(self.name, {}),
        }
        return {name: str(value.raw).strip("'\"") for name, value in configured_resources.items()}

    @property
    def _site_requests_gpus(self) -> bool:
        """Slurm refuses `--gpus` together with a `--gres` for GPUs."""
        return "gpu" in self.site_resources or "gpu" in self.site_resources.get("gres", "")

    @property
    def probe_resources(self) -> dict[str, object]:
        """The resources of a short job on a node where this rule's GPU jobs would run."""
        settings = self.schedule.workflow.resource_settings
        requests: dict[str, Any] = {
            "gpu": None if self._site_requests_gpus else 1,
            "slurm_account": slurm.get_account_override(),
            "slurm_partition": slurm.get_partition_override(uses_gpu=True),
            "mem_mb": PROBE_MEMORY_MB,
        }
        overwrites = settings.overwrite_resources.get(self.name, {})
        requests |= {name: self.site_resources[name] for name in overwrites}
        partition = requests["slurm_partition"] or self.site_resources.get("slurm_partition")
        requests["runtime"] = lambda wildcards: min(
            resources.STARTUP_MINUTES, slurm.get_max_minutes(partition)
        )
        return {
            name: int(str(value)) if str(value).isdecimal() else value
            for name, value in requests.items()
            if value is not None
        }

    def _get_partition(self, spec: Spec) -> str | None:
        override = slurm.get_partition_override(uses_gpu(spec))
        return override or self.site_resources.get("slurm_partition")

    def _request_minutes(self, wildcards: Any, attempt: int) -> int:
        spec = self._get_spec(wildcards)
        is_submitted = self.is_queued and self.schedule.workflow.non_local_exec
        max_minutes = (
            slurm.get_max_minutes(self._get_partition(spec))
            if is_submitted
            else slurm.DEFAULT_MAX_MINUTES
        )
        estimate = self.schedule.find_estimate(spec)
        minutes = estimate.seconds / 60 if estimate else self._estimate_minutes(spec)
        return resources.request_minutes(minutes, attempt, max_minutes)

    def _request_memory_mb(self, wildcards: Any, attempt: int) -> int:
        spec = self._get_spec(wildcards)
        estimate = self.schedule.find_estimate(spec)
        measured_mb = estimate.memory_mb if estimate else None
        return resources.request_memory_mb(spec, self._get_size(spec), attempt, measured_mb)

    @property
    def resources(self) -> dict[str, Callable[..., object]]:
        """A rule's resource replaces the site's default even if it is None, so omit those."""
        requests: dict[str, Callable[..., object]] = {
            "workers": lambda wildcards: self._allocate_cores(self._get_spec(wildcards)).threads,
            "mem_mb": self._request_memory_mb,
            "runtime": self._request_minutes,
        }
        if not self._site_requests_gpus:
            requests["gpu"] = lambda wildcards: 1 if uses_gpu(self._get_spec(wildcards)) else None
        if slurm.get_account_override():
            requests["slurm_account"] = lambda wildcards: slurm.get_account_override()
        if any(map(slurm.get_partition_override, (False, True))):
            requests["slurm_partition"] = lambda wildcards: self._get_partition(
                self._get_spec(wildcards)
            )
        return requests
