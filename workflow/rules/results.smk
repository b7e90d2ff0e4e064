# A rule for each step in crosslingo/jobs/steps.py. Together they write results/<name>/.
def flag_output(path):
    """Add an output to Snakemake's own report."""
    if Path(path).name == FIGURES:
        return report(directory(path), patterns=["{name}.png"], category="Figures")
    if path.endswith(".parquet"):
        return path
    return report(path, category="Report" if path.endswith(".html") else "Tables")


for step in STEPS.values():

    rule:
        name:
            step.rule_name
        input:
            ancient(schedule.create_step_input(step, rules)),
            schedule.list_step_outputs(step.previous_step),
            schedule.list_usage_inputs(step),
        output:
            [flag_output(path) for path in schedule.list_step_outputs(step)],
        log:
            str(schedule.results_directory.path / "logs" / f"{step.rule_name}.log"),
        localrule: True
        conda:
            "../envs/programs.yaml"
        threads: lambda wildcards: schedule.allocate_step_cores().snakemake_threads
        resources:
            workers=lambda wildcards: schedule.allocate_step_cores().threads,
        params:
            step=step.rule_name,
        shell:
            '"$CROSSLINGO_PYTHON" -Pum crosslingo.jobs step {resources.workers}'
            ' "$CROSSLINGO_PLAN" {params.step} 2>&1'
            f" | {tee_command}"
