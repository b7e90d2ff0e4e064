"""Every table with a significance test, on simulated systems whose true scores are known."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from benchmarks.simulated_store import predict_with_accuracy
from projects import Project
from scipy import stats
from simulated_studies import evaluate_study, predict_constant
from sklearn.metrics import matthews_corrcoef

from crosslingo.errors import UserError
from crosslingo.evaluation.registry import load_tables

LANGUAGES = ["en", "de", "fr", "es", "it", "nl", "pt", "sv", "da"]
CATEGORY_SIZES = range(60, 220, 20)
STUDY = f"""
name: small
seeds: [0, 1, 2]
catalog:
  translators:
    table: {{engine: table, path: table.tsv, languages: {LANGUAGES}}}
nli:
  source: {{train: train.tsv, matched: matched.tsv}}
  gold: gold.tsv
  translators: [table]
  corpora:
    mixed: {{languages: {LANGUAGES}}}
    no-de: {{from: mixed, hold_out: de}}
    copies: {{languages: {LANGUAGES}, pairing: all}}
  runs:
    - {{encoder: minilm, train_on: [mixed, no-de, copies], evaluate_on: [mixed]}}
acceptability:
  corpus: judged.tsv
  folds: 2
  runs: [{{encoder: mbert}}, {{encoder: xlm-r-base}}]
