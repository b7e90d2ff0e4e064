"""The workflow as a Snakemake module, which is also what snakedeploy writes."""

from projects import parse_job_counts, wait_for_output

from crosslingo.bundle import get_bundle_directory

SNAKEFILE = """
configfile: "study.yaml"

module crosslingo:
    snakefile: "{path}"
    {config}

use rule * from crosslingo {alias}
"""


def run_module(project, *arguments, config="config: config", alias="", fails=False):
    path = get_bundle_directory() / "workflow/Snakefile"
    text = SNAKEFILE.format(path=path, config=config, alias=alias)
    (project.directory / "Snakefile").write_text(text)
    return wait_for_output(project.start_process("snakemake", "--cores", "8", *arguments), fails)


def test_module_runs_the_importing_study_without_rerunning_expensive_jobs(project):
    project.edit_study(lambda study: study.update(name="imported"))
    output = run_module(project, "results/imported/tables/scores.tsv", alias="as study_*")
    assert parse_job_counts(output) == {"study_score": 1}
    assert project.read_table("scores", "imported").equals(project.read_table("scores"))


def test_a_module_without_a_study_does_not_plan_the_demo(new_project):
    assert "has no study" in run_module(new_project, "--dry-run", config="", fails=True)
