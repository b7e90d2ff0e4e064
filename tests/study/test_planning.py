import json
import re
import subprocess
import sys
from itertools import product

import jsonschema
import pytest
import yaml

from crosslingo.bundle import get_bundle_directory
from crosslingo.errors import UserError
from crosslingo.study.plan import Plan
from crosslingo.study.reference import generate_files

STUDY = """
name: mine
nli:
  source: nyu-mll/multi_nli
  translators: [t5-small]
  corpora:
    mixed: {languages: [en, de]}
  runs:
    - {encoder: minilm, train_on: [mixed]}
"""
SHIPPED_STUDIES = sorted((get_bundle_directory() / "config").glob("*.yaml"))
DOCUMENTED_STUDIES = [
    block
    for page in [
        get_bundle_directory() / "README.md",
        get_bundle_directory() / "config/README.md",
        *sorted((get_bundle_directory() / "docs").glob("*.md")),
    ]
    for block in re.findall(r"```yaml\n(name: .*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "translators:",
            "translator:",
            "nli: unknown key `translator`. Did you mean `translators`?",
        ),
        (
            "  translators:",
            "  epochs: 3\n  translators:",
            "nli: `epochs` does not belong here, but in `nli.runs`.",
        ),
        ("[mixed]", "[mixed], data_seed: 1", "does not belong here, but at the top level."),
        ("{languages:", "{language: en, langs:", "unknown key `langs`. Did you mean `language"),
        ("[en, de]", "[en, xx]", "nli.corpora.mixed.languages: unknown language `xx`"),
        ("[en, de]", "[en, German]", "Write `de`."),
        (
            "[en, de]",
            "[en, no]",
            "no translator covers en to `no` (listed: t5-small). Add one of nllb-200",
        ),
        ("t5-small", "t5-smal", "unknown translator `t5-smal`. Did you mean `t5-small`?"),
        ("minilm", "minlm", "nli.runs[0].encoder: unknown encoder `minlm`. Did you mean `minilm`?"),
        ("[mixed]", "[mixd]", "nli.runs[0].train_on: unknown corpus `mixd`. Did you mean `mixed`?"),
        ("[mixed]", "[mixed], epochs: many", "nli.runs[0].epochs: Input should be a valid integer"),
        ("[mixed]", "[mixed], learning_rate: 0", "greater than 0"),
        (
            "nyu-mll/multi_nli",
            "{train: a.tsv, matched: b.tsv}",
            "nli.source: cannot read a.tsv",
        ),
        ("nyu-mll/multi_nli", "pairs.tsv", "nli.source: cannot read pairs.tsv"),
        ("name: mine", "name: ../mine", "use only letters, digits"),
        ("name: mine", "name: store", "`results/store` is taken"),
        ("name: mine", "name: mine\nname: again", "`name` is given twice"),
        ("name: mine", "name: mine\nseeds: [1, 1]", "seeds: `1` is listed twice"),
        ("name: mine", "name: mine\nhub_mirror: nowhere", "there is no directory nowhere"),
        ("{languages: [en, de]}", "{from: mixed}", "derived from itself"),
        ("{languages: [en, de]}", "{from: mixed, path: a.tsv}", "only one of `from`, `concat`"),
        ("{languages: [en, de]}", "{folds: 3}", "`folds` belongs to the corpus that names"),
        ("{languages: [en, de]}", "{pairing: same}", "`pairing` needs the `languages`"),
        ("{languages: [en, de]}", "'x/{language}.tsv'", "no file matches x/{language}.tsv"),
        ("{languages: [en, de]}", "{test: a/b}", "`mixed` has only test rows"),
        ("{languages: [en, de]}", "{path: a/b, config: '{language}'}", "`filter_languages`"),
        ("[mixed]", "[mixed], final_model: true, batch_size: [8, 16]", "no dev rows to select"),
        (
            "[en, de]}",
            "[en, de], hold_out: fr}",
            "`fr` is not one of the corpus's translated languages",
        ),
        ("[mixed]}", "[mixed]}\n    - {encoder: minilm, train_on: mixed}", "repeats another run"),
    ],
)
def test_error_names_config_key_cause_and_remedy(plan_text, old, new, message):
    with pytest.raises(UserError, match=re.escape(message)):
        plan_text(STUDY.replace(old, new))


def test_equivalent_spellings_give_the_same_ids(plan_text):
    respelled_study = STUDY.replace(
        "[mixed]", "mixed, learning_rate: 0.00002, epochs: '5'"
    ).replace("[en, de]", "[DE, en]")
    assert (
        plan_text(respelled_study, seeds=["0"], name="other").specs.keys()
        == plan_text(STUDY).specs.keys()
    )


