import pytest
from example_tables import build_study, build_table, build_task_table

from crosslingo.report.findings.cautions import list_cautions
from crosslingo.report.findings.comparisons import describe_best_run, describe_declared_comparisons
from crosslingo.report.findings.design import describe_design
from crosslingo.report.findings.details import list_details
from crosslingo.report.study_tables import StudyTables

GOLD_SUITE = {"task": "nli", "corpus": "gold", "suite": "gold", "metric": "accuracy"}
IN_DOMAIN_SUITE = {"task": "acceptability", "corpus": "in-domain", "suite": "test"}
CLAIM_PHRASES = (
    "is better",
    "Yes",
    "are equivalent",
    "finds an effect",
    "is correlated",
    "are harder",
)


def load_tables(**tables):
    return StudyTables(tables | {"tasks": build_task_table("nli", "acceptability")})


def build_summary(*rows, suite=GOLD_SUITE):
    return build_table("summary", *rows, **suite, kind="model", seeds=3, models=3, failed=0)


def list_answers(**tables):
    study_tables = load_tables(**tables)
    return list(describe_best_run(study_tables, study_tables.suites[0]))


def get_details(task, **tables):
    return {finding.title: finding.text for finding in list_details(load_tables(**tables), task)}


def get_cautions(**tables):
    return {finding.title: finding.text for finding in list_cautions(load_tables(**tables))}


def has_claim(text):
    return any(claim in text for claim in CLAIM_PHRASES)


def test_empty_tables_give_no_findings():
    assert get_details("nli") == get_cautions() == {}


def test_the_design_names_the_task_the_splits_and_the_systems():
    tables = StudyTables(build_study("nli", "acceptability"))
    assert describe_design(tables, "nli") == {
        "Task": "Given a premise and a hypothesis, a system predicts one of 3 labels: "
        "contradiction, entailment and neutral. The score is accuracy.",
        "Data": "`english` (english.tsv): English; 7,000 training and 2,000 test rows; its own "
        "split.\n`mixed` (mixed.tsv): English, German, French and Arabic; 7,000 training and 2,000 "
        "test rows; its own split.",
        "Systems": "`minilm` and `xlm-r-base`, fine-tuned on each of `english` and `mixed`, with 3 "
        "seeds. Control: `majority`.",
    }
    assert "cross-validated in 5 folds" in describe_design(tables, "acceptability")["Data"]


@pytest.mark.parametrize(
    ("conclusion", "expected_text"),
    [
        ("different", "Yes. `a` is better than `b` on the gold set, by 10.0 points (8.0 to 13.0)."),
        ("equivalent", "No. `a` and `b` are equivalent on the gold set."),
        ("inconclusive", "Not certain. `a` scored 10.0 points (8.0 to 13.0) above `b`"),
        ("inconclusive", "not established after correcting for the other tests."),
        ("insufficient_seeds", "one seed cannot show which method is better."),
        (None, "The test gave no conclusion."),
    ],
)
def test_an_answer_follows_the_conclusion_and_not_the_p_value(conclusion, expected_text):
    comparison = {"run_a": "b", "run_b": "a", "difference": -0.1, "low": -0.13, "high": -0.08}
    best_finding, runner_up_finding = list_answers(
        summary=build_summary({"run": "b", "mean": 0.5}, {"run": "a", "mean": 0.6}),
        comparisons=build_table(
            "comparisons",
            comparison,
            **GOLD_SUITE,
            conclusion=conclusion,
            p_value=1e-9,
            p_holm=1e-9,
        ),
    )
    assert best_finding.text == "`a`, with accuracy 60.0% on the gold set."
    assert expected_text in runner_up_finding.text
    assert runner_up_finding.conclusion == conclusion


def test_comparison_on_another_suite_is_ignored():
    comparison = GOLD_SUITE | {
        "suite": "test",
        "run_a": "a",
        "run_b": "b",
        "conclusion": "different",
    }
    _, runner_up_finding = list_answers(
        summary=build_summary({"run": "a", "mean": 0.6}, {"run": "b", "mean": 0.3, "failed": 1}),
        comparisons=build_table("comparisons", comparison),
    )
    assert runner_up_finding.text == "Not tested. It scored 30.0 points above `b` on the gold set."
    assert runner_up_finding.confounds == "1 of 3 models of `b` collapsed or diverged."


