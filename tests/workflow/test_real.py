"""The workflow with real programs and models, and as a user installs it."""

import os
import shutil
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from grammar_page import render_page
from projects import Project, wait_for_output

from crosslingo.bundle import get_bundle_directory

pytestmark = pytest.mark.slow


def shorten_demo(study):
    """Every stage still runs, with one model for each task."""
    nli = study["nli"]
    del nli["comparisons"]
    nli["runs"][0]["train_on"] = "augmented"


def test_the_wheel_runs_the_demo_offline_after_fetch(tmp_path):
    build_command = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "-d",
        tmp_path,
    ]
    subprocess.run(build_command, cwd=get_bundle_directory(), check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    wheel_environment = {"PYTHONPATH": str(tmp_path / "installed")}
    wait_for_output(
        Project(tmp_path).start_process("crosslingo", "init", "mi démo", env=wheel_environment)
    )
    demo_project = Project(tmp_path / "mi démo")
    demo_project.study_path = demo_project.directory / "config/config.yaml"
    demo_project.edit_study(shorten_demo)

    def run_snakemake(*arguments, **env):
        return wait_for_output(
            demo_project.start_process(
                "snakemake", *arguments, "--cores", "8", env=wheel_environment | env
            )
        )

    run_snakemake("fetch", HF_HUB_OFFLINE=os.environ.get("HF_HUB_OFFLINE", "0"))
    output = run_snakemake(HF_HOME=str(tmp_path / "empty cache"))
    assert output.endswith("Report: results/demo/report.html\n")
    assert "Nothing to be done" in run_snakemake()
    assert any(
        str(tmp_path / "installed") in path.read_text()
        for path in demo_project.store.root.glob("specs/read/*")
    )
    assert (
        "too small for any conclusion"
        in (demo_project.directory / "results/demo/report.html").read_text()
    )
    assert len(demo_project.read_table("grid", "demo").filter(train_on="augmented")) == 9
    scores = demo_project.read_table("summary", "demo").filter(kind="model")
    # How soon these models leave chance level depends on the processor's precision.
    assert set(scores.drop_nulls("mean")["task"]) == {"nli", "acceptability"}
    assert demo_project.read_table("translation_quality", "demo")["bleu"].min() > 20


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_a_curated_page_becomes_a_study_that_trains(new_project):
    render_page(new_project.directory / "page.png")
    wait_for_output(
        new_project.start_process(
            "crosslingo", "curate", "page.png", "--language", "es", "--output", "sheet.xlsx"
        )
    )
    new_project.study_path.write_text(
        "name: small\nacceptability:"
        " {corpus: sheet.xlsx, group_by: group, folds: 2, runs: [{encoder: ./encoder, epochs: 1}]}"
    )
    new_project.run_snakemake("results/small/tables/scores.tsv")
    predictions = pl.read_parquet(
        new_project.directory
        / "results/small/predictions/acceptability/encoder/seed0/in-domain.test.parquet"
    )
    labels = dict(predictions.select("text", "label").rows())
    assert len(labels) >= 30
    assert labels["La canción era muy bonita."] == "acceptable"
    assert labels["La canción era muy bonito."] == "unacceptable"