@pytest.mark.parametrize(
    "setting",
    [
        "epochs: 2",
        "learning_rate: 3e-5",
        "batch_size: 8",
        "max_tokens: 64",
        "weight_decay: 0.1",
        "warmup: 0.1",
        "class_weights: true",
        "hypothesis_only: true",
        "lora_rank: 4",
    ],
)
def test_run_setting_changes_only_the_model_id(plan_text, setting):
    original_plan, modified_plan = (
        plan_text(STUDY).plan,
        plan_text(STUDY.replace("[mixed]", f"[mixed], {setting}")).plan,
    )
    assert original_plan.list_results("train") != modified_plan.list_results("train")
    assert original_plan.list_results("corpus", "translate") == modified_plan.list_results(
        "corpus", "translate"
    )


def test_code_for_another_language_changes_no_id(plan_text):
    entry = {"engine": "t5", "model": "google-t5/t5-small", "codes": {"lb": "Luxembourgish"}}
    modified_study = plan_text(STUDY, catalog={"translators": {"t5-small": entry}})
    assert modified_study.specs.keys() == plan_text(STUDY).specs.keys()


def test_uncovered_language_is_not_listed(plan_text):
    text = STUDY.replace("[en, de]}", "[en, de, am], covered_by: mbert}")
    assert plan_text(text.replace("t5-small", "nllb-200")).plan.sections["nli"].corpora[
        "mixed"
    ].languages == (
        "de",
        "en",
    )


def test_runs_on_one_corpus_are_named_by_their_differences(plan_text):
    plan = plan_text(STUDY + "    - {encoder: minilm, train_on: mixed, epochs: 2}\n").plan
    runs = {system.run for system in plan.systems if system.trained_model}
    assert runs == {"minilm+epochs=5/mixed", "minilm+epochs=2/mixed"}


@pytest.mark.parametrize(("name", "models"), [("cross-language-paper", 9), ("escola-paper", 15)])
def test_paper_study_lists_its_models_offline(plan_text, name, models):
    plan = plan_text((get_bundle_directory() / f"config/{name}.yaml").read_text()).plan
    assert len(plan.list_results("train")) == models
    assert list(plan.missing) == (["Runs of ixabertes-v2"] if name == "escola-paper" else [])


@pytest.mark.parametrize(
    "text",
    [path.read_text() for path in SHIPPED_STUDIES] + DOCUMENTED_STUDIES,
    ids=lambda text: yaml.safe_load(text)["name"],
)
def test_shipped_and_documented_studies_plan_and_round_trip_as_json(
    plan_text, tmp_path, monkeypatch, text
):
    for template in re.findall(
        r"""[ \["']([\w/{}.-]+\.(?:tsv|csv|xlsx|txt|jsonl|parquet))""", text
    ):
        for language, split in product(["en", "yo"], ["train", "dev", "test"]):
            path = tmp_path / template.format(language=language, split=split)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(template)
    monkeypatch.setattr("crosslingo.study.planning.datasets.probe_splits", lambda *_: {None})
    planned_study = plan_text(text)
    jsonschema.validate(
        yaml.safe_load(text),
        json.loads((get_bundle_directory() / "config/study.schema.json").read_text()),
    )
    assert Plan.model_validate_json(planned_study.plan.json_text).id == planned_study.plan.id
    for result_id, spec in planned_study.specs.items():
        assert type(spec).model_validate_json(spec.model_dump_json()).result_id == result_id


def test_schema_and_reference_are_up_to_date():
    for name, text in generate_files().items():
        assert (get_bundle_directory() / name).read_text() == text, "run `make docs`"


@pytest.mark.parametrize("module", ["crosslingo.scheduling.schedule", "crosslingo.cli.app"])
def test_planning_and_help_import_no_numerical_library(module):
    code = f"import sys, {module}; print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "transformers", "datasets", "matplotlib", "polars", "numpy"} & set(
        process.stdout.split()
    )


def test_run_seeds_replace_study_seeds(plan_text):
    plan = plan_text(
        STUDY + "    - {encoder: mbert, train_on: mixed, seeds: 7}\n", seeds=[0, 1]
    ).plan
    models = [(system.run, system.seed) for system in plan.systems if system.trained_model]
    assert models == [("minilm/mixed", 0), ("minilm/mixed", 1), ("mbert/mixed", 7)]
    overridden_study = plan_text(STUDY.replace("[mixed]", "[mixed], seeds: [0, 1]"))
    assert overridden_study.specs.keys() == plan_text(STUDY, seeds=[0, 1]).specs.keys()
