import polars as pl
import pytest
import yaml
from annotation_sheets import edit_table, map_column
from datasets import load_dataset
from huggingface_hub import DatasetCard
from projects import sample_sentences
from typer.testing import CliRunner

from crosslingo.cli.app import app
from crosslingo.errors import UserError
from crosslingo.tables.read import read_table


def run_command(project, command_line):
    with project.activate():
        result = CliRunner().invoke(app, command_line, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def make_corpora(project, study):
    """Run the study, and return its rows by corpus and split."""
    plan = project.make_results(yaml.safe_dump({"name": "small", **study}))
    return {
        name: {
            split: project.store.scan_table(rows).collect() for split, rows in corpus.splits.items()
        }
        for section in plan.sections.values()
        for name, corpus in section.corpora.items()
    }


def assert_export_round_trips(project, splits):
    """Read the export with the study in its card, and compare every split."""
    card = DatasetCard.load(project.directory / "published/README.md")
    study = card.text.partition("```yaml\n")[2].partition("```")[0]
    actual = make_corpora(project, yaml.safe_load(study.replace("DIRECTORY", "published")))
    assert actual["exported"].keys() == splits.keys()
    for split, rows in splits.items():
        columns = [column.name for column in rows.drop("split", strict=False) if column.count()]
        assert actual["exported"][split].select(columns).equals(rows.select(columns)), split


def test_two_sources_become_published_corpus(new_project, tmp_path):
    directory = new_project.directory
    sentences = [f"{text.capitalize()}." for text in sample_sentences(60, seed=1)]
    examples = [(text, text.replace("The ", "Never ")) for text in sentences]
    (directory / "chapter.tex").write_text(
        "".join(
            rf"\eal \ex {acceptable_text}\\ `A translation.' \ex[*]{{{unacceptable_text}}} \zl "
            for acceptable_text, unacceptable_text in examples[:30]
        )
        + r"\ea[?]{The poet greets surely the nurse.} \z"
    )
    (directory / "notes.txt").write_text(
        "".join(
            f"({index})  a. {acceptable_text}\n     b. *{unacceptable_text}\n"
            for index, (acceptable_text, unacceptable_text) in enumerate(examples[30:])
        )
    )
    options = "--language en --output sheet.xlsx --licence CC-BY-4.0"
    run_command(new_project, f"curate chapter.tex {options} --citation 'Chapter <1>'")
    edit_table(directory / "sheet.xlsx", label=pl.col("label").fill_null("acceptable"))
    run_command(new_project, f"curate notes.txt {options} --citation Notes")

    def answer_round(name):
        is_unacceptable = pl.col("sentence").str.contains("Never|surely")
        for path in (directory / name).iterdir():
            sheet = edit_table(
                path, answer=pl.when(is_unacceptable).then(pl.lit("u")).otherwise(pl.lit("a"))
            )
        return sheet["sentence"]

    run_command(
        new_project, "annotate write sheet.xlsx --output first --size 80 --annotators ana,ben"
    )
    original_text = next(text for text in answer_round("first") if text in sentences)
    edit_table(
        directory / "sheet.xlsx", text=pl.col("text").replace(original_text, "The dog sees.")
    )
    run_command(new_project, "annotate write sheet.xlsx --output second --after first")
    assert len(answer_round("second")) == 121 - 80 + 1
    run_command(new_project, "annotate read first second --disputed disputed.xlsx")
    disputed_rows = edit_table(directory / "disputed.xlsx", decision=pl.lit("unacceptable"))
    assert disputed_rows["sentence"].to_list() == ["The poet greets surely the nurse."]
    run_command(
        new_project, "annotate read first second --adjudicated disputed.xlsx --annotated all.xlsx"
    )

    section = {
        "corpus": {"path": "all.xlsx", "folds": 2},
        "runs": [{"encoder": "./encoder", "epochs": 1}],
    }
    splits = make_corpora(new_project, {"acceptability": section})["in-domain"]
    run_command(new_project, "export corpus in-domain published --study study.yaml")

    rows = load_dataset(str(directory / "published"), cache_dir=tmp_path / "cache")["train"]
    assert rows.features["label"].names == ["unacceptable", "acceptable"]
    labels = dict(zip(rows["text"], rows["label"], strict=True))
    assert (len(labels), sum(labels.values()), labels["The dog sees."]) == (121, 60, 1)
    assert list(rows["annotator_2"]) == list(map(rows.features["label"].int2str, rows["label"]))
    assert set(rows["translation"]) == {"‘A translation.'", None}
    fold = load_dataset(str(directory / "published"), "fold-2", cache_dir=tmp_path / "cache")
    assert list(fold["test"]["text"]) == splits["2-test"]["text"].to_list()
    card = DatasetCard.load(directory / "published/README.md")
    assert (card.data.license, card.data.language) == ("cc-by-4.0", ["en"])
    for expected in (
        r"| chapter | Chapter \<1\> | CC-BY-4.0 | 61 |",
        r"| annotator\_1 | 121 | 1.000 | 1.000 |",
        "| encoder | fine-tuned |",
    ):
        assert expected in card.text
    assert "ana" not in card.content and "ben" not in card.content
    assert_export_round_trips(new_project, splits)


@pytest.mark.parametrize("corpus_name", ["topics", "translated"])
def test_corpus_with_splits_reads_back_unchanged(new_project, corpus_name):
    pairs = {name: f"{name}.tsv" for name in ("train", "matched", "mismatched")}
    study = {
        "catalog": {
            "translators": {"fake": {"engine": "translate-shell", "requests_per_minute": 10**6}}
        },
        "nli": {
            "source": pairs,
            "translators": ["fake"],
            "corpora": {"translated": {"languages": ["en", "de"]}},
        },
    }
    if corpus_name == "topics":
        rows = read_table(new_project.directory / "judged.tsv").drop("_row")
        split = map_column("category", {"0": "dev", "1": "test"}, "train")
        rows.with_columns(split=split).write_csv(new_project.directory / "topics.csv")
        study = {"classification": {"corpora": {"topics": "topics.csv"}}}
    splits = make_corpora(new_project, study)[corpus_name]
    run_command(new_project, f"export corpus {corpus_name} published --study study.yaml")
    assert_export_round_trips(new_project, splits)


def test_name_shared_by_two_tasks_needs_task(new_project):
    section = {"corpus": "judged.tsv"}
    new_project.study_path.write_text(
        yaml.safe_dump({"name": "small", "acceptability": section, "classification": section})
    )
    with pytest.raises(UserError, match=r"acceptability\.in-domain"):
        run_command(new_project, "export corpus in-domain published --study study.yaml")