"""
TABLES_WITH_TESTS = [name for name, table in load_tables().items() if "p_value" in table.columns]


def generate_texts(generator, count):
    words = generator.choice(list("bcdfghklmnprst"), (count, 6, 4)).view("U4")[..., 0]
    return pl.Series(map(" ".join, words))


def write_inputs(directory):
    generator, tables, row_index = np.random.default_rng(0), {}, pl.row_index()
    labels = pl.Series(["entailment", "neutral", "contradiction"])
    for name, count in {"train": 90, "matched": 300, "gold": 150}.items():
        texts = {column: generate_texts(generator, count) for column in ("premise", "hypothesis")}
        tables[name] = pl.DataFrame(texts | {"label": labels.gather(np.arange(count) % 3)})
    sources = pl.concat(table[column] for table in tables.values() for column in texts)
    # A later language has a longer suffix, and so a lower BLEU.
    translations = {
        code: sources + " qxjvwyao"[: index + bool(index)] for index, code in enumerate(LANGUAGES)
    }
    tables["table"] = pl.DataFrame(translations)
    tables["gold"] = pl.concat(
        tables["gold"]
        .with_columns(pairID=row_index, language=pl.lit(code))
        .with_columns(pl.col(list(texts)) + (" zz" if code != "en" else ""))
        for code in LANGUAGES
    )
    categories = np.repeat(range(len(CATEGORY_SIZES)), CATEGORY_SIZES)
    # Larger categories have more acceptable sentences, and more reliable annotators.
    is_acceptable = generator.random(len(categories)) < 0.4 + 0.06 * categories
    is_error = generator.random(len(categories)) < 0.4 - 0.055 * categories
    tables["judged"] = pl.DataFrame(
        {
            "sentence": generate_texts(generator, len(categories)),
            "label": is_acceptable.astype(int),
            "category": categories,
            "annotator_1": (is_acceptable ^ is_error).astype(int),
        }
    )
    for name, table in tables.items():
        table.write_csv(directory / f"{name}.tsv", separator="\t")


@pytest.fixture(scope="module")
def simulated_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("conclusions"))
    write_inputs(project.directory)
    return project


def evaluate_simulated_study(project, predict, edit=None, seed=0):
    project.study_path.write_text(STUDY)
    if edit:
        project.edit_study(edit)
    return evaluate_study(project, predict, seed)


def predict_randomly(system, rows, generator):
    classes = rows["label"].unique().sort()
    return classes.gather(generator.integers(len(classes), size=len(rows)))


def predict_with_effects(system, rows, generator):
    """Every effect that a table tests is present."""
    if system.kind == "control":
        return predict_constant(system, rows, generator)
    if system.task == "acceptability":
        accuracy = 0.97 - 0.06 * rows["category"].cast(int).to_numpy()
        return predict_with_accuracy(rows, accuracy, generator)
    language = pl.col("language")
    accuracy = 0.95 - 0.03 * language.replace_strict(LANGUAGES, range(len(LANGUAGES)))
    if system.train_on == "no-de":
        accuracy -= 0.4 * (language == "de")
    if system.train_on == "copies":
        accuracy -= 0.2 * (language != pl.col("pair_language"))
    return predict_with_accuracy(rows, rows.select(accuracy).to_series().to_numpy(), generator)


def test_constant_predictor_has_no_significant_result(simulated_project):
    get_table = evaluate_simulated_study(simulated_project, predict_constant)
    for name in TABLES_WITH_TESTS:
        assert get_table(name).height, name
        assert set(get_table(name)["conclusion"]) <= {"inconclusive", None}, name


@pytest.mark.slow
def test_random_predictor_rejection_rate_is_within_alpha(simulated_project):
    study_count, test_counts, rejection_counts = 20, Counter(), Counter()
    for seed in range(study_count):
        get_table = evaluate_simulated_study(simulated_project, predict_randomly, seed=seed)
        for name in TABLES_WITH_TESTS:
            test_counts[name] += get_table(name)["p_value"].count()
            rejection_counts[name] += (get_table(name)["p_value"] < 0.05).sum()
    for name in TABLES_WITH_TESTS:
        assert test_counts[name] >= study_count, name
        assert rejection_counts[name] <= stats.binom.ppf(0.99, test_counts[name], 0.05), name


@pytest.fixture(scope="module")
def effect_tables(simulated_project):
    get_table = evaluate_simulated_study(simulated_project, predict_with_effects)
    return {name: get_table(name) for name in TABLES_WITH_TESTS}


@pytest.mark.parametrize("name", TABLES_WITH_TESTS)
def test_true_effect_is_detected(effect_tables, name):
    assert "different" in effect_tables[name]["conclusion"]


def test_penalty_matches_simulated_effect(effect_tables):
    penalties = effect_tables["cross_language_penalty"].rows_by_key("run", named=True, unique=True)
    assert penalties["minilm/copies"]["low"] < 0.2 < penalties["minilm/copies"]["high"]
    assert penalties["minilm/mixed"]["conclusion"] == "inconclusive"
    changes = effect_tables["penalty_comparisons"].filter(conclusion="different")
    assert changes.select("run_a", "run_b").rows() == [("minilm/mixed", "minilm/copies")]


def test_position_and_held_out_differences_match_simulated_effects(effect_tables):
    # Only the premise's language matters: the mean of 0.03 x |4 - index| over nine languages.
    position = effect_tables["position_effect"].filter(run="minilm/mixed").row(0, named=True)
    assert position["mean_absolute"] == pytest.approx(0.03 * 20 / 9, abs=0.01)
    assert position["noise"] < 0.015
    transfer = effect_tables["transfer_comparisons"]
    assert transfer.select("language", "run_a").unique().rows() == [("de", "minilm/no-de")]
    assert transfer["difference"][0] == pytest.approx(-0.4, abs=0.07)


def test_the_gap_of_a_constant_predictor_is_the_annotators_mcc(simulated_project):
    get_table = evaluate_simulated_study(simulated_project, predict_constant, declare_comparisons())
    corpus = pl.read_csv(simulated_project.directory / "judged.tsv", separator="\t")
    gaps = get_table("annotator_gap").filter(run="mbert")
    expected = [
        -matthews_corrcoef(rows["label"], rows["annotator_1"])
        for rows in [corpus, *corpus.partition_by("category")]
    ]
    assert gaps["difference"].to_list() == pytest.approx(expected)


def test_implied_comparisons_follow_the_design(effect_tables):
    comparisons = effect_tables["comparisons"].filter(task="nli", suite="gold")
    assert set(comparisons.filter(family="implied").select("run_a", "run_b").rows()) == {
        ("minilm/mixed", "minilm/no-de"),
        ("minilm/mixed", "minilm/copies"),
    }
    assert set(comparisons.filter(family="control").select("run_a", "run_b").rows()) == {
        (f"minilm/{corpus}", f"{control}/{corpus}")
        for corpus in ("mixed", "no-de", "copies")
        for control in ("majority", "char-ngram")
    }


def test_confounds_give_rows_steps_shares_and_prior_exposure(effect_tables):
    comparisons = effect_tables["comparisons"].filter(family="implied")
    confounds = dict(comparisons.select("run_b", "confounds").rows())
    # 90 rows in 9 languages; 5 epochs of 32 rows a step.
    assert "rows (90 and 810), steps (15 and 130)" in confounds["minilm/copies"]
    assert "MultiNLI" in confounds["minilm/copies"]
    assert re.search(r"training language shares \(.*de: \d+% and 0%", confounds["minilm/no-de"])
    assert confounds["xlm-r-base"] is None


def test_one_seed_gives_an_interval_and_no_conclusion(simulated_project):
    def edit(study):
        study["seeds"] = [0]
        study["acceptability"]["checkpoints"] = ["owner/checkpoint"]

    get_table = evaluate_simulated_study(simulated_project, predict_with_effects, edit)
    for name in set(TABLES_WITH_TESTS) - {"comparisons"}:
        rows = get_table(name).filter(pl.col("^run(_a)?$").str.contains("minilm|mbert"))
        assert set(rows["conclusion"].drop_nulls()) == {"insufficient_seeds"}, name
    majority_comparisons = get_table("comparisons").filter(pl.col("low") > 0, run_b="majority")
    assert set(majority_comparisons["interval_covers"]) == {"examples"}
    assert dict(majority_comparisons.select("run_a", "conclusion").rows()) == {
        "mbert": "insufficient_seeds",
        "xlm-r-base": "insufficient_seeds",
        "checkpoint": "different",
    }


def test_seven_languages_give_a_correlation_and_no_conclusion(effect_tables):
    correlations = effect_tables["quality_correlation"].filter(run="minilm/no-de", measure="chrf")
    assert correlations.select("languages", pl.col("spearman") > 0, "conclusion").rows() == [
        (7, True, None)
    ]


def declare_comparisons(*comparisons):
    def edit(study):
        del study["nli"]
        study["acceptability"]["comparisons"] = list(comparisons)

    return edit


def test_declared_comparisons_are_listed_first_and_form_one_family(simulated_project):
    edit = declare_comparisons(
        {"systems": ["xlm-r-base", "mbert"], "description": "Equal?", "equivalence_margin": 0.2},
        {"systems": ["mbert", "xlm-r-base"], "equivalence_margin": 0.01},
        {"systems": ["majority", "mbert"], "corpus": "in-domain"},
    )
    comparisons = evaluate_simulated_study(simulated_project, predict_with_effects, edit)(
        "comparisons"
    )
    comparisons = comparisons.filter(task="acceptability")
    assert comparisons["family"].to_list() == ["declared"] * 3 + ["control"] * 3
    equivalent_row, inconclusive_row, different_row = comparisons.head(3).to_dicts()
    assert (equivalent_row["conclusion"], equivalent_row["description"]) == ("equivalent", "Equal?")
    assert inconclusive_row["conclusion"] == "inconclusive"
    assert (
        inconclusive_row["detectable_difference"]
        > inconclusive_row["high"] - inconclusive_row["difference"]
    )
    assert different_row["conclusion"] == "different"
    assert different_row["difference"] < 0
    assert different_row["p_holm"] == pytest.approx(3 * different_row["p_value"])


def test_a_comparison_with_an_absent_optional_encoder_keeps_its_row(simulated_project):
    def edit(study):
        study["acceptability"]["runs"].append({"encoder": "ixabertes-v2"})
        declare_comparisons({"systems": ["ixabertes-v2", "mbert"]})(study)

    comparisons = evaluate_simulated_study(simulated_project, predict_constant, edit)("comparisons")
    assert comparisons.filter(family="declared").select("run_a", "difference").rows() == [
        ("ixabertes-v2", None)
    ]


@pytest.mark.parametrize(
    ("comparison", "message"),
    [
        ({"systems": ["mbert", "xlm-r"]}, r"\[0\].systems: unknown run `xlm-r`.*`xlm-r-base`"),
        ({"systems": ["mbert", "majority"], "corpus": "gold"}, "`gold` does not score both runs"),
    ],
)
def test_an_invalid_comparison_is_rejected_when_planning(simulated_project, comparison, message):
    with pytest.raises(UserError, match=message):
        evaluate_simulated_study(
            simulated_project, predict_constant, declare_comparisons(comparison)
        )
