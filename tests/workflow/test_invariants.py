"""Two studies on one store, driven through a seeded random sequence of operations.

After each finished run the tables equal those of a clean run. No operation deletes a foreign
file, and `clean --delete` deletes no result in use. CROSSLINGO_TEST_SEED selects
another sequence.
"""

import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal
from projects import Project, flip_byte, truncate_file

pytestmark = pytest.mark.slow

ROUND_COUNT = 10
SCORES_PATH = "results/small/tables/scores.tsv"
# The reference runs on one thread. In bf16, another order of summation can change a prediction.
SINGLE_THREAD_OPTIONS = ["--set-resources", "train:workers=1", "predict:workers=1"]
FOREIGN_FILES = ["train/other-project/weights.bin", "predict/notes.txt", "studies/thesis/a.json"]
DAMAGE_TARGETS = [
    "corpus/*/*.parquet",
    "translate/*/*.parquet",
    "train/*/epoch-*.safetensors",
    "predict/*/*.parquet",
    "control/*/*.parquet",
    "*/*/manifest.json",
    "*/*/.sealed.json",
    "specs/*/*.json",
]


def cycle_shuffled_options(rng, options):
    """Yield the items of successive random permutations of `options`, indefinitely."""
    while True:
        yield from rng.sample(options, len(options))


class StoreModel:
    def __init__(self, directory, encoder, rng):
        self.directory, self.encoder, self.rng = directory, encoder, rng
        self.projects = [Project.create(directory / name, encoder) for name in ("one", "two")]
        self.store = self.projects[0].store
        for project in self.projects:
            project.edit_study(lambda study: study.update(store=str(self.store.root)))
            project.edit_run(epochs=2)
        self.last_run_results = {}  # By project.
        self.expected_tables = {}  # By the results that a study needs.
        self.edits = cycle_shuffled_options(rng, [self.toggle_seed, self.toggle_gold_label])
        self.damages = cycle_shuffled_options(rng, [Path.unlink, truncate_file, flip_byte])
        self.damage_targets = cycle_shuffled_options(rng, DAMAGE_TARGETS)
        for name in FOREIGN_FILES:
            (self.store.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.store.root / name).write_text(name)

    def toggle_seed(self, project):
        project.edit_study(lambda study: study.update(seeds=[1 - study.get("seeds", [0])[0]]))

    def toggle_gold_label(self, project):
        path = project.directory / "gold.tsv"
        gold = pl.read_csv(path, separator="\t")
        swapped_label = pl.col("label").replace(
            ["entailment", "neutral"], ["neutral", "entailment"]
        )
        label = pl.when(pairID=0).then(swapped_label).otherwise("label")
        gold.with_columns(label).write_csv(path, separator="\t")

    def edit_study(self, project):
        next(self.edits)(project)

    def try_seed_and_revert(self, project):
        """The second run is a no-op, but must be recorded as the study's latest."""
        for options in (["--forcerun", "download"], []):
            self.toggle_seed(project)
            self.run_workflow(project, "fetch", *options)
        self.clean_store(
            next(other_project for other_project in self.projects if other_project is not project)
        )

    def damage_store(self, project):
        results = project.plan_study().plan.results.values()
        for _ in range(2):
            paths = sorted(self.store.root.glob(next(self.damage_targets)))
            if paths := [path for path in paths if any(result in str(path) for result in results)]:
                self.damage_file(self.rng.choice(paths))

    def damage_table(self, project):
        if paths := sorted(project.directory.glob("results/small/tables/*.parquet")):
            self.damage_file(self.rng.choice(paths))

    def damage_file(self, path):
        damage = next(self.damages)
        print(f"  {damage.__name__} {path}")
        damage(path)

    def kill_run(self, project):
        self.edit_study(project)
        process = project.start_snakemake(SCORES_PATH, *SINGLE_THREAD_OPTIONS)
        assert any(line.startswith("Study small") for line in process.stdout)
        time.sleep(self.rng.uniform(0, 6))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, self.rng.choice([signal.SIGKILL, signal.SIGTERM]))
        process.communicate(timeout=300)
        self.last_run_results[project] = project.plan_study().plan.results.values()

    def run_workflow(self, project, *arguments):
        project.run_snakemake(*arguments, *SINGLE_THREAD_OPTIONS)
        self.last_run_results[project] = project.plan_study().plan.results.values()

    def clean_store(self, project):
        results = [*self.last_run_results.values(), project.plan_study().plan.results.values()]
        used_result_ids = {result for plan_results in results for result in plan_results}
        expected = {
            path for result in used_result_ids for path in (self.store.root / result).rglob("*")
        }
        process = project.start_process("crosslingo", "clean", "--delete", "--study", "study.yaml")
        output, _ = process.communicate()
        assert " unused, " in output or "is missing or damaged" in output, output
        assert [path for path in expected if not path.exists()] == []
        if " unused, " in output:
            assert {
                f"train/{path.name}" for path in self.store.root.glob("train/model-*")
            } <= used_result_ids

    def compute_expected_tables(self, project):
        key = tuple(project.plan_study().plan.results.values())
        if key not in self.expected_tables:
            directory = self.directory / f"reference-{len(self.expected_tables)}"
            reference_project = Project.create(directory, self.encoder)
            shutil.copy(project.directory / "gold.tsv", directory)
            study = yaml.safe_load(project.study_path.read_text())
            del study["store"]
            self.expected_tables[key] = reference_project.make_tables(yaml.safe_dump(study))
        return self.expected_tables[key]

    def check_finished_run(self, project):
        self.run_workflow(project, SCORES_PATH)
        expected = self.compute_expected_tables(project)
        paths = project.directory.glob("results/small/tables/*.parquet")
        actual = {path.stem: pl.read_parquet(path) for path in paths}
        assert actual.keys() == expected.keys()
        assert actual["scores"]["value"].null_count() == 0
        for name in expected.keys() - {"cost", "provenance"}:  # They describe the run itself.
            assert_frame_equal(actual[name], expected[name])
        assert all(map(self.store.is_finished, self.last_run_results[project]))

    def check_foreign_files(self):
        assert [(self.store.root / name).read_text() for name in FOREIGN_FILES] == FOREIGN_FILES


def test_tables_match_reference_and_foreign_and_used_files_are_preserved(tmp_path, encoder):
    rng = random.Random(int(os.environ.get("CROSSLINGO_TEST_SEED", "0")))
    model = StoreModel(tmp_path, encoder, rng)
    operations = cycle_shuffled_options(
        rng,
        [
            *(model.edit_study, model.try_seed_and_revert, model.kill_run, model.clean_store),
            *(model.damage_store, model.damage_store, model.damage_table),
        ],
    )
    for project in model.projects:
        model.check_finished_run(project)
    for _ in range(ROUND_COUNT):
        project = rng.choice(model.projects)
        for operation in (next(operations), next(operations)):
            print(f"{operation.__name__} in {project.directory.name}")
            operation(project)
            model.check_foreign_files()
        model.check_finished_run(project)
