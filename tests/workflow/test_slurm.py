"""The shipped profile, on a real one-node Slurm whose GPUs are fake."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from llama_server import find_free_port
from projects import wait_for_output, wait_until

from crosslingo.bundle import get_bundle_directory

pytestmark = pytest.mark.slow

PROFILES = ("--profile", "slurm", "--profile", "./site")
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/controller.pid
SlurmdPidFile={directory}/node.pid
MinJobAge=3600
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000 Gres=gpu:1
PartitionName=plain Nodes=localhost Default=YES
PartitionName=accelerated Nodes=localhost MaxTime=12
"""


class Cluster:
    def __init__(self, directory):
        self.directory, self.daemons = directory, []
        config_path = directory / "slurm.conf"
        self.env = {
            "SLURM_CONF": str(config_path),
            "PATH": f"{directory}:{os.environ['PATH']}:/usr/sbin",
        }
        config_path.write_text(
            CONFIGURATION.format(directory=directory, ports=[find_free_port(), find_free_port()])
        )
        (directory / "spool").mkdir()
        (directory / "gpu").symlink_to(
            os.devnull
        )  # Slurm allocates only GPUs that have a device file.
        (directory / "gres.conf").write_text(f"Name=gpu File={directory}/gpu\n")
        # Snakemake clears SLURM_CONF before it calls srun inside a job.
        (directory / "srun").write_text(
            f'#!/bin/sh\nSLURM_CONF={config_path} exec {shutil.which("srun")} "$@"\n'
        )
        (directory / "srun").chmod(0o755)

    def run_command(self, *command):
        return subprocess.run(
            command, env=os.environ | self.env, capture_output=True, text=True
        ).stdout

    def start_daemon(self, *command):
        with (self.directory / f"{command[0]}.log").open("w") as log_file:
            self.daemons.append(
                subprocess.Popen(
                    command, env=os.environ | self.env, stdout=log_file, stderr=log_file
                )
            )

    def start(self):
        self.run_command("mungekey", "--create", f"--keyfile={self.directory}/munge.key")
        files = [f"--{kind}-file={self.directory}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.start_daemon(
            "munged", "--foreground", "--force", f"--socket={self.directory}/munge.socket", *files
        )
        wait_until((self.directory / "munge.socket").exists, 20)
        self.start_daemon("slurmctld", "-D", "-c")
        self.start_daemon("slurmd", "-D", "-c", "-N", "localhost")
        wait_until(lambda: "idle" in self.run_command("sinfo", "--noheader", "--format=%t"), 40)

    def list_jobs(self):
        """List each submitted job's fields, oldest first."""
        lines = self.run_command("scontrol", "show", "jobs", "--oneliner").splitlines()
        return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines if "JobId=" in line]

    def stop(self):
        self.run_command("scancel", "--me")
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(30)


@pytest.fixture
def cluster():
    if os.geteuid() != 0 or not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with tempfile.TemporaryDirectory() as directory:  # A socket's path must be short.
        cluster = Cluster(Path(directory))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


def get_environment(project, cluster):
    shutil.copytree(get_bundle_directory() / "slurm", project.directory / "slurm")
    return cluster.env | {"PATH": f"{project.directory}/bin:{cluster.env['PATH']}"}


def write_site_profile(project, **default_resources):
    profile = {
        "default-resources": default_resources,
        "slurm-init-seconds-before-status-checks": 2,
        "seconds-between-status-checks": 2,
    }
    (project.directory / "site").mkdir()
    (project.directory / "site/config.yaml").write_text(yaml.safe_dump(profile))


def test_a_sites_settings_reach_sbatch_and_a_job_with_an_unusable_gpu_fails_with_the_remedy(
    project, cluster
):
    project.edit_study(lambda study: study.update(seeds=[0, 1]))
    write_site_profile(project, slurm_account="lab", slurm_partition="accelerated", gres="gpu:1")
    env = get_environment(project, cluster)
    project.run_snakemake(*PROFILES, "--retries=0", "--quiet", "rules", env=env, fails=True)

    (job,) = cluster.list_jobs()
    assert (job["Account"], job["Partition"], job["JobState"]) == ("lab", "accelerated", "FAILED")
    assert job["TresPerNode"].endswith("gpu:1") and "TresPerJob" not in job
    assert job["TimeLimit"] == "00:12:00"
    model_id = project.plan_study().plan.list_results("train")[1]
    assert "pip install" in project.store.get_log_path(model_id).read_text()
    assert set(project.read_table("scores").filter(status="failed")["seed"]) == {1}


def test_study_completes_despite_config_edit_and_cancelled_training(new_project, cluster):
    new_project.edit_run(epochs=30)
    write_site_profile(new_project, gpu=0)
    env = get_environment(new_project, cluster)
    env |= {"CROSSLINGO_GPU_PARTITION": "accelerated", "CROSSLINGO_ACCOUNT": "lab"}
    arguments = ["check", "--study", "study.yaml", *PROFILES]
    output = wait_for_output(new_project.start_process("crosslingo", *arguments, env=env))
    assert "accelerated, for up to 12 minutes" in output and "of job time" in output

    (model_id,) = new_project.plan_study().plan.list_results("train")
    log_path = new_project.store.get_log_path(model_id)
    process = new_project.start_snakemake(*PROFILES, "--quiet", "rules", env=env)
    try:
        wait_until(
            lambda: (
                process.poll() is not None
                or (log_path.exists() and "Epoch 3:" in log_path.read_text())
            )
        )
        assert "running     train nli encoder/mixed" in new_project.run_crosslingo("status")
        new_project.study_path.write_text("nli: [half an edit")
        (new_project.directory / "train.tsv").unlink()
        cluster.run_command("scancel", "--me")
        output = wait_for_output(process)
    finally:
        process.kill()

    assert "Trying again: train nli encoder/mixed seed 0" in output
    assert output.endswith("Report: results/small/report.html\n")
    assert "Resuming" in log_path.read_text()
    assert "Epoch 3:" not in log_path.read_text()  # Each attempt has a new log.
    assert len(new_project.store.read_attempts(model_id)) == 2
    jobs = [(job["JobState"], job["Partition"], job["Account"]) for job in cluster.list_jobs()]
    states = ("COMPLETED", "CANCELLED", "COMPLETED", "COMPLETED")
    assert jobs == [(state, "accelerated", "lab") for state in states]
    assert (new_project.directory / "results/small/report.html").exists()
    scores = new_project.read_table("scores").filter(run="encoder/mixed", suite="test")
    assert scores["value"].item() > 0.9
