import errno
import fcntl
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import Project
from snakemake.resources import Resources
from snakemake.settings.types import ResourceSettings

from crosslingo import hardware
from crosslingo.errors import UserError
from crosslingo.scheduling import resources, slurm
from crosslingo.scheduling.schedule import Schedule
from crosslingo.scheduling.stage_rules import create_stage_rules
from crosslingo.store import Store, locks
from crosslingo.store.estimates import Estimate, StudyEstimate, write_estimate

COUNTS = st.integers(1, 64)


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):
        yield


def write_study(runs):
    section = f"source: a/b, corpora: {{x: {{languages: en}}}}, runs: [{runs}]"
    Path("study.yaml").write_text(f"name: x\nnli: {{{section}}}")


def list_requests(rule_name, default_resources=(), is_cluster=False, attempt=1):
    """Return the resources that crosslingo itself gives each job of a rule."""
    workflow = SimpleNamespace(
        modifier=SimpleNamespace(is_main_snakefile=lambda: True),
        modifier_stack=[SimpleNamespace(globals={"config": {}})],
        overwrite_configfiles=[Path("study.yaml")],
        config_settings=SimpleNamespace(config={}),
        resource_settings=ResourceSettings(
            cores=8, default_resources=Resources.parse(default_resources, allow_expressions=True)
        ),
        non_local_exec=is_cluster,
        remote_exec=False,
    )
    schedule = Schedule(workflow, {})
    functions = create_stage_rules(schedule)[rule_name].resources
    return [
        {
            name: function(wildcards, *([attempt] if name in ("mem_mb", "runtime") else []))
            for name, function in functions.items()
        }
        for result_id in schedule.plan.list_results(rule_name)
        for wildcards in [SimpleNamespace(result=result_id.partition("/")[2])]
    ]


@given(COUNTS, COUNTS, st.integers(0, 8), st.integers(1, 40), st.none() | COUNTS)
def test_concurrent_jobs_do_not_exceed_cores_or_memory(
    snakemake_cores, cores, gpu_count, gigabytes, peer_count
):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(hardware, "count_cores", lambda: cores)
        monkeypatch.setattr(hardware, "list_gpus", lambda: list(range(gpu_count)))
        monkeypatch.setattr(
            resources.psutil, "virtual_memory", lambda: SimpleNamespace(total=40 << 30)
        )
        allocation = resources.allocate_cores(snakemake_cores, gigabytes << 10, peer_count)
    job_count = min(
        snakemake_cores // allocation.snakemake_threads,
        gpu_count if peer_count and gpu_count else snakemake_cores,
    )
    assert job_count >= 1 and allocation.threads >= 1
    assert job_count * allocation.threads <= cores
    assert job_count * gigabytes <= 40


@pytest.mark.parametrize("gpu_count", range(1, 9))
def test_no_gpu_is_left_idle(monkeypatch, gpu_count):
    monkeypatch.setattr(hardware, "count_cores", lambda: 32)
    monkeypatch.setattr(hardware, "list_gpus", lambda: list(range(gpu_count)))
    assert 8 // resources.allocate_cores(8, 1, peer_count=1).snakemake_threads >= gpu_count


@pytest.mark.parametrize(
    ("runs", "threads"),
    [
        ("{encoder: minilm}", [8]),
        ("{encoder: minilm, seeds: [0, 1]}", [4, 4]),
        ("{encoder: minilm, seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8]}", [1] * 9),
        ("{encoder: minilm, epochs: 1}, {encoder: minilm, epochs: 20}", [1, 8]),
    ],
)
def test_cpu_cores_are_allocated_in_proportion_to_workload(isolated, monkeypatch, runs, threads):
    monkeypatch.setattr(hardware, "count_cores", lambda: 8)
    monkeypatch.setattr(hardware, "list_gpus", list)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: SimpleNamespace(total=1 << 40))
    write_study(runs)
    assert [job["workers"] for job in list_requests("train")] == threads


