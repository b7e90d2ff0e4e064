"""The stage that fits and applies a control."""

from crosslingo.jobs.examples import to_examples, to_table
from crosslingo.jobs.job import Facts, Job
from crosslingo.models.controls import fit_char_ngram, fit_majority
from crosslingo.study.specs import Control


def control(spec: Control, job: Job) -> Facts:
    classes = job.store.facts(spec.classes)["labels"]
    examples = to_examples(job.read(spec.examples), spec.inputs, classes)
    if spec.method == "majority":
        classify = fit_majority(examples, len(classes))
    else:
        classify = fit_char_ngram(examples, len(classes), spec.class_weights)
    for suite in spec.suites:
        probabilities = classify(to_examples(job.read(suite.rows), spec.inputs))
        to_table(probabilities, classes).write_parquet(job.folder / suite.file)
    return {}
