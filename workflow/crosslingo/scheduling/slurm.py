"""The site's Slurm settings, from its Snakemake profile, the environment and `sinfo`."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache

from crosslingo.errors import UserError

DEFAULT_MAX_MINUTES = 24 * 60  # For a partition with no limit, where a QOS usually has one.
CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")
SINFO_TIMEOUT_SECONDS = 20


def get_partition_override(uses_gpu: bool) -> str | None:
    return os.environ.get(f"CROSSLINGO_{'GPU' if uses_gpu else 'CPU'}_PARTITION") or None


def get_account_override() -> str | None:
    return os.environ.get("CROSSLINGO_ACCOUNT") or None


def export_clusters(site_resources: list[Mapping[str, object]]) -> None:
    """The plugin gives `--clusters` to `sbatch` only. `squeue` and `sinfo` read this variable."""
    clusters = {
        str(resources[name])
        for resources in site_resources
        for name in CLUSTER_RESOURCES
        if resources.get(name)
    }
    if clusters:
        os.environ.setdefault("SLURM_CLUSTERS", ",".join(sorted(clusters)))


def parse_time_limit(text: str) -> int | None:
    """Convert `[days-][hours:]minutes:seconds` to minutes. Return None for `infinite`."""
    if not text[:1].isdigit():
        return None
    days, _, clock = text.rpartition("-")
    *_, hours, minutes, _ = [0, 0, *map(int, clock.split(":"))]
    return (int(days or 0) * 24 + hours) * 60 + minutes


@cache
def query_time_limits() -> dict[str, int | None]:
    """Return each partition's limit in minutes. The default partition is also under ""."""
    if not shutil.which("sinfo"):
        return {}
    try:
        output = subprocess.run(
            ["sinfo", "--noheader", "--format=%P|%l"],
            capture_output=True,
            text=True,
            timeout=SINFO_TIMEOUT_SECONDS,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired:
        return {}
    limits = {}
    for line in output.splitlines():
        name, separator, limit = line.partition("|")
        for key in [name.rstrip("*"), *([""] if name.endswith("*") else [])] if separator else ():
            limits[key] = parse_time_limit(limit)
    return limits


def get_max_minutes(partition: str | None) -> int:
    """Return the longest time that a job may request. `partition` may list several."""
    if limit := os.environ.get("CROSSLINGO_MAX_MINUTES"):
        if not limit.isdecimal() or not int(limit):
            raise UserError(f"CROSSLINGO_MAX_MINUTES is `{limit}`. Set it to a positive integer.")
        return int(limit)
    names = (partition or "").split(",")
    return min(query_time_limits().get(name) or DEFAULT_MAX_MINUTES for name in names)
