"""The differences between a study's plan and a paper's method."""

import contextlib

import pytest
import yaml

from crosslingo.bundle import get_bundle_directory
from crosslingo.catalog.entries import read_entries
from crosslingo.evaluation.context import Evaluation
from crosslingo.evaluation.tables.method_differences import compute_method_differences
from crosslingo.store import Store
from crosslingo.study.config.study import Study
from crosslingo.study.planning.study import plan_study


def list_computed_differences(directory, paper, edit=lambda study: None):
    study = yaml.safe_load((get_bundle_directory() / f"config/{paper}-paper.yaml").read_text())
    edit(study)
    with contextlib.chdir(directory):
        planned_study, store = plan_study(Study.model_validate(study)), Store(directory / "store")
    store.freeze_specs(planned_study.specs.values())
    differences = compute_method_differences(Evaluation(planned_study.plan, store))["difference"]
    return set(differences) - set(read_entries(f"papers/{paper}")["differences"])


@pytest.mark.parametrize(
    ("paper", "expected"),
    [
        (
            "cross-language",
            """`translators` is ["nllb-200", "madlad-400"]; the paper's is ["translate-shell"].""",
        ),
        ("escola", "These runs of the paper are not in the study: `ixabertes-v2`."),
    ],
)
def test_paper_study_file_has_only_documented_differences(tmp_path, paper, expected):
    assert list_computed_differences(tmp_path, paper) == {expected}


def test_any_changed_key_is_a_difference(tmp_path):
    def edit(study):
        study.update(data_seed=3, seeds=[0, 1])
        section = study["acceptability"]
        section.update(folds=4, max_rows={"train": 500}, group_by="Source")
        section["runs"] = [
            {"encoder": "mdeberta-v3", "warmup": 0.1, "training_preset": "transformers"}
        ]
        del section["overlap"]

    assert list_computed_differences(tmp_path, "escola", edit) == {
        "`data_seed` is 3; the paper's is 0.",
        "`folds` is 4; the paper's is 5.",
        "`max_rows.train` is 500; the paper's is not set.",
        '`group_by` is "Source"; the paper\'s is not set.',
        """`overlap` is "drop"; the paper's is "keep".""",
        "mdeberta-v3: `warmup` is 0.1; the paper's is 0.",
        "mdeberta-v3: scores are means over 2 seeds; the paper's are not.",
        "These runs of the paper are not in the study: `ixabertes-v2`, `roberta-large-bne`, "
        "`xlm-r-large`.",
    }
