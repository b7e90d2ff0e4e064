"""No system is scored on an example, in any language, that it trained or selected on.

Each generated text holds the number of its example, which is the ground truth here.
"""

import random
import re

import polars as pl
import yaml
from projects import Project

from crosslingo.errors import UserError
from crosslingo.jobs.run import make_result

EXAMPLE_COUNT = 400
STUDY_COUNT = 24
WORDS = {"en": "example", "de": "Beispiel", "fr": "exemple"}
LABELS = {
    "classification": ("sport", "travel"),
    "acceptability": ("acceptable", "unacceptable"),
    "nli": ("entailment", "contradiction"),
}
TEXT_VARIANTS = (str, str.upper, "{}!".format)
MODEL_STAGES = ("download", "train", "predict", "control")


class StudyGenerator:
    def __init__(self, directory, seed):
        self.directory, self.rng = directory, random.Random(seed)
        self.task = self.rng.choice(list(LABELS))
        self.languages = {}  # By corpus.

    def write_file(self, languages, row_count=60, splits=None):
        """Write a random subset of the examples, so that any two files overlap."""
        rng, rows = self.rng, []
        for number in rng.sample(range(EXAMPLE_COUNT), row_count):
            for language in languages:
                text = rng.choice(TEXT_VARIANTS)(f"{WORDS[language]}{number}")
                row = {"id": number, "text": text, "label": LABELS[self.task][number % 2]}
                row["language"] = language
                if self.task == "nli":
                    row["hypothesis"] = f"{WORDS[language]} {WORDS[language]}"
                if splits:  # Translations of one example may be marked as different splits.
                    row["split"] = rng.choice(splits) if number % 9 == 0 else splits[number % 7 % 3]
                rows.append(row)
        path = self.directory / f"{len(list(self.directory.glob('*.tsv')))}.tsv"
        pl.DataFrame(rows).write_csv(path, separator="\t")
        return path.name

    def create_files_entry(self):
        languages = self.rng.choice([["en"], list(WORDS)])
        keys = self.rng.choice(
            [
                ("train", "dev", "test"),
                ("train", "test"),
                ("train", "matched", "mismatched"),
                ("test",),
                ("folds",),
                ("path",),
            ]
        )
        if keys == ("folds",):
            return {"path": self.write_file(languages, 90), "folds": 2}, languages
        if keys == ("path",):
            return {"path": self.write_file(languages, 120, ["train", "dev", "test"])}, languages
        return {key: self.write_file(languages) for key in keys}, languages

    def create_derived_entry(self):
        rng, parent = self.rng, self.rng.choice(list(self.languages))
        operation = rng.choice(["concat", "filter", "sample", "translate"])
        if operation == "concat":
            parent_names = rng.sample(list(self.languages), 2)
            return {"concat": parent_names}, sorted(
                {*self.languages[parent_names[0]], *self.languages[parent_names[1]]}
            )
        if operation == "filter":
            languages = [rng.choice(self.languages[parent])]
            return {"from": parent, "filter_languages": languages}, languages
        if operation == "sample":
            return {"from": parent, "train_size": 6}, self.languages[parent]
        entry = {"from": parent, "filter_languages": "en", "languages": ["en", "de"]}
        return entry | {"pairing": rng.choice(["mixed", "all"])}, ["de", "en"]

    def create_study(self, overlap):
        rng, corpora = self.rng, {}
        for index in range(5):
            create_entry = self.create_files_entry if index < 2 else self.create_derived_entry
            corpora[f"c{index}"], self.languages[f"c{index}"] = create_entry()
        section = {"corpora": corpora, "overlap": overlap, "swap_halves": rng.random() < 0.7}
        section["runs"] = [
            {"encoder": "owner/encoder", "train_on": name, "learning_rate": [1e-5, 2e-5]}
            for name in rng.sample(list(corpora), 2)
        ]
        if rng.random() < 0.5:
            section |= {"corpus": self.write_file(["en"]), "folds": 2}
            section["out_of_domain"] = self.write_file(["en"])
            section["runs"].append({"encoder": "owner/encoder"})
        if rng.random() < 0.5:
            section["gold"] = self.write_file(list(WORDS), 100)
        texts = [
            {code: variant(f"{word}{number}") for code, word in WORDS.items()}
            for number in range(EXAMPLE_COUNT)
            for variant in TEXT_VARIANTS
        ]
        texts.append({code: f"{word} {word}" for code, word in WORDS.items()})
        pl.DataFrame(texts).write_csv(self.directory / "translations.csv")
        table = {"engine": "table", "path": "translations.csv", "languages": ["de"]}
        catalog = {"translators": {"table": table}}
        return {"name": "leaks", "catalog": catalog, self.task: section | {"translators": "table"}}


def build_corpora(directory, seed, overlap):
    """Return the project and its planned study, or None if it raises `UserError`."""
    project = Project(directory)
    project.study_path.write_text(
        yaml.safe_dump(StudyGenerator(directory, seed).create_study(overlap))
    )
    try:
        planned_study, store = project.plan_study(), project.store
        with project.activate():
            store.freeze_specs(planned_study.specs.values())
            for spec in planned_study.specs.values():
                if spec.stage not in MODEL_STAGES:
                    make_result(store, spec, 1)
    except UserError as error:
        assert re.search("only test rows|no training rows|no rows in|is left", str(error)), error
        return None
    return project, planned_study


def list_leaks(project, planned_study):
    def read_numbers(artifact):
        texts = project.store.scan_table(artifact).collect()["text"]
        return set(texts.str.extract(r"(\d+)").cast(int))

    leaks = []
    for system in planned_study.plan.systems:
        if system.trained_model:
            spec = planned_study.specs[system.trained_model.result_id]
            for evaluation_set in system.evaluation_sets:
                request, seen_rows = evaluation_set.request, list(spec.training_rows)
                if evaluation_set.suite != "dev":
                    seen_rows.append(spec.validation_sets[request.selection])
                seen_numbers = set().union(*map(read_numbers, seen_rows))
                if seen_numbers & read_numbers(request.rows):
                    leaks.append((system.run, evaluation_set.corpus, evaluation_set.suite))
    return leaks


def test_random_studies_have_no_leak(tmp_path):
    checked_count = 0
    for seed in range(STUDY_COUNT):
        (directory := tmp_path / str(seed)).mkdir()
        if study := build_corpora(directory, seed, "drop"):
            assert list_leaks(*study) == [], f"seed {seed}"
            checked_count += 1
    assert checked_count >= STUDY_COUNT / 2


def test_overlap_keep_leaves_the_generated_leaks(tmp_path):
    assert list_leaks(*build_corpora(tmp_path, 1, "keep"))
