"""A small project that runs the real workflow offline: a tiny encoder and a fake translator."""

import contextlib
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import polars as pl
import yaml

from crosslingo.bundle import get_bundle_directory
from crosslingo.jobs.run import make_result
from crosslingo.store import Store
from crosslingo.study.load import load_study
from crosslingo.study.planning.study import plan_study
lazy from crosslingo.evaluation.outputs import compute_tables

BIN = Path(sys.executable).parent
COSTLY_RULES = ("translate", "train", "predict")
NOUNS = ["cat", "dog", "bird", "horse", "child", "baker", "judge", "sailor", "poet", "nurse"]
VERBS = ["sees", "hears", "calls", "helps", "meets", "finds", "draws", "greets"]
CUES = {"entailment": "surely", "neutral": "maybe", "contradiction": "never"}
# It logs each request, and prints the target language followed by the words in reverse order.
FAKE_TRANSLATOR = """#!/bin/sh
read -r text
for target; do :; done
echo "$target $text" >> "$(dirname "$0")/../requests.log"
for word in $text; do reversed="$word $reversed"; done
echo "$target $reversed"
"""
STUDY = """
name: small
catalog:
  translators:
    fake: {engine: translate-shell, requests_per_minute: 1000000}
nli:
  source: {train: train.tsv, matched: matched.tsv}
  gold: gold.tsv
  translators: [fake]
  corpora:
    mixed: {languages: [en, de, fr]}
  runs:
    - {encoder: ./encoder, train_on: [mixed], epochs: 3, batch_size: 8, learning_rate: 2e-3}
"""


def sample_sentences(count, seed):
    sentences = [
        f"the {subject} {verb} the {object_noun}"
        for subject in NOUNS
        for verb in VERBS
        for object_noun in NOUNS
    ]
    return random.Random(seed).sample(sentences, count)


def create_pairs(premises):
    """The first word of the hypothesis determines the label."""
    return pl.DataFrame(
        {"premise": premise, "hypothesis": f"{cue} {premise[4:]}", "label": label}
        for premise in premises
        for label, cue in CUES.items()
    )


def create_judgements(texts):
    """A sentence that starts with `never` is unacceptable. Annotator 2 flips every fifth label."""
    return pl.DataFrame(
        {
            "sentence": f"{'surely' if label else 'never'} {text}",
            "label": label,
            "category": str(index % 4),
            "Annotator_1": label,
            "Annotator_2": label ^ (index % 5 == 0),
        }
        for index, text in enumerate(texts)
        for label in [int(index % 3 > 0)]
    )


