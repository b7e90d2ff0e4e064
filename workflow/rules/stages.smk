# A rule for each stage in crosslingo/store/stages.py. It declares the manifest and nothing else.
#
# A result's path holds its spec's hash, so modification times mean nothing and inputs are ancient.
# The command holds no setting: the job reads the spec that was frozen when the run started.
for stage_rule in stage_rules.values():

    rule:
        name:
            stage_rule.name
        input:
            ancient(stage_rule.list_inputs),
        output:
            stage_rule.output,
        log:
            stage_rule.log,
        wildcard_constraints:
            result=stage_rule.result_pattern,
        priority: int(stage_rule.stage.kind == "check")
        localrule: not stage_rule.is_queued
        conda:
            "../envs/programs.yaml"
        threads: stage_rule.get_threads
        resources:
            **stage_rule.resources,
        shell:
            # The log outlives a signal, so that training can report its last checkpoint.
            '"$CROSSLINGO_PYTHON" -Pum crosslingo.jobs stage {resources.workers} {output:q} 2>&1'
            f" | (trap '' INT TERM PIPE; {tee_command})"


rule estimate:
    """Time a few steps on a node like those of `train`, for `crosslingo check --profile`."""
    input:
        schedule.list_estimate_inputs,
    log:
        str(schedule.store.get_log_path("estimate")),
    conda:
        "../envs/programs.yaml"
    threads: CLUSTER_THREADS
    resources:
        **stage_rules["train"].probe_resources,
    shell:
        '"$CROSSLINGO_PYTHON" -Pum crosslingo.estimation {threads} "$CROSSLINGO_PLAN" >{log:q} 2>&1'
