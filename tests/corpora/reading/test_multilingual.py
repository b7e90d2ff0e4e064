import random
from functools import partial

import polars as pl
import pytest
from corpus_files import read_files

from crosslingo.corpora.reading.corpus import read_corpus
from crosslingo.corpora.reading.source import TableSource
from crosslingo.errors import UserError
from crosslingo.study.tasks import load_tasks

read_classification = partial(read_files, "classification")
ROW_COUNT = 60


def test_a_language_column_is_normalized_and_filtered_rows_are_counted(write_tsv):
    language_names = [
        "yor_Latn",
        "Yoruba",
        "German",
        "ace_Arab",
        "ace_Latn",
        "en-GB",
        "Klingon",
        "site 4",
    ]
    path = write_tsv("text|label|lang", *(f"A.|x|{name}" for name in language_names))
    languages = read_classification([path]).table["language"].to_list()
    assert languages == ["yo", "yo", "de", "ace-Arab", "ace", "en-GB", "tlh", "site 4"]
    result = read_classification([path], languages=["yo", "en"])
    assert result.table["language"].to_list() == ["yo", "yo", "en"]
    assert result.dropped == {"in another language": 5}


def test_the_studys_language_fills_only_unstated_languages(write_tsv):
    path = write_tsv("text|label|language", "A.|x|ca", "B.|x|", "C.|x|es")
    assert read_classification({"es": path}).table["language"].to_list() == ["ca", "es", "es"]
    with pytest.raises(UserError, match="row 3: the language is empty"):
        read_classification([path])


def test_a_file_for_each_language_is_read_in_that_language(write_tsv):
    path = write_tsv("text_en|text_yo|label", "A.|B.|x")
    table = read_classification({"yo": path, "en": path}).table
    assert table["language", "text"].rows() == [("yo", "B."), ("en", "A.")]
    with pytest.raises(UserError, match="no text in `de`"):
        read_classification({"de": path, "en": path})


def generate_examples(seed, label_order):
    rng = random.Random(seed)
    labels = {
        "random": [rng.choice("xy") for _ in range(ROW_COUNT)],
        "cyclic": list("xy" * (ROW_COUNT // 2)),
        "sorted": sorted("xy" * (ROW_COUNT // 2)),
    }[label_order]
    return [(index, "a" * rng.randint(5, 150), label) for index, label in enumerate(labels)]


def write_examples(write_tsv, examples, name, id_column="id"):
    lines = ("|".join(map(str, example)) for example in examples)
    return write_tsv(f"{id_column}|text|label", *lines, name=name)


@pytest.mark.parametrize("label_order", ["random", "cyclic", "sorted"])
@pytest.mark.parametrize("id_column", ["id", "unrecognised"])
def test_only_translations_share_an_item(write_tsv, label_order, id_column):
    seeds = {"af": 0, "de": 1, "en": 1, "fr": 2}
    paths = {
        code: write_examples(write_tsv, generate_examples(seed, label_order), code, id_column)
        for code, seed in seeds.items()
    }
    items = read_classification(paths).table.group_by("item").agg(pl.col("language").sort())
    counts = dict(items["language"].list.join(" ").value_counts().rows())
    assert counts == {"af": ROW_COUNT, "de en": ROW_COUNT, "fr": ROW_COUNT}


def test_translations_are_linked_across_splits_and_sizes(write_tsv):
    examples = generate_examples(0, "random")
    sources = [
        TableSource(write_examples(write_tsv, examples, "en"), language="en", split="train"),
        TableSource(write_examples(write_tsv, examples[:9:-1], "de"), language="de", split="test"),
    ]
    table = read_corpus(load_tasks()["classification"], sources).table
    assert table["item"].to_list() == [*range(ROW_COUNT), *range(ROW_COUNT - 1, 9, -1)]


def test_translated_output_reads_back_with_its_languages_and_originals(write_tsv):
    path = write_tsv(
        "pairID|premise|hypothesis|premise_language|hypothesis_language|premise_source|"
        "hypothesis_source|label",
        "1|Es regnet.|Mouillé.|de|fr|It rains.|Wet.|entailment",
        "1|Il pleut.|Wet.|fr|en|It rains.|Wet.|entailment",
        "2|Cold.|Warm.|en|de|Cold.|Warm.|contradiction",
    )
    table = read_files("nli", [path]).table
    assert table["item", "text", "language", "pair_language", "source_text_pair"].rows() == [
        (0, "Es regnet.", "de", "fr", "Wet."),
        (0, "Il pleut.", "fr", "en", "Wet."),
        (1, "Cold.", "en", "de", "Warm."),
    ]


def test_sib_has_its_published_sizes_in_every_language(real_data):
    sources = [
        TableSource(path, language=path.parent.name, split=path.stem)
        for path in sorted(real_data.glob("sib-200/*/*.tsv"))
    ]
    table = read_corpus(load_tasks()["classification"], sources).table
    items = table.group_by("item").agg(pl.first("split"), pl.len())
    assert set(items["len"]) == {17}
    assert dict(items["split"].value_counts().rows()) == {"train": 701, "dev": 99, "test": 204}
    assert table["label"].n_unique() == 7