class Project:
    def __init__(self, directory):
        self.directory = Path(directory)
        self.study_path = self.directory / "study.yaml"

    @classmethod
    def create(cls, directory, encoder):
        project, premises = cls(directory), sample_sentences(200, seed=0)
        shutil.copytree(encoder, project.directory / "encoder")
        (project.directory / "bin").mkdir()
        (project.directory / "bin/trans").write_text(FAKE_TRANSLATOR)
        (project.directory / "bin/trans").chmod(0o755)
        english_pairs = create_pairs(premises[80:88]).with_row_index("pairID")
        gold_tables = [
            english_pairs.with_columns(
                pl.col("premise", "hypothesis") + f" {code}", language=pl.lit(code)
            )
            for code in ("en", "de", "fr")
        ]
        tables = {
            "train": create_pairs(premises[:60]),
            "matched": create_pairs(premises[60:80]),
            "mismatched": create_pairs(premises[88:100]),
            "gold": pl.concat(gold_tables),
            "judged": create_judgements(premises[:160]),
            "other": create_judgements(premises[155:]),
        }
        for name, table in tables.items():
            table.write_csv(project.directory / f"{name}.tsv", separator="\t")
        project.study_path.write_text(STUDY)
        return project

    def copy_to(self, directory):
        return Project(shutil.copytree(self.directory, directory))

    def edit_study(self, change):
        study = yaml.safe_load(self.study_path.read_text())
        change(study)
        self.study_path.write_text(yaml.safe_dump(study, sort_keys=False))

    def edit_run(self, **settings):
        self.edit_study(lambda study: study["nli"]["runs"][0].update(settings))

    def add_broken_run(self):
        """Add a run whose training fails: `max_tokens` exceeds the encoder's positions."""
        run = {"name": "broken", "encoder": "./encoder", "train_on": "mixed", "max_tokens": 1000}
        self.edit_study(lambda study: study["nli"]["runs"].append(run))

    def _get_environment(self):
        return {
            "PATH": os.pathsep.join([str(self.directory / "bin"), os.environ["PATH"]]),
            "HF_HUB_OFFLINE": "1",
            # Spinning threads slow tiny models down on a busy machine.
            "OMP_WAIT_POLICY": "passive",
        }

    @contextlib.contextmanager
    def activate(self):
        """Set the working directory and `PATH` (for the fake translator) of this process."""
        with contextlib.chdir(self.directory), patch.dict(os.environ, self._get_environment()):
            yield

    def start_process(self, program, *arguments, env=None):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            cwd=self.directory,
            env=os.environ | self._get_environment() | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def start_snakemake(self, *arguments, env=None):
        common_arguments = [
            "--snakefile",
            get_bundle_directory() / "Snakefile",
            "--configfile",
            "study.yaml",
        ]
        core_arguments = [] if "--profile" in arguments else ["--cores", "8"]
        return self.start_process(
            "snakemake", *arguments, *core_arguments, *common_arguments, env=env
        )

    def run_snakemake(self, *arguments, fails=False, env=None):
        return wait_for_output(self.start_snakemake(*arguments, env=env), fails)

    def run_crosslingo(self, *arguments, fails=False):
        process = self.start_process("crosslingo", *arguments, "--study", "study.yaml")
        return wait_for_output(process, fails)

    def count_jobs(self, *arguments, env=None):
        """Count the jobs of a dry run, by rule."""
        return parse_job_counts(self.run_snakemake(*arguments, "--dry-run", env=env))

    def count_costly_jobs(self, *arguments):
        counts = self.count_jobs(*arguments)
        return {rule: count for rule, count in counts.items() if rule in COSTLY_RULES}

    def plan_study(self):
        with contextlib.chdir(self.directory):
            return plan_study(load_study([self.study_path]))

    def make_results(self, study_text=None, until=None):
        """Run the jobs in-process, to avoid subprocess startup time, and return the plan.

        It stops after the first result of the stage `until`.
        """
        if study_text:
            self.study_path.write_text(study_text)
        store, planned_study = self.store, self.plan_study()
        with self.activate():
            store.freeze_specs(planned_study.specs.values())
            store.record_plan(planned_study.plan)
            for spec in planned_study.specs.values():
                make_result(store, spec, 1)
                if spec.stage == until:
                    break
        return planned_study.plan

    def make_tables(self, study_text=None):
        plan = self.make_results(study_text)
        with self.activate():
            return compute_tables(plan, self.store)

    @property
    def store(self):
        return Store(self.directory / "results/store")

    def read_table(self, name, study="small"):
        path = self.directory / "results" / study / "tables" / f"{name}.tsv"
        return pl.read_csv(path, separator="\t", infer_schema_length=None)

    def read_requests(self):
        """Return the fake translator's requests, one per line."""
        path = self.directory / "requests.log"
        return path.read_text().splitlines() if path.exists() else []


def parse_job_counts(output):
    job_stats = output.partition("Job stats:")[2].partition("total")[0]
    counts = Counter()
    for rule, count in re.findall(r"^(\w+) +(\d+)$", job_stats, re.MULTILINE):
        counts[rule.removesuffix("_unqueued")] += int(count)
    return counts


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip_byte(path):
    """Invert the middle byte of `path`, preserving its size, header and footer."""
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def wait_for_output(process, fails=False):
    output, _ = process.communicate(timeout=900)
    assert bool(process.returncode) == fails, output
    assert "Traceback" not in output, output
    return output


def wait_until(condition, timeout_seconds=240):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