def test_each_job_acquires_an_exclusive_gpu(tmp_path):
    code = (
        "import os; from crosslingo.hardware import acquire_gpu\n"
        "with acquire_gpu(): print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); input()"
    )
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "2,5", "TMPDIR": str(tmp_path)}

    def start_job():
        return subprocess.Popen(
            [sys.executable, "-c", code],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    first_job, second_job = start_job(), start_job()
    devices = [job.stdout.readline() for job in (first_job, second_job)]
    assert sorted(devices) == ["2\n", "5\n"]
    third_job = start_job()
    second_job.communicate("\n")
    assert third_job.communicate("\n")[0] == devices[1]
    first_job.communicate("\n")


def test_newer_store_format_is_rejected(tmp_path):
    (tmp_path / "FORMAT").write_text("3\n")
    with pytest.raises(UserError, match="store format 3"):
        Store(tmp_path)


def test_requests_follow_the_model_and_grow_on_a_retry(isolated):
    write_study("{encoder: minilm}, {encoder: xlm-r-base}")
    small_request, large_request = list_requests("train")
    _, retry_request = list_requests("train", attempt=2)
    for name in ("runtime", "mem_mb"):
        assert small_request[name] < large_request[name] < retry_request[name]


@pytest.mark.parametrize("is_from_job", [True, False])
def test_requests_follow_an_estimate_only_if_a_job_measured_it(isolated, is_from_job):
    write_study("{encoder: minilm}")
    (default_request,) = list_requests("train")
    (result_id,) = Project(Path.cwd()).plan_study().plan.list_results("train")
    job = Estimate(startup_seconds=60, compute_seconds=540, disk_bytes=1, memory_mb=20_000)
    estimate = StudyEstimate(
        device="cpu",
        core_count=4,
        gpu_count=0,
        is_from_job=is_from_job,
        results={result_id: job},
        checkpoint_bytes=0,
    )
    write_estimate(Path("results/store"), "x", estimate)
    (request,) = list_requests("train")
    assert request["runtime"] == (15 + 15 if is_from_job else default_request["runtime"])
    assert (request["mem_mb"] >= 30_000) == is_from_job


def test_a_sites_resources_are_not_replaced_and_its_cluster_reaches_squeue(isolated):
    write_study("{encoder: minilm}")
    site_resources = [
        "slurm_account=lab",
        "slurm_partition=big",
        "gres='gpu:a100:1'",
        "clusters=north",
    ]
    (request,) = list_requests("train", site_resources)
    assert set(request) == {"workers", "mem_mb", "runtime"}
    assert os.environ["SLURM_CLUSTERS"] == "north"
    os.environ["CROSSLINGO_CPU_PARTITION"] = "short"
    assert list_requests("train", site_resources)[0]["slurm_partition"] == "big"
    assert list_requests("train")[0]["gpu"] == 1


@pytest.mark.parametrize(
    ("time_limit", "expected"),
    [("30:00", 30), ("4:00:00", 240), ("7-00:00:00", 7 * 1440), ("infinite", 1440)],
)
def test_the_longest_request_is_the_partitions_limit(isolated, monkeypatch, time_limit, expected):
    limits = {"big": slurm.parse_time_limit(time_limit)}
    monkeypatch.setattr(slurm, "query_time_limits", lambda: limits)
    write_study("{encoder: minilm}")
    (request,) = list_requests("train", ["slurm_partition=big"], is_cluster=True, attempt=12)
    assert request["runtime"] == expected


def test_without_flock_a_killed_jobs_lock_expires(tmp_path, monkeypatch):
    def refuse_flock(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse_flock)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.3)
    lock, other_lock = (locks.create_lock(tmp_path, "job") for _ in range(2))
    with lock:
        assert locks.is_held(other_lock)
        marker = Path(lock.lock_file).read_text()
    # Simulate the stale lock file of a killed job on another node.
    Path(lock.lock_file).write_text(marker.replace(socket.gethostname(), "another-node"))
    with other_lock.acquire(timeout=60):
        assert other_lock.is_locked


def test_full_disk_reports_an_error_and_leaves_the_result_unfinished(new_project):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    result_id = new_project.plan_study().plan.list_results("read")[0]
    output = new_project.store.root / result_id / "rows.parquet"
    output.parent.mkdir(parents=True)
    output.symlink_to("/dev/full")
    assert "the disk is full" in new_project.run_snakemake("fetch", fails=True)
    assert not new_project.store.is_finished(result_id)
    output.unlink()
    new_project.make_results(until="read")
    assert new_project.store.is_finished(result_id)


def test_training_stops_before_it_fills_the_disk(new_project, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000))
    with pytest.raises(UserError, match=r"Training needs .* has 100.0 kB free"):
        new_project.make_results()
    assert not list(new_project.store.root.glob("train/*/*"))