def test_a_run_is_compared_with_the_best_control_of_its_own_corpus():
    summary = build_summary(
        {"run": "m/a", "train_on": "a", "mean": 0.6},
        {"run": "majority/a", "train_on": "a", "mean": 0.3, "kind": "control"},
        {"run": "c/a", "train_on": "a", "mean": 0.7, "kind": "control"},
        {"run": "c/b", "train_on": "b", "mean": 0.8, "kind": "control"},
    )
    comparison = {"run_a": "m/a", "run_b": "c/a", "difference": -0.1, "conclusion": "different"}
    comparisons = build_table("comparisons", comparison, **GOLD_SUITE)
    best_finding, control_finding = list_answers(summary=summary, comparisons=comparisons)
    assert best_finding.text.startswith("`m/a` has accuracy 60.0%")
    assert control_finding.text.startswith("No. `c/a` is better than `m/a`")


def test_a_declared_comparison_selects_the_first_suite_and_states_its_limits():
    test_suite = GOLD_SUITE | {"corpus": "mixed", "suite": "test"}
    comparison = {
        "run_a": "a",
        "run_b": "b",
        "difference": 0.01,
        "family": "declared",
        "description": "Does it help?",
        "conclusion": "inconclusive",
        "detectable_difference": 0.043,
        "limited_by": "test_rows",
        "interval_covers": "examples and seeds",
        "confounds": "`a` has twice the steps.",
    }
    tables = load_tables(
        summary=build_summary({"run": "a", "mean": 0.6}, {"run": "a", "mean": 0.7} | test_suite),
        comparisons=build_table("comparisons", comparison, **test_suite),
    )
    assert [suite.name for suite in tables.suites] == ["mixed test", "gold"]
    (finding,) = describe_declared_comparisons(tables, "nli")
    assert (finding.title, finding.confounds) == ("Does it help?", "`a` has twice the steps.")
    assert "on the test rows of `mixed`" in finding.text
    assert finding.details == (
        "The study could detect a gap of 4.3 points or more; more test rows would help most. "
        "The interval covers test rows and seeds."
    )


@pytest.mark.parametrize("conclusion", ["different", "inconclusive", "insufficient_seeds", None])
@pytest.mark.parametrize(
    ("table_name", "row"),
    [
        ("position_effect", {"run": "a", "mean_absolute": 0.008, "noise": 0.005}),
        ("quality_correlation", {"run": "a", "measure": "bleu", "languages": 9, "spearman": 0.9}),
        ("cross_language_penalty", {"run": "a", "corpus": "gold", "difference": 0.05}),
        ("transfer_comparisons", {"run_a": "a", "run_b": "b", "language": "ur", "difference": 0.1}),
    ],
)
def test_only_the_conclusion_different_gives_a_claim(table_name, row, conclusion):
    table = build_table(table_name, row, task="nli", conclusion=conclusion, p_value=1e-9)
    summary = build_summary({"run": "a", "mean": 0.6})
    (text,) = get_details("nli", summary=summary, **{table_name: table}).values()
    assert has_claim(text.replace("which method is better", "")) == (conclusion == "different")
    assert ("one seed cannot" in text.lower()) == (conclusion == "insufficient_seeds")


def test_the_same_language_average_has_its_own_name():
    scores = [{"language": "en", "mean": 0.8}, {"language": "sw", "mean": 0.6}]
    details = get_details(
        "nli",
        summary=build_summary({"run": "a", "mean": 0.5}),
        languages=build_table("languages", {"language": "sw", "name": "Swahili"}),
        by_language=build_table("by_language", *scores, **GOLD_SUITE, run="a"),
        same_language_average=build_table(
            "same_language_average", {"run": "a", "mean": 0.7, "languages": 2}, **GOLD_SUITE
        ),
    )
    assert details["Same-language average"] == (
        "Apart from the controls, `a` has the highest average accuracy over 2 languages on the "
        "gold set: 70.0%. Its scores range from 60.0% in Swahili to 80.0% in en; that order is "
        "not tested."
    )


@pytest.mark.parametrize(
    ("scores", "half_width", "failed_count", "expected_text"),
    [
        ((0.2, 0.7), 0.05, 0, "lowest on “0” at 0.200 (0.150 to 0.250), and highest on “1”"),
        ((0.2, 0.7), 0.3, 1, "the order may be chance"),
        ((0.7, 0.7), 0.05, 0, None),
        ((-0.02, 0.02), 0.3, 3, None),
    ],
)
def test_categories_are_ranked_only_for_an_uncollapsed_model(
    scores, half_width, failed_count, expected_text
):
    suite = IN_DOMAIN_SUITE | {"metric": "mcc"}
    slices = [
        {"value": str(index), "score": score, "low": score - half_width, "high": score + half_width}
        for index, score in enumerate(scores)
    ]
    details = get_details(
        "acceptability",
        summary=build_summary({"run": "m", "mean": 0.5, "failed": failed_count}, suite=suite),
        phenomena=build_table("phenomena", *slices, **suite, by="category", run="m"),
    )
    assert expected_text in details["Categories"] if expected_text else not details


