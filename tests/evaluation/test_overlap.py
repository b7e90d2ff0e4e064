"""Near-duplicates between training and test rows, in folds and in predefined splits."""

import polars as pl
import pytest
from benchmarks.simulated_store import predict_with_accuracy
from projects import Project
from simulated_studies import evaluate_study, predict_constant

STUDY = """
name: small
acceptability: {{corpus: {corpus}, overlap: {overlap}, runs: [{{encoder: mbert}}]}}
"""


def predict_correctly_if_paired(system, rows, generator):
    return predict_with_accuracy(rows, (rows["category"] == "paired").to_numpy(), generator)


@pytest.mark.parametrize("overlap", ["drop", "keep"])
def test_folds_separate_near_duplicates_only_if_overlap_is_kept(tmp_path, overlap):
    stems = [f"a{index} b{index} c{index}" for index in range(100)]
    rows = [
        (f"{stem} {ending}", int(ending == "good") if index < 50 else index % 2, category)
        for index, stem in enumerate(stems)
        for category, endings in [("paired", ["good", "bad"]) if index < 50 else ("single", ["x"])]
        for ending in endings
    ]
    pl.DataFrame(rows, ["sentence", "label", "category"], orient="row").write_csv(
        tmp_path / "a.csv"
    )
    project = Project(tmp_path)
    project.study_path.write_text(STUDY.format(corpus="a.csv", overlap=overlap))
    get_table = evaluate_study(project, predict_correctly_if_paired)

    corpus = project.plan_study().plan.sections["acceptability"].corpora["in-domain"]
    test_rows = project.store.scan_table(corpus.splits["test"]).collect()
    stem = pl.col("text").str.extract(r"^(\w+)")
    expected_count = test_rows.filter(pl.col("fold").n_unique().over(stem) > 1).height
    assert (expected_count == 0) == (overlap == "drop")
    assert get_table("overlap")["near_duplicate"].sum() == expected_count
    scores = get_table("near_duplicate_scores").filter(run="mbert")
    if overlap == "keep":
        assert scores["n"].to_list() == [150, expected_count, 150 - expected_count]
        assert scores.filter(subset="near_duplicate")["mean"].item() == 1
    else:
        assert scores.is_empty()


def test_a_pair_is_a_near_duplicate_if_one_word_of_either_text_differs(tmp_path):
    tables = {
        "train": [("a b c", "d e f"), ("g h i", "j k l")],
        "dev": [("m n o", "p q r"), ("s t u", "v w x")],
        "test": [("A b c!", "d e f"), ("a b z", "d e f"), ("g h i", "j l"), ("a b z", "d e z")],
    }
    for split, pairs in tables.items():
        rows = pl.DataFrame(pairs, ["text", "text_pair"], orient="row")
        rows.with_columns(label=pl.row_index() % 2).write_csv(tmp_path / f"{split}.csv")
    project = Project(tmp_path)
    study = STUDY.format(corpus='"{split}.csv"', overlap="keep")
    project.study_path.write_text(study.replace("acceptability", "classification"))
    overlap = evaluate_study(project, predict_constant)("overlap")
    assert overlap.select("suite", "same_example", "near_duplicate").rows() == [
        ("dev", 0, 0),
        ("test", 1, 3),
    ]


@pytest.mark.parametrize(
    ("overlap", "min_share", "max_share"), [("keep", 0.2, 0.3), ("drop", 0, 0)]
)
def test_near_duplicates_in_the_folds_of_escola(real_data, tmp_path, overlap, min_share, max_share):
    project = Project(tmp_path)
    study = STUDY.format(corpus="nbel/EsCoLA", overlap=overlap)
    project.study_path.write_text(f"{study}hub_mirror: {real_data / 'hub'}")
    counts = (
        evaluate_study(project, predict_constant)("overlap").select("n", "near_duplicate").sum()
    )
    assert min_share <= counts["near_duplicate"].item() / counts["n"].item() <= max_share