@pytest.mark.parametrize("annotators", [["1"], ["1", "mean"]])
@pytest.mark.parametrize("conclusion", ["different", "inconclusive"])
def test_the_gap_to_the_annotators_is_stated_once(annotators, conclusion):
    agreement = [{"annotator": name, "mcc": 0.1} for name in annotators]
    agreement[-1]["mcc"] = 0.72
    keys = IN_DOMAIN_SUITE | {"run": "m"}
    text = get_details(
        "acceptability",
        summary=build_summary({"run": "m", "mean": 0.5}, suite=IN_DOMAIN_SUITE | {"metric": "mcc"}),
        human_agreement=build_table(
            "human_agreement", *agreement, task="acceptability", corpus="in-domain"
        ),
        annotator_gap=build_table("annotator_gap", {}, {"category": "a"}, **keys, difference=-0.2),
        annotator_gap_variation=build_table("annotator_gap_variation", keys, conclusion=conclusion),
    )["Annotators"]
    assert "averages 0.720" in text
    assert text.count("is −0.200") == 1
    assert ("The gap differs" in text) == (conclusion == "different")


def test_few_seeds_are_a_caution_for_trained_models_only():
    summary = build_summary(
        {"run": "a", "seeds": 1},
        {"run": "b", "seeds": 2},
        {"run": "c", "seeds": 1, "kind": "control"},
        {"run": "d"},
    )
    cautions = get_cautions(summary=summary)
    assert "the scores of `a` describe" in cautions["One seed"]
    assert "training noise of `b`, so" in cautions["Two seeds"]


def test_a_collapsed_or_diverged_model_is_counted_once():
    statuses = {"1": "collapsed", "2": "ok", "3": "diverged", "pooled": "collapsed"}
    rows = [
        {"fold": fold, "status": status, "suite": suite}
        for fold, status in statuses.items()
        for suite in ("dev", "test")
    ]
    cautions = get_cautions(scores=build_table("scores", *rows, task="nli", run="m", seed=0))
    assert cautions["Collapsed models"].startswith("`m` (1 of 3 models) collapsed")
    assert cautions["Diverged models"].startswith("`m` (1 of 3 models) diverged")


def test_overlap_failures_and_missing_inputs_are_cautions():
    overlap = {"task": "nli", "train_on": "a", "corpus": "a", "suite": "test", "n": 50}
    subset_scores = {"all": 0.7, "near_duplicate": 0.9, "other": 0.6}
    cautions = get_cautions(
        summary=build_summary({"run": "m"}),
        scores=build_table("scores", {"task": "nli", "run": "m", "status": "failed"}),
        overlap=build_table("overlap", overlap, same_example=4, near_duplicate=12),
        near_duplicate_scores=build_table(
            "near_duplicate_scores",
            *({"subset": subset, "mean": mean} for subset, mean in subset_scores.items()),
            **GOLD_SUITE | {"corpus": "a", "suite": "test", "run": "m"},
        ),
        translation_checks=build_table("translation_checks", {"language": "th", "failed": 7}),
        unanswered=build_table(
            "unanswered",
            {"run": "a", "share": 0.04},
            {"run": "b", "share": 0.3},
            corpus="c",
            suite="test",
        ),
        missing=build_table("missing", {"what": "The gold set", "remedy": "Name one."}),
    )
    assert cautions["Failed runs"].startswith("A job failed or did not run for `m`.")
    assert cautions["Test rows in training"].startswith("Of the test rows of `a`, 4 of 50 occur")
    assert "12 of 50 have a near-duplicate" in cautions["Near-duplicates"]
    assert cautions["Unanswered rows"].endswith("Unanswered: 30% of the test rows of `c` by `b`.")
    assert cautions["Near-duplicates"].endswith(
        "70.0% on all rows, and 60.0% without near-duplicates."
    )
    assert "7 into th" in cautions["Failed translations"]
    assert cautions["Missing input"] == "The gold set. Name one."
